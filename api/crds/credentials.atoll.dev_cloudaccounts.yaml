---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: cloudaccounts.credentials.atoll.dev
spec:
  group: credentials.atoll.dev
  names:
    categories:
    - atoll
    kind: CloudAccount
    listKind: CloudAccountList
    plural: cloudaccounts
    singular: cloudaccount
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.platform
      name: Platform
      type: string
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Degraded")].status
      name: Degraded
      type: string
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
          CloudAccount is an account of a cloud, from which CredentialsRequests for its platform are served.
          Writing one needs the right to get its root Secret.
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
            description: spec says how the hub reaches the cloud, and what it may
              grant there.
            properties:
              checkEvery:
                description: checkEvery is how often each identity is compared with
                  the cloud, and repaired. It defaults to 1h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, in hours, minutes or
                    seconds, such as 1h
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              clusters:
                description: |-
                  clusters are the members that the account serves. Omitted, it serves the workspace itself, and
                  the members that no other account names.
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
              endpoints:
                description: endpoints replace the cloud's own.
                properties:
                  iam:
                    description: iam is that of AWS or GCP.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                    - message: must not have a user name, a query or a fragment
                      rule: '!self.matches(''[?#]|^[^/]*//[^/]*@'')'
                  resourceManager:
                    description: resourceManager is that of GCP.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                    - message: must not have a user name, a query or a fragment
                      rule: '!self.matches(''[?#]|^[^/]*//[^/]*@'')'
                  serviceUsage:
                    description: serviceUsage is that of GCP.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                    - message: must not have a user name, a query or a fragment
                      rule: '!self.matches(''[?#]|^[^/]*//[^/]*@'')'
                  sts:
                    description: sts is that of AWS.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                    - message: must not have a user name, a query or a fragment
                      rule: '!self.matches(''[?#]|^[^/]*//[^/]*@'')'
                  token:
                    description: token is the whole URL at which GCP exchanges a key
                      for a token. It defaults to the root key's token_uri.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                    - message: must not have a user name, a query or a fragment
                      rule: '!self.matches(''[?#]|^[^/]*//[^/]*@'')'
                type: object
              infrastructureName:
                description: |-
                  infrastructureName starts the names of what is made in the cloud, and goes in its tags.
                  It defaults to "atoll".
                maxLength: 63
                pattern: ^[a-zA-Z0-9][-_.a-zA-Z0-9]*$
                type: string
              keepOldKeyFor:
                description: |-
                  keepOldKeyFor is how long a replaced key stays valid once every Secret has the new one, for pods
                  that have yet to read it. It defaults to no time.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration in hours, minutes or seconds, such as
                    10m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('0s')
              limits:
                description: limits caps what requests may ask for. Omitted, they
                  may ask for anything.
                properties:
                  actions:
                    description: actions are AWS actions, and GCP and Azure permissions,
                      such as s3:Get*. Omitted, none is allowed.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 2000
                    type: array
                    x-kubernetes-list-type: atomic
                  roles:
                    description: roles are GCP's predefined roles and Azure's roles,
                      such as roles/dns.admin. Omitted, none is allowed.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 2000
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              manageRoles:
                description: |-
                  manageRoles has the hub set up AWS STS for a request that has no stsIAMRoleARN: an OIDC provider for
                  each cluster's issuer, and a role that only the request's service accounts may assume.
                type: boolean
              mode:
                description: |-
                  mode says where credentials come from. Omitted, it is Mint if the root credentials can mint, else
                  Passthrough, and Manual if there is no secretRef.
                enum:
                - Mint
                - Passthrough
                - Manual
                - ShortLived
                type: string
              platform:
                description: platform is the cloud. It cannot be changed.
                enum:
                - AWS
                - GCP
                - Azure
                - OpenStack
                - VSphere
                - Ovirt
                - Kubevirt
                - IBMCloud
                - IBMCloudPowerVS
                - Nutanix
                type: string
                x-kubernetes-validations:
                - message: cannot be changed; make another CloudAccount
                  rule: self == oldSelf
              region:
                description: |-
                  region chooses the AWS partition, and is the region of simulated requests. It defaults to us-east-1.
                  On Azure it stands in for a region that the root Secret lacks.
                maxLength: 63
                pattern: ^[a-zA-Z0-9][-a-zA-Z0-9]*$
                type: string
              rotateAfter:
                description: rotateAfter is the age at which a minted key is replaced,
                  such as 720h. Omitted, none is.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, in hours, minutes or
                    seconds, such as 720h
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              secretRef:
                description: secretRef names the root Secret, whose keys are those
                  that OpenShift uses for the platform.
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
            required:
            - platform
            type: object
            x-kubernetes-validations:
            - message: 'Azure does not support mode Mint: it needed the Azure AD Graph
                API, which is retired; use ShortLived, Passthrough or Manual'
              rule: '!(has(self.mode) && self.mode == ''Mint'' && self.platform ==
                ''Azure'')'
            - message: this platform supports neither mode Mint nor ShortLived
              rule: '!has(self.mode) || self.platform in [''AWS'', ''GCP'', ''Azure'']
                || self.mode in [''Passthrough'', ''Manual'']'
            - message: this platform supports only mode Manual
              rule: '!has(self.mode) || !(self.platform in [''IBMCloud'', ''IBMCloudPowerVS'',
                ''Nutanix'']) || self.mode == ''Manual'''
            - message: modes Mint and Passthrough need secretRef
              rule: has(self.secretRef) || !has(self.mode) || !(self.mode in ['Mint',
                'Passthrough'])
            - message: manageRoles needs platform AWS, mode ShortLived and secretRef
              rule: '!has(self.manageRoles) || !self.manageRoles || self.platform
                == ''AWS'' && has(self.mode) && self.mode == ''ShortLived'' && has(self.secretRef)'
          status:
            description: status is what the hub has observed of the account and its
              requests.
            properties:
              conditions:
                description: conditions are Ready and Degraded.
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
              mode:
                description: 'mode is the mode in force: the one that is set, or the
                  one that was probed.'
                enum:
                - Mint
                - Passthrough
                - Manual
                - ShortLived
                type: string
              observedSecretVersion:
                description: observedSecretVersion is the resourceVersion of the root
                  Secret that the condition Ready is about.
                type: string
              probed:
                description: probed identifies the root credentials and the endpoints
                  that the mode was probed with.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
