---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: apiexports.apis.kcp.io
spec:
  group: apis.kcp.io
  names:
    categories:
    - kcp
    kind: APIExport
    listKind: APIExportList
    plural: apiexports
    singular: apiexport
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          APIExport offers resources to other workspaces. The verbs and selectors that v1alpha2 gives its claims
          are kept in an annotation.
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
            description: APIExportSpec is what an export offers, and what it asks
              for.
            properties:
              identity:
                description: Identity is the secret that makes an export what it is.
                  Exports with one secret share their objects.
                properties:
                  secretRef:
                    description: SecretRef names a Secret with the entry "key". Without
                      it, the hub makes one.
                    properties:
                      name:
                        description: name is unique within a namespace to reference
                          a secret resource.
                        type: string
                      namespace:
                        description: namespace defines the space within which the
                          secret name must be unique.
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              latestResourceSchemas:
                description: LatestResourceSchemas name APIResourceSchemas in the
                  export's workspace, one for each resource.
                items:
                  maxLength: 253
                  pattern: ^[^.]+\.[^.]+\..+$
                  type: string
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              maximalPermissionPolicy:
                description: MaximalPermissionPolicy caps what anyone but the provider
                  may do with the exported kinds.
                properties:
                  local:
                    description: |-
                      Local makes each request pass the RBAC of the export's workspace too, with "apis.kcp.io:binding:"
                      before the name of the user and of each group.
                    type: object
                required:
                - local
                type: object
              permissionClaims:
                items:
                  description: PermissionClaim asks for objects in the consumers'
                    workspaces, besides those of the exported kinds.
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
                  required:
                  - resource
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - group
                - resource
                x-kubernetes-list-type: map
            type: object
          status:
            description: APIExportStatus is what an export serves. Only the hub writes
              it.
            properties:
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
              identityHash:
                description: IdentityHash is set once.
                type: string
              servedResources:
                description: ServedResources are the spec's resources, each with the
                  last schema that was found for it.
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
              virtualWorkspaces:
                items:
                  description: VirtualWorkspace is where a provider finds its consumers.
                  properties:
                    url:
                      description: URL is followed by /clusters/* for all of them,
                        or by /clusters/<ID> for one.
                      type: string
                  required:
                  - url
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="IdentityValid")].status
      name: Identity
      type: string
    - jsonPath: .status.conditions[?(@.type=="SchemasValid")].status
      name: Schemas
      type: string
    - jsonPath: .status.conditions[?(@.type=="ClaimsResolved")].status
      name: Claims
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: |-
          APIExport offers resources to other workspaces. Binding it needs the verb "bind" on it, and using its
          virtual workspace needs rights on its subresource "content".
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
            description: APIExportSpec is what an export offers, and what it asks
              for.
            properties:
              identity:
                description: Identity is the secret that makes an export what it is.
                  Exports with one secret share their objects.
                properties:
                  secretRef:
                    description: SecretRef names a Secret with the entry "key". Without
                      it, the hub makes one.
                    properties:
                      name:
                        description: name is unique within a namespace to reference
                          a secret resource.
                        type: string
                      namespace:
                        description: namespace defines the space within which the
                          secret name must be unique.
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              maximalPermissionPolicy:
                description: MaximalPermissionPolicy caps what anyone but the provider
                  may do with the exported kinds.
                properties:
                  local:
                    description: |-
                      Local makes each request pass the RBAC of the export's workspace too, with "apis.kcp.io:binding:"
                      before the name of the user and of each group.
                    type: object
                required:
                - local
                type: object
              permissionClaims:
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
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - group
                - resource
                x-kubernetes-list-type: map
              resources:
                items:
                  description: ResourceSchema is one exported resource.
                  properties:
                    group:
                      maxLength: 253
                      type: string
                    name:
                      description: Name is the resource's plural.
                      maxLength: 63
                      type: string
                    schema:
                      description: Schema names an APIResourceSchema in the export's
                        workspace.
                      maxLength: 253
                      type: string
                    storage:
                      default:
                        crd: {}
                      description: ResourceStorage says where objects are kept. There
                        is one way.
                      properties:
                        crd:
                          description: CRD keeps them in the consumer's workspace,
                            like custom resources.
                          type: object
                      type: object
                  required:
                  - group
                  - name
                  - schema
                  type: object
                  x-kubernetes-validations:
                  - message: schema must be PREFIX.NAME.GROUP, with no dot in the
                      prefix
                    rule: self.schema.endsWith('.' + self.name + '.' + self.group)
                      && self.schema.indexOf('.') == size(self.schema) - size(self.name)
                      - size(self.group) - 2
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - name
                - group
                x-kubernetes-list-type: map
            type: object
          status:
            description: APIExportStatus is what an export serves. Only the hub writes
              it.
            properties:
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
              identityHash:
                description: IdentityHash is set once.
                type: string
              servedResources:
                description: ServedResources are the spec's resources, each with the
                  last schema that was found for it.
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
              virtualWorkspaces:
                items:
                  description: VirtualWorkspace is where a provider finds its consumers.
                  properties:
                    url:
                      description: URL is followed by /clusters/* for all of them,
                        or by /clusters/<ID> for one.
                      type: string
                  required:
                  - url
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
