---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clustergrants.fleet.atoll.dev
spec:
  group: fleet.atoll.dev
  names:
    categories:
    - atoll
    kind: ClusterGrant
    listKind: ClusterGrantList
    plural: clustergrants
    singular: clustergrant
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.clusters
      name: Clusters
      type: integer
    - jsonPath: .status.workspaces
      name: Workspaces
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterGrant lends this workspace's Clusters to workspaces below it. Each gets read-only Clusters, and
          on those members an identity of its own that is bound only in its namespaces.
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
            description: spec says who may use what.
            properties:
              clusterRole:
                description: |-
                  clusterRole names a ClusterRole of the member that each workspace has across the whole cluster.
                  Without one, cluster-scoped objects are not delivered.
                maxLength: 128
                type: string
              clusters:
                description: clusters are those of this workspace that are lent. {}
                  is all of them.
                properties:
                  labelSelector:
                    description: labelSelector selects Clusters by their labels.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  names:
                    description: names are names of Clusters.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 10000
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: must not be empty; omit it to select clusters of any
                        name
                      rule: size(self) > 0
                type: object
              definitions:
                description: |-
                  definitions name CustomResourceDefinitions of this workspace. Each workspace gets them too, and the
                  right to their objects in its namespaces on the members.
                items:
                  maxLength: 253
                  type: string
                maxItems: 200
                type: array
                x-kubernetes-list-type: set
              deletionPolicy:
                default: Orphan
                description: deletionPolicy says whether a workspace's copies stay
                  or go where it loses this grant.
                enum:
                - Delete
                - Orphan
                type: string
              maxNamespaces:
                default: 100
                description: |-
                  maxNamespaces is how many namespaces one workspace may have on one cluster by this grant. Lowering it
                  takes none away.
                format: int32
                maximum: 1000
                minimum: 1
                type: integer
              namespaceRole:
                default: admin
                description: namespaceRole names the member's ClusterRole that a workspace
                  has within them.
                maxLength: 128
                minLength: 1
                type: string
              namespaces:
                description: |-
                  namespaces are those that each workspace may use. An entry with * or ${workspace}, which is the
                  workspace's name, covers only namespaces that the hub makes for that workspace. One that exists
                  already must be named in full. A namespace belongs to the first workspace that places something in it.
                items:
                  maxLength: 128
                  type: string
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              podSecurity:
                default: baseline
                description: podSecurity is the Pod Security level that is enforced
                  in them.
                enum:
                - privileged
                - baseline
                - restricted
                type: string
              quota:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: quota is the hard limits of a ResourceQuota in each of
                  those namespaces.
                type: object
              workspaces:
                description: workspaces are those below this one that may use them.
                properties:
                  labelSelector:
                    description: labelSelector selects Workspaces by their labels,
                      at any depth.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  paths:
                    description: paths are full paths, such as root:org:a. One that
                      ends in :* is all children of a workspace.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 10000
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - message: 'needs paths or a labelSelector; labelSelector: {} is every
                    workspace below this one'
                  rule: has(self.paths) || has(self.labelSelector)
            required:
            - clusters
            - namespaces
            - workspaces
            type: object
          status:
            description: status is what has come of it.
            properties:
              clusters:
                description: clusters counts those that are lent.
                format: int32
                type: integer
              conditions:
                description: conditions is Ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              workspaces:
                description: workspaces counts those that are selected.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
