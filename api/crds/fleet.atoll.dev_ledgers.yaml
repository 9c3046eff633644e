---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: ledgers.fleet.atoll.dev
spec:
  group: fleet.atoll.dev
  names:
    kind: Ledger
    listKind: LedgerList
    plural: ledgers
    singular: ledger
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.member
      name: Member
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Ledger holds what the hub must remember of one member and cannot work out again. It has the name of
          the member's Cluster. Only the hub writes it, and always before it acts on it.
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
            description: spec is the record.
            properties:
              claims:
                description: |-
                  claims say under which policy copies were sent. One outlives its Placement until the member has
                  caught up.
                items:
                  description: LedgerClaim says that a Placement has sent, or may
                    have sent, some objects to the member.
                  properties:
                    deletionPolicy:
                      description: deletionPolicy is the Placement's latest.
                      enum:
                      - Delete
                      - Orphan
                      type: string
                    namespace:
                      description: namespace holds the objects that resources selects.
                        Empty, they may be anywhere in the workspace.
                      type: string
                    objects:
                      description: objects are those that no selector covers, such
                        as the Secret that a workload brought along.
                      items:
                        description: LedgerObject names one object.
                        properties:
                          group:
                            description: group is the API group of its kind.
                            type: string
                          kind:
                            description: kind of the object.
                            type: string
                          name:
                            description: name of the object.
                            type: string
                          namespace:
                            description: namespace of the object, unless it has none.
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    resources:
                      description: resources selects the objects. Omitted, it is all
                        of the namespace, or none if that is empty.
                      items:
                        description: 'ResourceSelector selects objects of one kind:
                          one by name, some by label, or all.'
                        properties:
                          apiGroup:
                            description: apiGroup is the kind's API group, "" for
                              the core group. Omitted, it is resolved from the kind.
                            maxLength: 253
                            type: string
                          kind:
                            description: kind is the objects' kind, such as Deployment.
                            maxLength: 63
                            minLength: 1
                            type: string
                          labelSelector:
                            description: labelSelector selects objects by their labels.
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
                          name:
                            description: name selects one object.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: namespace limits the entry to one namespace.
                              Only a ClusterPlacement may give it.
                            maxLength: 63
                            minLength: 1
                            type: string
                        required:
                        - kind
                        type: object
                        x-kubernetes-validations:
                        - message: give name or labelSelector, not both
                          rule: '!(has(self.name) && has(self.labelSelector))'
                      type: array
                      x-kubernetes-list-type: atomic
                    source:
                      description: source is the UID of the Placement.
                      type: string
                  required:
                  - deletionPolicy
                  - namespace
                  - source
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              jobs:
                description: jobs are the workspace's Jobs that have been seen on
                  the member.
                items:
                  description: LedgerJob says that a Job may have started on the member.
                  properties:
                    name:
                      description: name of the Job.
                      type: string
                    namespace:
                      description: namespace of the Job.
                      type: string
                    outcome:
                      description: outcome is Complete or Failed, once the Job has
                        finished.
                      type: string
                    uid:
                      description: uid is the Job's UID in the workspace. A new Job
                        of the same name is another run.
                      type: string
                  required:
                  - name
                  - namespace
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              kinds:
                description: kinds are those of which the member may hold copies.
                items:
                  description: LedgerKind is a kind, and where the member serves it.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    resource:
                      description: resource is the kind's plural.
                      type: string
                    version:
                      type: string
                  required:
                  - group
                  - kind
                  - resource
                  - version
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              loans:
                description: loans say which workspace has which namespaces by a ClusterGrant.
                  They are sorted by workspace.
                items:
                  description: |-
                    LedgerLoan is what one workspace has on the member by one grant. It outlives the grant until the
                    member has caught up.
                  properties:
                    clusterWide:
                      description: clusterWide is set if the workspace has a role
                        across the cluster.
                      type: boolean
                    deletionPolicy:
                      description: deletionPolicy is its latest.
                      enum:
                      - Delete
                      - Orphan
                      type: string
                    grant:
                      description: grant is the name of the ClusterGrant.
                      type: string
                    grantUID:
                      description: grantUID is its UID.
                      type: string
                    namespaces:
                      description: namespaces are the workspace's, sorted.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    path:
                      description: path is its path.
                      type: string
                    workspace:
                      description: workspace is the ID of the workspace.
                      type: string
                  required:
                  - deletionPolicy
                  - grant
                  - grantUID
                  - path
                  - workspace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              member:
                description: member is the status.id of the member's Cluster.
                type: string
            required:
            - member
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
