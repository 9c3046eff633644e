---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: healthrules.fleet.atoll.dev
spec:
  group: fleet.atoll.dev
  names:
    categories:
    - atoll
    kind: HealthRule
    listKind: HealthRuleList
    plural: healthrules
    singular: healthrule
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.apiGroup
      name: Group
      type: string
    - jsonPath: .spec.kind
      name: Kind
      type: string
    - jsonPath: .spec.healthy
      name: Healthy
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          HealthRule says when a copy of some kind is healthy, in place of the built-in judgement. Where a kind
          has several rules, all must hold.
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
            description: spec is the rule.
            properties:
              apiGroup:
                description: apiGroup is the kind's API group, "" for the core group.
                maxLength: 253
                type: string
              healthy:
                description: healthy is true of a healthy copy. A copy for which it
                  fails, as for lack of a field, is not healthy.
                maxLength: 4096
                minLength: 1
                type: string
              kind:
                description: kind is the objects' kind, such as Certificate.
                maxLength: 63
                minLength: 1
                type: string
              message:
                description: message gives a string that says what an unhealthy copy
                  lacks.
                maxLength: 4096
                type: string
            required:
            - apiGroup
            - healthy
            - kind
            type: object
            x-kubernetes-validations:
            - message: a rule may not read Secrets
              rule: size(self.apiGroup) > 0 || self.kind != 'Secret'
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
