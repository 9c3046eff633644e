---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: apibindings.apis.kcp.io
spec:
  group: apis.kcp.io
  names:
    categories:
    - kcp
    kind: APIBinding
    listKind: APIBindingList
    plural: apibindings
    singular: apibinding
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          APIBinding makes a workspace serve the resources of an export. The verbs and selectors that v1alpha2 gives
          its answers are kept in an annotation. Its status is v1alpha2's.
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
            description: APIBindingSpec names an export, and answers its claims.
            properties:
              permissionClaims:
                items:
                  description: AcceptablePermissionClaim answers a claim.
                  properties:
                    all:
                      type: boolean
                    group:
                      default: ""
                      description: Group is empty for the core group.
                      maxLength: 253
                      type: string
                    identityHash:
                      default: ""
                      description: IdentityHash is the status.identityHash of the
                        export that provides the resource. A built-in one needs none.
                      maxLength: 64
                      type: string
                    resource:
                      description: Resource is a lower-case plural, such as configmaps.
                      maxLength: 63
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    resourceSelector:
                      description: ResourceSelector restricts nothing.
                      items:
                        description: ResourceSelector names objects.
                        properties:
                          name:
                            type: string
                          namespace:
                            type: string
                        type: object
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    state:
                      description: ClaimState is a consumer's answer to a claim.
                      enum:
                      - Accepted
                      - Rejected
                      type: string
                  required:
                  - resource
                  - state
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - group
                - resource
                - identityHash
                x-kubernetes-list-type: map
              reference:
                description: BindingReference is what a binding binds.
                properties:
                  export:
                    description: ExportReference names an APIExport.
                    properties:
                      name:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      path:
                        description: Path is the export's workspace, such as root:platform.
                          It defaults to this one.
                        maxLength: 2048
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(:[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: the export cannot change
                      rule: self == oldSelf
                required:
                - export
                type: object
            required:
            - reference
            type: object
          status:
            description: APIBindingStatus is what a binding gives its workspace and
              its provider. Only the hub writes it.
            properties:
              apiExportClusterName:
                description: APIExportClusterName is the ID of the export's workspace.
                type: string
              appliedPermissionClaims:
                description: AppliedPermissionClaims are what the provider has.
                items:
                  description: ScopedPermissionClaim is a claim on the objects that
                    a selector chooses.
                  properties:
                    group:
                      default: ""
                      description: Group is empty for the core group.
                      maxLength: 253
                      type: string
                    identityHash:
                      default: ""
                      description: IdentityHash is the status.identityHash of the
                        export that provides the resource. A built-in one needs none.
                      maxLength: 64
                      type: string
                    resource:
                      description: Resource is a lower-case plural, such as configmaps.
                      maxLength: 63
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    selector:
                      description: PermissionClaimSelector chooses all objects, or
                        those with some labels.
                      properties:
                        matchAll:
                          type: boolean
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
                      x-kubernetes-validations:
                      - message: 'give either matchAll: true, or matchLabels and matchExpressions'
                        rule: (has(self.matchAll) && self.matchAll) != (has(self.matchLabels)
                          && size(self.matchLabels) > 0 || has(self.matchExpressions)
                          && size(self.matchExpressions) > 0)
                    verbs:
                      description: Verbs are those of RBAC, or "*".
                      items:
                        maxLength: 32
                        type: string
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - resource
                  - selector
                  - verbs
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              boundResources:
                description: BoundResources stay served until the binding is deleted,
                  whatever becomes of the export.
                items:
                  description: BoundResource is a resource, and the schema that it
                    is served with.
                  properties:
                    group:
                      type: string
                    resource:
                      type: string
                    schema:
                      description: BoundSchema names an APIResourceSchema, which may
                        have been deleted since.
                      properties:
                        UID:
                          type: string
                        identityHash:
                          description: IdentityHash is that under which the objects
                            are stored.
                          type: string
                        name:
                          type: string
                      required:
                      - UID
                      - identityHash
                      - name
                      type: object
                    storageVersions:
                      description: StorageVersions are those in which objects may
                        be stored.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - group
                  - resource
                  - schema
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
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
              exportPermissionClaims:
                description: ExportPermissionClaims are all that the export asks for.
                items:
                  description: ExportedClaim is a claim as its export makes it.
                  properties:
                    defaultSelector:
                      description: DefaultSelector is what a workspace type's default
                        binding and "atoll api bind" accept. It defaults to all objects.
                      properties:
                        matchAll:
                          type: boolean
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
                      x-kubernetes-validations:
                      - message: 'give either matchAll: true, or matchLabels and matchExpressions'
                        rule: (has(self.matchAll) && self.matchAll) != (has(self.matchLabels)
                          && size(self.matchLabels) > 0 || has(self.matchExpressions)
                          && size(self.matchExpressions) > 0)
                    group:
                      default: ""
                      description: Group is empty for the core group.
                      maxLength: 253
                      type: string
                    identityHash:
                      default: ""
                      description: IdentityHash is the status.identityHash of the
                        export that provides the resource. A built-in one needs none.
                      maxLength: 64
                      type: string
                    resource:
                      description: Resource is a lower-case plural, such as configmaps.
                      maxLength: 63
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    verbs:
                      description: Verbs are those of RBAC, or "*".
                      items:
                        maxLength: 32
                        type: string
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - resource
                  - verbs
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              identityHash:
                description: IdentityHash is that of the export when it was first
                  found. The binding follows no export with another.
                type: string
              phase:
                enum:
                - Binding
                - Bound
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.reference.export.path
      name: Path
      type: string
    - jsonPath: .spec.reference.export.name
      name: Export
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="BindingUpToDate")].status
      name: Up-to-date
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: APIBinding makes a workspace serve the resources of an export.
          Deleting it deletes their objects.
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
            description: APIBindingSpec names an export, and answers its claims.
            properties:
              permissionClaims:
                description: PermissionClaims give the provider nothing unless they
                  are Accepted.
                items:
                  description: AcceptablePermissionClaim answers a claim. The provider
                    gets the verbs that both this and its claim have.
                  properties:
                    group:
                      default: ""
                      description: Group is empty for the core group.
                      maxLength: 253
                      type: string
                    identityHash:
                      default: ""
                      description: IdentityHash is the status.identityHash of the
                        export that provides the resource. A built-in one needs none.
                      maxLength: 64
                      type: string
                    resource:
                      description: Resource is a lower-case plural, such as configmaps.
                      maxLength: 63
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    selector:
                      description: PermissionClaimSelector chooses all objects, or
                        those with some labels.
                      properties:
                        matchAll:
                          type: boolean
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
                      x-kubernetes-validations:
                      - message: 'give either matchAll: true, or matchLabels and matchExpressions'
                        rule: (has(self.matchAll) && self.matchAll) != (has(self.matchLabels)
                          && size(self.matchLabels) > 0 || has(self.matchExpressions)
                          && size(self.matchExpressions) > 0)
                    state:
                      description: ClaimState is a consumer's answer to a claim.
                      enum:
                      - Accepted
                      - Rejected
                      type: string
                    verbs:
                      description: Verbs are those of RBAC, or "*".
                      items:
                        maxLength: 32
                        type: string
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - resource
                  - selector
                  - state
                  - verbs
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - group
                - resource
                - identityHash
                x-kubernetes-list-type: map
              reference:
                description: BindingReference is what a binding binds.
                properties:
                  export:
                    description: ExportReference names an APIExport.
                    properties:
                      name:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      path:
                        description: Path is the export's workspace, such as root:platform.
                          It defaults to this one.
                        maxLength: 2048
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(:[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: the export cannot change
                      rule: self == oldSelf
                required:
                - export
                type: object
            required:
            - reference
            type: object
          status:
            description: APIBindingStatus is what a binding gives its workspace and
              its provider. Only the hub writes it.
            properties:
              apiExportClusterName:
                description: APIExportClusterName is the ID of the export's workspace.
                type: string
              appliedPermissionClaims:
                description: AppliedPermissionClaims are what the provider has.
                items:
                  description: ScopedPermissionClaim is a claim on the objects that
                    a selector chooses.
                  properties:
                    group:
                      default: ""
                      description: Group is empty for the core group.
                      maxLength: 253
                      type: string
                    identityHash:
                      default: ""
                      description: IdentityHash is the status.identityHash of the
                        export that provides the resource. A built-in one needs none.
                      maxLength: 64
                      type: string
                    resource:
                      description: Resource is a lower-case plural, such as configmaps.
                      maxLength: 63
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    selector:
                      description: PermissionClaimSelector chooses all objects, or
                        those with some labels.
                      properties:
                        matchAll:
                          type: boolean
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
                      x-kubernetes-validations:
                      - message: 'give either matchAll: true, or matchLabels and matchExpressions'
                        rule: (has(self.matchAll) && self.matchAll) != (has(self.matchLabels)
                          && size(self.matchLabels) > 0 || has(self.matchExpressions)
                          && size(self.matchExpressions) > 0)
                    verbs:
                      description: Verbs are those of RBAC, or "*".
                      items:
                        maxLength: 32
                        type: string
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - resource
                  - selector
                  - verbs
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              boundResources:
                description: BoundResources stay served until the binding is deleted,
                  whatever becomes of the export.
                items:
                  description: BoundResource is a resource, and the schema that it
                    is served with.
                  properties:
                    group:
                      type: string
                    resource:
                      type: string
                    schema:
                      description: BoundSchema names an APIResourceSchema, which may
                        have been deleted since.
                      properties:
                        UID:
                          type: string
                        identityHash:
                          description: IdentityHash is that under which the objects
                            are stored.
                          type: string
                        name:
                          type: string
                      required:
                      - UID
                      - identityHash
                      - name
                      type: object
                    storageVersions:
                      description: StorageVersions are those in which objects may
                        be stored.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - group
                  - resource
                  - schema
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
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
              exportPermissionClaims:
                description: ExportPermissionClaims are all that the export asks for.
                items:
                  description: ExportedClaim is a claim as its export makes it.
                  properties:
                    defaultSelector:
                      description: DefaultSelector is what a workspace type's default
                        binding and "atoll api bind" accept. It defaults to all objects.
                      properties:
                        matchAll:
                          type: boolean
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
                      x-kubernetes-validations:
                      - message: 'give either matchAll: true, or matchLabels and matchExpressions'
                        rule: (has(self.matchAll) && self.matchAll) != (has(self.matchLabels)
                          && size(self.matchLabels) > 0 || has(self.matchExpressions)
                          && size(self.matchExpressions) > 0)
                    group:
                      default: ""
                      description: Group is empty for the core group.
                      maxLength: 253
                      type: string
                    identityHash:
                      default: ""
                      description: IdentityHash is the status.identityHash of the
                        export that provides the resource. A built-in one needs none.
                      maxLength: 64
                      type: string
                    resource:
                      description: Resource is a lower-case plural, such as configmaps.
                      maxLength: 63
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    verbs:
                      description: Verbs are those of RBAC, or "*".
                      items:
                        maxLength: 32
                        type: string
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - resource
                  - verbs
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              identityHash:
                description: IdentityHash is that of the export when it was first
                  found. The binding follows no export with another.
                type: string
              phase:
                enum:
                - Binding
                - Bound
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
