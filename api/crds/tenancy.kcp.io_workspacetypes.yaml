---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: workspacetypes.tenancy.kcp.io
spec:
  group: tenancy.kcp.io
  names:
    categories:
    - kcp
    kind: WorkspaceType
    listKind: WorkspaceTypeList
    plural: workspacetypes
    singular: workspacetype
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WorkspaceType is a kind of workspace: where it may be, and who must act when one is made or deleted.
          Creating a workspace needs the verb "use" on its type, and on every type which that extends.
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
            description: WorkspaceTypeSpec describes a type. A change applies to workspaces
              that are made afterwards.
            properties:
              additionalWorkspaceLabels:
                additionalProperties:
                  type: string
                description: AdditionalWorkspaceLabels are put on each new Workspace
                  that does not set them itself.
                type: object
              defaultAPIBindingLifecycle:
                description: |-
                  DefaultAPIBindingLifecycle with Maintain keeps those bindings as the type and the exports now have them,
                  in the workspaces that are made from then on. The default is InitializeOnly.
                enum:
                - InitializeOnly
                - Maintain
                type: string
              defaultAPIBindings:
                description: |-
                  DefaultAPIBindings are bound in each new workspace before it is ready, with all their claims accepted.
                  Adding one needs the verb "bind" on its export.
                items:
                  description: APIExportReference names an exported API.
                  properties:
                    export:
                      type: string
                    path:
                      description: Path is the export's workspace. It defaults to
                        the type's own.
                      type: string
                  required:
                  - export
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              defaultChildWorkspaceType:
                description: DefaultChildWorkspaceType is the type of a child that
                  names none. It defaults to root:universal.
                properties:
                  name:
                    minLength: 1
                    type: string
                  path:
                    description: |-
                      Path is the workspace that defines the type. Without it, the type is sought in the workspace that
                      holds this reference, then in its ancestors, then in the root.
                    type: string
                required:
                - name
                type: object
              extend:
                description: Extend makes a workspace of this type count as one of
                  other types too.
                properties:
                  with:
                    description: With is followed through the types that those extend
                      in turn. A cycle is refused.
                    items:
                      description: WorkspaceTypeReference names a workspace type.
                      properties:
                        name:
                          minLength: 1
                          type: string
                        path:
                          description: |-
                            Path is the workspace that defines the type. Without it, the type is sought in the workspace that
                            holds this reference, then in its ancestors, then in the root.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              initializer:
                description: |-
                  Initializer keeps each new workspace in the phase Initializing until a controller removes
                  <ID of this workspace>:<this type's name> from its LogicalCluster's status.initializers.
                type: boolean
              initializerPermissions:
                description: InitializerPermissions are what the initializer may do
                  in a workspace. Without any, it acts as the creator.
                items:
                  description: |-
                    PolicyRule holds information that describes a policy rule, but does not contain information
                    about who the rule applies to or which namespace the rule applies to.
                  properties:
                    apiGroups:
                      description: |-
                        apiGroups is the name of the APIGroup that contains the resources.  If multiple API groups are specified, any action requested against one of
                        the enumerated resources in any API group will be allowed. "" represents the core API group and "*" represents all API groups.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    nonResourceURLs:
                      description: |-
                        nonResourceURLs is a set of partial urls that a user should have access to.  *s are allowed, but only as the full, final step in the path
                        Since non-resource URLs are not namespaced, this field is only applicable for ClusterRoles referenced from a ClusterRoleBinding.
                        Rules can either apply to API resources (such as "pods" or "secrets") or non-resource URL paths (such as "/api"),  but not both.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resourceNames:
                      description: resourceNames is an optional white list of names
                        that the rule applies to.  An empty set means that everything
                        is allowed.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resources:
                      description: resources is a list of resources this rule applies
                        to. '*' represents all resources.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    verbs:
                      description: verbs is a list of Verbs that apply to ALL the
                        ResourceKinds contained in this rule. '*' represents all verbs.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - verbs
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              limitAllowedChildren:
                description: LimitAllowedChildren restricts the types of a workspace's
                  children.
                properties:
                  none:
                    description: None allows no type at all.
                    type: boolean
                  types:
                    items:
                      description: WorkspaceTypeReference names a workspace type.
                      properties:
                        name:
                          minLength: 1
                          type: string
                        path:
                          description: |-
                            Path is the workspace that defines the type. Without it, the type is sought in the workspace that
                            holds this reference, then in its ancestors, then in the root.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - message: give none or types, not both
                  rule: '!(has(self.none) && self.none && has(self.types) && size(self.types)
                    > 0)'
              limitAllowedParents:
                description: LimitAllowedParents restricts the type of a workspace's
                  parent.
                properties:
                  none:
                    description: None allows no type at all.
                    type: boolean
                  types:
                    items:
                      description: WorkspaceTypeReference names a workspace type.
                      properties:
                        name:
                          minLength: 1
                          type: string
                        path:
                          description: |-
                            Path is the workspace that defines the type. Without it, the type is sought in the workspace that
                            holds this reference, then in its ancestors, then in the root.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - message: give none or types, not both
                  rule: '!(has(self.none) && self.none && has(self.types) && size(self.types)
                    > 0)'
              terminator:
                description: Terminator keeps each deleted workspace until a controller
                  removes that name from status.terminators.
                type: boolean
              terminatorPermissions:
                description: TerminatorPermissions are the same for the terminator.
                items:
                  description: |-
                    PolicyRule holds information that describes a policy rule, but does not contain information
                    about who the rule applies to or which namespace the rule applies to.
                  properties:
                    apiGroups:
                      description: |-
                        apiGroups is the name of the APIGroup that contains the resources.  If multiple API groups are specified, any action requested against one of
                        the enumerated resources in any API group will be allowed. "" represents the core API group and "*" represents all API groups.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    nonResourceURLs:
                      description: |-
                        nonResourceURLs is a set of partial urls that a user should have access to.  *s are allowed, but only as the full, final step in the path
                        Since non-resource URLs are not namespaced, this field is only applicable for ClusterRoles referenced from a ClusterRoleBinding.
                        Rules can either apply to API resources (such as "pods" or "secrets") or non-resource URL paths (such as "/api"),  but not both.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resourceNames:
                      description: resourceNames is an optional white list of names
                        that the rule applies to.  An empty set means that everything
                        is allowed.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resources:
                      description: resources is a list of resources this rule applies
                        to. '*' represents all resources.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    verbs:
                      description: verbs is a list of Verbs that apply to ALL the
                        ResourceKinds contained in this rule. '*' represents all verbs.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - verbs
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            description: WorkspaceTypeStatus tells a type's controllers where to connect.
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
              virtualWorkspaces:
                items:
                  description: VirtualWorkspace is where an initializer or a terminator
                    finds the workspaces that wait for it.
                  properties:
                    type:
                      enum:
                      - initializing
                      - terminating
                      type: string
                    url:
                      description: URL is followed by /clusters/* for their LogicalClusters,
                        or by /clusters/<ID> for one workspace.
                      type: string
                  required:
                  - type
                  - url
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: the name must be a DNS label
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
        - message: the names any and system are reserved
          rule: '!(self.metadata.name in [''any'', ''system''])'
    served: true
    storage: true
    subresources:
      status: {}
