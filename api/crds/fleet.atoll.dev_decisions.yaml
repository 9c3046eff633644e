---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: decisions.fleet.atoll.dev
spec:
  group: fleet.atoll.dev
  names:
    kind: Decision
    listKind: DecisionList
    plural: decisions
    singular: decision
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.about
      name: About
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Decision holds one choice of the scheduler that could not be worked out again. Only the hub writes it,
          and always before it acts on it.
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
            description: spec is the choice.
            properties:
              about:
                description: about says in words what was decided.
                type: string
              clusters:
                description: clusters are those of a placement.
                properties:
                  basis:
                    description: basis is what the spread was made for. The clusters
                      are spread afresh when it changes.
                    type: string
                  chosen:
                    description: chosen are the clusters in use.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  failed:
                    description: failed are those that failover has given up on, until
                      they return.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  resumed:
                    description: resumed is when the last standstill ended. No failover's
                      clock starts before it.
                    format: date-time
                    type: string
                  retiring:
                    description: retiring are those that keep their copies until their
                      replacements are ready.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  standstill:
                    description: standstill is set while failover waits because most
                      members have vanished together.
                    type: boolean
                type: object
              hooks:
                description: hooks tells which clusters have run the install hooks
                  of a Helm release.
                properties:
                  done:
                    description: done are the clusters that have run them.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  installed:
                    description: installed is when the release was first installed.
                      A release that is installed anew starts afresh.
                    type: string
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
                - installed
                - name
                - namespace
                type: object
              job:
                description: job is the cluster of a Job that runs once.
                properties:
                  cluster:
                    description: cluster runs it.
                    type: string
                  name:
                    description: name of the Job.
                    type: string
                  namespace:
                    description: namespace of the Job.
                    type: string
                required:
                - cluster
                - name
                - namespace
                type: object
              replicas:
                description: replicas are the shares of one workload.
                properties:
                  basis:
                    description: basis is a hash of the clusters and weights. Replicas
                      are divided afresh when it changes.
                    type: string
                  ceilings:
                    additionalProperties:
                      description: Ceiling is the most replicas that a cluster was
                        able to schedule.
                      properties:
                        replicas:
                          description: replicas is that number.
                          format: int32
                          type: integer
                        until:
                          description: until is when the cluster may be given more
                            again.
                          format: date-time
                          type: string
                      required:
                      - replicas
                      - until
                      type: object
                    description: ceilings limit the clusters that have lately failed
                      to schedule replicas.
                    type: object
                  retiring:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: retiring are the replicas that a failed or drained
                      cluster keeps until their replacements are ready.
                    type: object
                  shares:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: shares are the replicas of each cluster that has
                      any.
                    type: object
                  skipped:
                    description: |-
                      skipped are the clusters that could take no replicas when they were last divided afresh. They are
                      divided afresh again once one of those can.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - basis
                type: object
            required:
            - about
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
