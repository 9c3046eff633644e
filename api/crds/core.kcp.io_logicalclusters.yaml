---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: logicalclusters.core.kcp.io
spec:
  group: core.kcp.io
  names:
    categories:
    - kcp
    kind: LogicalCluster
    listKind: LogicalClusterList
    plural: logicalclusters
    singular: logicalcluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.URL
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          LogicalCluster describes a workspace from the inside. Each workspace has one, named "cluster",
          which only the hub writes, but for initializers and terminators that remove themselves.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: LogicalClusterSpec tells where a workspace came from.
            properties:
              createdBy:
                description: CreatedBy is the user who created the workspace.
                properties:
                  groups:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  uid:
                    type: string
                  username:
                    type: string
                required:
                - username
                type: object
              initializers:
                description: Initializers are those of the workspace's type when it
                  was created.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              owner:
                description: Owner is the Workspace object in the parent. The root
                  workspace has none.
                properties:
                  apiVersion:
                    type: string
                  cluster:
                    description: Cluster is the ID of the workspace that holds the
                      owner.
                    type: string
                  name:
                    type: string
                  resource:
                    type: string
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                required:
                - apiVersion
                - cluster
                - name
                - resource
                - uid
                type: object
              terminators:
                description: Terminators are those of the workspace's type when it
                  was created.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            description: LogicalClusterStatus tells whether a workspace can be used,
              and where.
            properties:
              URL:
                description: URL addresses the workspace by its ID.
                type: string
              initializers:
                description: Initializers have yet to finish. Each removes itself,
                  and the workspace is ready once none is left.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              phase:
                description: Phase is a step in the life of a workspace.
                enum:
                - Scheduling
                - Initializing
                - Ready
                - Unavailable
                - Inactive
                - Terminating
                - Deleting
                type: string
              terminators:
                description: Terminators have yet to finish. Each removes itself after
                  the workspace is deleted.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
