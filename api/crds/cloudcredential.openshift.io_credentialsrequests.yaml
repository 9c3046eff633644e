---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: credentialsrequests.cloudcredential.openshift.io
spec:
  group: cloudcredential.openshift.io
  names:
    kind: CredentialsRequest
    listKind: CredentialsRequestList
    plural: credentialsrequests
    singular: credentialsrequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.provisioned
      name: Provisioned
      type: boolean
    - jsonPath: .status.conditions[?(@.status=="True")].reason
      name: Reason
      type: string
    - jsonPath: .spec.secretRef.name
      name: Secret
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.status=="True")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: CredentialsRequest asks for a Secret with cloud credentials that
          have some permissions.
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
            description: spec says which permissions are needed, and where the Secret
              goes.
            properties:
              cloudTokenPath:
                description: |-
                  cloudTokenPath is where pods have the token that they exchange for short-lived credentials.
                  It defaults to /var/run/secrets/openshift/serviceaccount/token, and on AWS to
                  /var/run/secrets/kubernetes.io/serviceaccount/token unless the hub manages the role.
                type: string
              providerSpec:
                description: providerSpec holds the permissions. Its kind, such as
                  AWSProviderSpec, names the platform.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              secretRef:
                description: |-
                  secretRef has the name and the namespace of the Secret to make. The request's author must have the
                  right to write Secrets there.
                properties:
                  apiVersion:
                    description: API version of the referent.
                    type: string
                  fieldPath:
                    description: |-
                      If referring to a piece of an object instead of an entire object, this string
                      should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                      For example, if the object reference is to a container within a pod, this would take on a value like:
                      "spec.containers{name}" (where "name" refers to the name of the container that triggered
                      the event) or if no container name is specified "spec.containers[2]" (container with
                      index 2 in this pod). This syntax is chosen only to have some well-defined way of
                      referencing a part of an object.
                    type: string
                  kind:
                    description: |-
                      Kind of the referent.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                    type: string
                  name:
                    description: |-
                      Name of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                  namespace:
                    description: |-
                      Namespace of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                    type: string
                  resourceVersion:
                    description: |-
                      Specific resourceVersion to which this reference is made, if any.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                    type: string
                  uid:
                    description: |-
                      UID of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              serviceAccountNames:
                description: |-
                  serviceAccountNames are the accounts in the Secret's namespace that use the credentials. A role that
                  the hub manages trusts only these.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            required:
            - secretRef
            type: object
          status:
            default:
              lastSyncGeneration: 0
              provisioned: false
            description: status is what the hub has observed of the Secret, in the
              workspace and on members.
            properties:
              conditions:
                description: conditions tell of trouble. A request that never had
                  any has none.
                items:
                  description: CredentialsRequestCondition is one kind of trouble,
                    present or past.
                  properties:
                    lastProbeTime:
                      description: lastProbeTime is when the condition last changed
                        in any way.
                      format: date-time
                      type: string
                    lastTransitionTime:
                      description: lastTransitionTime is when its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: message is the cause in full.
                      type: string
                    reason:
                      description: reason is the cause in one word.
                      type: string
                    status:
                      description: status is True or False.
                      type: string
                    type:
                      description: type of the condition.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastSyncCloudCredsSecretResourceVersion:
                description: lastSyncCloudCredsSecretResourceVersion is that of the
                  root Secret when the request was last provisioned.
                type: string
              lastSyncGeneration:
                description: lastSyncGeneration is the latest generation that was
                  provisioned.
                format: int64
                type: integer
              lastSyncInfrastructureResourceVersion:
                description: lastSyncInfrastructureResourceVersion is that of the
                  CloudAccount when the request was last provisioned.
                type: string
              lastSyncTimestamp:
                description: lastSyncTimestamp is when this status last changed.
                format: date-time
                type: string
              providerStatus:
                description: |-
                  providerStatus names what was made in the cloud for the workspace's own Secret.
                  "atoll credentials list" shows the members' too.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              provisioned:
                description: provisioned is true while the Secret exists wherever
                  it is needed, and is current if the hub made it.
                type: boolean
            required:
            - lastSyncGeneration
            - provisioned
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
