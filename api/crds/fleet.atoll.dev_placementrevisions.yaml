---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: placementrevisions.fleet.atoll.dev
spec:
  group: fleet.atoll.dev
  names:
    kind: PlacementRevision
    listKind: PlacementRevisionList
    plural: placementrevisions
    singular: placementrevision
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.objects
      name: Objects
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PlacementRevision is an immutable snapshot of what a placement selected, with its overrides. Its name is
          the placement's and a hash of that content, which the hub keeps where no API serves it.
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
            description: spec names the content.
            properties:
              digest:
                description: digest is the hash of the whole content.
                maxLength: 64
                type: string
              objects:
                description: objects is the number of objects in it.
                format: int32
                type: integer
            required:
            - digest
            type: object
            x-kubernetes-validations:
            - message: a revision cannot be changed
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
