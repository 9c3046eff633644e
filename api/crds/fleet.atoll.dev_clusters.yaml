---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusters.fleet.atoll.dev
spec:
  group: fleet.atoll.dev
  names:
    categories:
    - atoll
    kind: Cluster
    listKind: ClusterList
    plural: clusters
    singular: cluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .spec.connection.endpoint
      name: Endpoint
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.grantedBy
      name: Granted By
      priority: 1
      type: string
    - jsonPath: .status.id
      name: ID
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Cluster is a member: a Kubernetes API that is joined to this workspace. Placements select it by its
          name and labels. Deleting it leaves what was delivered there running.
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
            description: spec says how the hub reaches the member.
            properties:
              agent:
                description: agent takes the place of connection for a member that
                  the hub cannot dial. An agent there dials the hub.
                properties:
                  tokenExpires:
                    description: tokenExpires is the time by which the token must
                      be used.
                    format: date-time
                    type: string
                  tokenHash:
                    description: |-
                      tokenHash is the SHA-256, in hex, of the one-time token for which the agent gets its first
                      certificate. Changing it revokes every certificate that descends from the earlier token.
                    pattern: ^[0-9a-f]{64}$
                    type: string
                required:
                - tokenExpires
                - tokenHash
                type: object
              connection:
                description: |-
                  connection is the member's address and credential. Setting or changing it needs the right to
                  get the Secret that it names.
                properties:
                  caBundle:
                    description: |-
                      caBundle holds the PEM certificates that the member's serving certificate must chain to.
                      Without it, the hub's system roots are used.
                    format: byte
                    type: string
                  endpoint:
                    description: endpoint is the URL of the member's API server, as
                      the hub reaches it.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an https URL, such as https://eu-1.example:6443
                      rule: isURL(self) && url(self).getScheme() == 'https' && url(self).getHostname()
                        != ''
                    - message: must not have a user name, a query or a fragment
                      rule: '!self.matches(''[?#]|^[^/]*//[^/]*@'')'
                  secretRef:
                    description: secretRef names the Secret in this workspace whose
                      key "token" holds a bearer token for the member.
                    properties:
                      name:
                        description: name of the Secret.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: namespace of the Secret.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  tlsServerName:
                    description: tlsServerName is the name to expect in the member's
                      certificate, if not the endpoint's host.
                    maxLength: 253
                    type: string
                required:
                - endpoint
                - secretRef
                type: object
              grantedBy:
                description: |-
                  grantedBy is the path of the workspace whose ClusterGrant lends this cluster. Only the hub sets it. Such
                  a Cluster has no connection, and is read-only but for paused.
                minLength: 1
                type: string
              namespaces:
                description: |-
                  namespaces are all that the hub uses on a member of which it has only those. The member is then known
                  by the first, in place of kube-system.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              paused:
                description: 'paused stops all writes to the member: no copy is made,
                  updated or removed there.'
                type: boolean
              taints:
                description: taints keep the placements that do not tolerate them
                  from this cluster.
                items:
                  description: Taint marks a cluster, as a node's taint does a node.
                  properties:
                    effect:
                      description: effect is what the taint does to the placements
                        that do not tolerate it.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      description: key names the taint.
                      maxLength: 317
                      minLength: 1
                      type: string
                    value:
                      description: value is for tolerations to compare.
                      maxLength: 63
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: needs exactly one of connection and agent
              rule: '[has(self.connection), has(self.agent), has(self.grantedBy)].exists_one(given,
                given)'
          status:
            description: status is what the hub has observed of the member.
            properties:
              agentVersion:
                description: agentVersion is the version that the member's agent last
                  reported.
                type: string
              conditions:
                description: conditions are Ready, and TokenExpiring while the token
                  cannot be renewed.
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
              grantedNamespaces:
                description: grantedNamespaces are the names and patterns of those
                  that a granted cluster lets this workspace use.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              id:
                description: |-
                  id is the UID of the member's kube-system namespace, or of the first in spec.namespaces. It is set when the
                  hub first reaches the member. An endpoint that later answers with another is not this member.
                type: string
              kubernetesVersion:
                description: kubernetesVersion is the version that the member last
                  reported.
                type: string
              namespaces:
                description: namespaces are those that it has there so far.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              observedSecretVersion:
                description: observedSecretVersion is the resourceVersion of the token's
                  Secret that the conditions are about.
                type: string
              spentToken:
                description: spentToken is the last one-time token that an agent has
                  used.
                properties:
                  keyHash:
                    description: |-
                      keyHash is the SHA-256, in hex, of the public key that the token was spent on. The holder of that
                      key may ask again, in case the answer was lost.
                    type: string
                  tokenHash:
                    description: tokenHash is the token's spec.agent.tokenHash.
                    type: string
                required:
                - keyHash
                - tokenHash
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
