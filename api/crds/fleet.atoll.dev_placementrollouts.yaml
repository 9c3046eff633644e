---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: placementrollouts.fleet.atoll.dev
spec:
  group: fleet.atoll.dev
  names:
    kind: PlacementRollout
    listKind: PlacementRolloutList
    plural: placementrollouts
    singular: placementrollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.placement
      name: Placement
      type: string
    - jsonPath: .spec.target
      name: Target
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PlacementRollout is the hub's record of one placement's rollout, and is named by that placement's UID.
          Only the hub writes it, and always before it acts on it. A ClusterPlacement's is in kube-system.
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
            description: spec is the record.
            properties:
              approvals:
                description: approvals are those of the revisions in the history.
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
              clusters:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: clusters gives, for a revision, the clusters that are
                  to run it.
                type: object
              collisionCount:
                description: collisionCount is how often the name of a new revision
                  was taken. It goes into the next name.
                format: int32
                type: integer
              good:
                description: 'good is the revision to fall back on: the last that
                  passed every stage.'
                type: string
              halted:
                description: halted is set once the target has missed its deadline,
                  and was not rolled back.
                type: boolean
              history:
                description: history has the revisions that are kept, by rising number.
                  The last is that of the workspace's objects.
                items:
                  description: RevisionEntry is one revision in a history.
                  properties:
                    after:
                      description: after is the revision that was the latest until
                        then.
                      type: string
                    completed:
                      description: completed is set once it has passed every stage,
                        and until it is undone.
                      type: boolean
                    cut:
                      description: cut is when it got that number.
                      format: date-time
                      type: string
                    digest:
                      description: digest is that of its content.
                      type: string
                    name:
                      description: name of the PlacementRevision.
                      type: string
                    number:
                      description: number rises with each revision that is cut. One
                        whose content comes back gets a new number.
                      format: int64
                      type: integer
                  required:
                  - cut
                  - digest
                  - name
                  - number
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              leaving:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: leaving gives, for a revision, the clusters that were
                  given another and may still run this one.
                type: object
              passed:
                additionalProperties:
                  type: string
                description: passed gives, for the name of a stage, the last revision
                  with which it ended.
                type: object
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
              placement:
                description: placement is the placement's name.
                type: string
              replicas:
                additionalProperties:
                  format: int32
                  type: integer
                description: replicas are the last counts of the workloads in the
                  revisions, which hold none themselves.
                type: object
              returning:
                description: returning is set while clusters go back to the good revision.
                type: boolean
              setback:
                description: setback says why the rollout has halted, or its target
                  is not the last revision.
                type: string
              target:
                description: target is the revision that the clusters are being brought
                  to.
                type: string
              turn:
                description: turn is the stage that the target has come to.
                properties:
                  hadClusters:
                    description: hadClusters is set if it has had any, those that
                      were failed over included. It then does not end without one.
                    type: boolean
                  progressed:
                    description: |-
                      progressed is where the progress deadline counts from. It is unset until the stage starts, and
                      while the rollout is paused.
                    format: date-time
                    type: string
                  ready:
                    description: ready is the most clusters that have been ready on
                      the target at once.
                    format: int32
                    type: integer
                  soaking:
                    description: soaking is since when all of them have been seen
                      to be ready.
                    format: date-time
                    type: string
                  stage:
                    description: stage is its name.
                    type: string
                required:
                - stage
                type: object
            required:
            - placement
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
