---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterplacements.fleet.atoll.dev
spec:
  group: fleet.atoll.dev
  names:
    categories:
    - atoll
    kind: ClusterPlacement
    listKind: ClusterPlacementList
    plural: clusterplacements
    singular: clusterplacement
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Delivered")].status
      name: Delivered
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.selectedClusters
      name: Clusters
      type: integer
    - jsonPath: .status.selectedObjects
      name: Objects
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
          ClusterPlacement is a Placement for the whole workspace: it sends cluster-scoped objects, objects of
          any namespace, whole namespaces or a Helm release to members.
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
            description: spec says which objects go to which members.
            properties:
              clusters:
                description: clusters selects members. {} is every cluster.
                properties:
                  count:
                    description: count picks this many of the clusters that match,
                      and stays with them.
                    format: int32
                    minimum: 1
                    type: integer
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
                  spreadBy:
                    description: |-
                      spreadBy is the key of a cluster label. The count is picked evenly from its values. Without a
                      count, one cluster is picked for each value.
                    maxLength: 317
                    minLength: 1
                    type: string
                  tolerations:
                    description: tolerations name the taints that do not keep this
                      placement from a cluster.
                    items:
                      description: Toleration matches taints, as a pod's does.
                      properties:
                        effect:
                          description: effect is that of the taint. Omitted, it is
                            any.
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                        key:
                          description: key is that of the taint. Omitted, it is any.
                          maxLength: 317
                          type: string
                        operator:
                          description: operator is Equal, the default, to compare
                            the value, or Exists to take any.
                          enum:
                          - Equal
                          - Exists
                          type: string
                        value:
                          description: value is that of the taint.
                          maxLength: 63
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: 'give a key, or operator: Exists to tolerate every
                          taint'
                        rule: has(self.key) || has(self.operator) && self.operator
                          == 'Exists'
                      - message: 'operator: Exists takes no value'
                        rule: '!(has(self.value) && size(self.value) > 0 && has(self.operator)
                          && self.operator == ''Exists'')'
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              conflictPolicy:
                default: Refuse
                description: |-
                  conflictPolicy says what happens where a member has an object of the same name that this workspace
                  did not make. Omitted, it is Refuse.
                enum:
                - Refuse
                - Adopt
                type: string
              deletionPolicy:
                default: Delete
                description: deletionPolicy says what happens to a copy once it is
                  no longer wanted, for whatever reason.
                enum:
                - Delete
                - Orphan
                type: string
              driftPolicy:
                default: Correct
                description: driftPolicy says what happens to a copy that is changed
                  on its member. Omitted, it is Correct.
                enum:
                - Correct
                - Report
                type: string
              failover:
                description: failover replaces a cluster that stays unreachable. Omitted,
                  none is ever replaced.
                properties:
                  after:
                    default: 5m
                    description: after is how long the cluster must have been unreachable.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h))+)$
                    type: string
                type: object
              helmRelease:
                description: |-
                  helmRelease selects what a release in this workspace has installed, with its hooks and its crds/.
                  The release need not exist yet.
                properties:
                  name:
                    description: name of the release.
                    maxLength: 53
                    minLength: 1
                    type: string
                  namespace:
                    description: namespace is the one that the release is installed
                      in.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - name
                - namespace
                type: object
              namespaces:
                description: namespaces selects namespaces with everything in them.
                properties:
                  labelSelector:
                    description: labelSelector selects namespaces by their labels.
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
                    description: names are names of namespaces.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: must not be empty; omit it to select namespaces of
                        any name
                      rule: size(self) > 0
                type: object
                x-kubernetes-validations:
                - message: give names or labelSelector
                  rule: has(self.names) || has(self.labelSelector)
              overrides:
                description: overrides make the copies on some clusters differ. They
                  apply in order.
                items:
                  description: |-
                    Override changes the copies of some objects on some clusters. In its strings, ${cluster.name} and
                    ${cluster.labels.KEY} stand for the cluster's name and labels, and $${ for ${.
                  properties:
                    clusters:
                      description: clusters are those on which it applies. Omitted,
                        that is all.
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
                          - message: must not be empty; omit it to select clusters
                              of any name
                            rule: size(self) > 0
                      type: object
                    jsonPatch:
                      description: jsonPatch is a JSON patch, as in RFC 6902.
                      items:
                        description: PatchOperation is one step of a JSON patch.
                        properties:
                          from:
                            description: from is the pointer that move and copy take
                              their value from.
                            maxLength: 1024
                            type: string
                          op:
                            description: op is the operation.
                            enum:
                            - add
                            - remove
                            - replace
                            - move
                            - copy
                            - test
                            type: string
                          path:
                            description: path is a JSON pointer, such as /spec/replicas.
                            maxLength: 1024
                            type: string
                          value:
                            description: value is that of add, replace and test.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - op
                        - path
                        type: object
                      maxItems: 100
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    patch:
                      description: patch is a merge patch, which is strategic for
                        built-in kinds.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    target:
                      description: target selects the objects to which it applies.
                        Omitted, that is all but namespaces.
                      properties:
                        apiGroup:
                          description: apiGroup is the kind's API group, "" for the
                            core group. Omitted, it is resolved from the kind.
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
                  type: object
                  x-kubernetes-validations:
                  - message: give either patch or jsonPatch
                    rule: has(self.patch) != has(self.jsonPatch)
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              replicas:
                description: replicas says whether each cluster runs all replicas
                  of a workload, or a share.
                properties:
                  mode:
                    default: Duplicate
                    description: mode is Duplicate or Divide.
                    enum:
                    - Duplicate
                    - Divide
                    type: string
                  unschedulableAfter:
                    description: |-
                      unschedulableAfter is how long a member may fail to schedule a pod before its replica moves on.
                      Omitted, it is one minute.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h))+)$
                    type: string
                  weights:
                    description: weights size the shares. A cluster takes the first
                      entry that matches it, and weight 1 if none does.
                    items:
                      description: ReplicaWeight sizes the share of each cluster that
                        it matches.
                      properties:
                        clusters:
                          description: clusters are those that the entry is for. Omitted,
                            that is all.
                          properties:
                            labelSelector:
                              description: labelSelector selects Clusters by their
                                labels.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                              - message: must not be empty; omit it to select clusters
                                  of any name
                                rule: size(self) > 0
                          type: object
                        max:
                          description: max is the largest share.
                          format: int32
                          minimum: 0
                          type: integer
                        min:
                          description: min is the least share, while there are enough
                            replicas.
                          format: int32
                          minimum: 0
                          type: integer
                        weight:
                          default: 1
                          description: |-
                            weight is the size of the share beside the others. With 0, a cluster gets its min, and otherwise
                            only what no other can take.
                          format: int32
                          maximum: 1000000
                          minimum: 0
                          type: integer
                      type: object
                      x-kubernetes-validations:
                      - message: min must not be above max
                        rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - message: 'weights need mode: Divide'
                  rule: '!has(self.weights) || self.mode == ''Divide'''
              resources:
                description: |-
                  resources selects the objects that match any entry, and the ConfigMaps, Secrets, accounts and claims
                  that their pods name. A Placement that omits it selects everything in its namespace.
                items:
                  description: 'ResourceSelector selects objects of one kind: one
                    by name, some by label, or all.'
                  properties:
                    apiGroup:
                      description: apiGroup is the kind's API group, "" for the core
                        group. Omitted, it is resolved from the kind.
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
                      description: namespace limits the entry to one namespace. Only
                        a ClusterPlacement may give it.
                      maxLength: 63
                      minLength: 1
                      type: string
                  required:
                  - kind
                  type: object
                  x-kubernetes-validations:
                  - message: give name or labelSelector, not both
                    rule: '!(has(self.name) && has(self.labelSelector))'
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: must not be empty; omit it to select everything in the
                    namespace
                  rule: size(self) > 0
              rollout:
                description: rollout sends each change through stages of clusters.
                  Omitted, it goes everywhere at once.
                properties:
                  onFailure:
                    default: Halt
                    description: onFailure says what happens at the deadline.
                    enum:
                    - Halt
                    - Rollback
                    type: string
                  progressDeadline:
                    default: 10m
                    description: |-
                      progressDeadline is how long a stage may go without another cluster becoming ready. Soaking, a pause
                      and the wait for an approval do not count.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h))+)$
                    type: string
                    x-kubernetes-validations:
                    - message: must be more than zero
                      rule: duration(self) > duration('0s')
                  revisionHistoryLimit:
                    default: 10
                    description: revisionHistoryLimit is how many revisions are kept
                      besides those in use.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  settle:
                    default: 5s
                    description: settle is how long nothing must be edited before
                      a revision is cut.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h))+)$
                    type: string
                  stages:
                    description: stages go in order. A cluster belongs to the first
                      that matches it, and those in none go last.
                    items:
                      description: RolloutStage is some clusters that get a revision
                        together.
                      properties:
                        approval:
                          default: false
                          description: approval holds the stage, before it starts,
                            until someone approves the revision for it.
                          type: boolean
                        clusters:
                          description: clusters are matched among the placement's.
                            Omitted, that is all which no earlier stage has.
                          properties:
                            labelSelector:
                              description: labelSelector selects Clusters by their
                                labels.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                              - message: must not be empty; omit it to select clusters
                                  of any name
                                rule: size(self) > 0
                          type: object
                        maxUnavailable:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            maxUnavailable bounds the stage's clusters that are in flight or unreachable: a number, or a
                            percentage, which is rounded down but never to zero. Omitted, the stage goes all at once.
                          maxLength: 10
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a number from 1, or a percentage from
                              1% to 100%
                            rule: 'type(self) == int ? self >= 1 : self.matches(''^([1-9][0-9]?|100)%$'')'
                        name:
                          description: name of the stage.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          type: string
                        soak:
                          description: soak is how long all its clusters must stay
                            ready before the stage ends. Omitted, it is 0.
                          maxLength: 32
                          pattern: ^(0|([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h))+)$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 50
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              suspend:
                description: 'suspend stops all writes to the copies: none is made,
                  updated or removed.'
                type: boolean
            required:
            - clusters
            type: object
            x-kubernetes-validations:
            - message: give resources, namespaces or helmRelease
              rule: has(self.resources) || has(self.namespaces) || has(self.helmRelease)
          status:
            default: {}
            description: status is a summary of what the hub has observed. "atoll
              status" shows all of it.
            properties:
              clusters:
                description: 'clusters counts the copies on each cluster: at most
                  50, those in trouble first.'
                items:
                  description: PlacementCluster counts a Placement's copies on one
                    cluster.
                  properties:
                    delivered:
                      description: delivered is the number of copies that are seen
                        to match.
                      format: int32
                      type: integer
                    name:
                      description: name of the Cluster.
                      type: string
                    ready:
                      description: ready is the number of those that are healthy.
                      format: int32
                      type: integer
                  required:
                  - delivered
                  - name
                  - ready
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: conditions are Delivered (every copy matches) and Ready
                  (every copy is healthy too).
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
              notes:
                description: |-
                  notes are the first 20 things that are worth knowing and stop nothing, such as an object that
                  is never delivered, or a field that someone added to a copy.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: observedGeneration is the generation that this status
                  is about; -1 until the hub has looked.
                format: int64
                type: integer
              problems:
                description: problems are the first 20 things that keep Delivered
                  from being true.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              rollout:
                description: rollout is the state of the rollout, if the spec has
                  one.
                properties:
                  approvals:
                    description: approvals are those of the revision.
                    items:
                      description: RolloutApproval lets one revision enter one stage.
                      properties:
                        at:
                          description: at is when.
                          format: date-time
                          type: string
                        by:
                          description: by is the user who approved.
                          type: string
                        number:
                          description: number is the revision's at that time. Content
                            that comes back gets a new one, and needs approval anew.
                          format: int64
                          type: integer
                        revision:
                          description: revision is the revision's name.
                          type: string
                        stage:
                          description: stage is the stage's name.
                          type: string
                      required:
                      - at
                      - by
                      - number
                      - revision
                      - stage
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  collisionCount:
                    description: collisionCount is how often the name of a new revision
                      was taken by other content.
                    format: int32
                    type: integer
                  latestRevision:
                    description: latestRevision is the one that was last cut from
                      the workspace's objects.
                    type: string
                  message:
                    description: message says the same in words, with the cause.
                    type: string
                  pause:
                    description: pause is set while the rollout is paused.
                    properties:
                      at:
                        description: at is when.
                        format: date-time
                        type: string
                      by:
                        description: by is the user.
                        type: string
                      reason:
                        description: reason is in the user's words.
                        type: string
                    required:
                    - at
                    - by
                    type: object
                  phase:
                    description: phase is Settling, Progressing, Soaking, AwaitingApproval,
                      Paused, Halted, RollingBack, RolledBack or Complete.
                    type: string
                  revision:
                    description: revision is the one that the clusters are being brought
                      to.
                    type: string
                  stage:
                    description: stage is the one that has its turn.
                    type: string
                  updatedClusters:
                    description: updatedClusters is the number of clusters that have
                      been given the revision.
                    format: int32
                    type: integer
                required:
                - message
                - phase
                type: object
              selectedClusters:
                description: selectedClusters is the number of clusters that are selected.
                format: int32
                type: integer
              selectedObjects:
                description: selectedObjects is the number of objects that go to each
                  of them.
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
