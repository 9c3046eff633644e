# Material for random requests; see differential.Kind. About a third of the edits are invalid.
- resource: configmaps
  versions: [v1]
  hasDefaults: true
  object: {kind: ConfigMap, data: {color: red}}
  edits:
  - data: {color: blue}
  - data: {size: large}
  - data: {color: null}
  - binaryData: {blob: AAEC}
  - binaryData: {color: AAEC}
  - immutable: true
  - data: {"not a key": x}
  - data: {size: 5}

- resource: secrets
  versions: [v1]
  selectors: [type=Opaque, type!=Opaque]
  object: {kind: Secret, data: {password: c2VjcmV0}}
  edits:
  - data: {password: b3RoZXI=}
  - data: {username: YW5u}
  - type: kubernetes.io/basic-auth
  - type: kubernetes.io/tls
  - data: {password: not base64}

- resource: services
  versions: [v1]
  subresources: [status]
  selectors: [spec.type=ClusterIP, spec.clusterIP=None]
  object:
    kind: Service
    spec: {selector: {app: web}, ports: [{name: http, port: 80}]}
  edits:
  - spec: {ports: [{name: https, port: 443, targetPort: tls}]}
  - spec: {sessionAffinity: ClientIP}
  - spec: {clusterIP: None}
  - spec: {type: ExternalName, externalName: db.example.com}
  - spec: {type: ClusterIP}
  - status: {conditions: [{type: Ready, status: "True", reason: Fine, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}
  - spec: {ports: [{port: 70000}]}
  - spec: {type: Magic}

- resource: serviceaccounts
  versions: [v1]
  hasDefaults: true
  object: {kind: ServiceAccount}
  edits:
  - automountServiceAccountToken: false
  - imagePullSecrets: [{name: registry}]
  - secrets: [{name: one}, {name: two}]
  - automountServiceAccountToken: perhaps

- resource: pods
  versions: [v1]
  subresources: [status]
  selectors: [status.phase=Pending, spec.nodeName=]
  needs:
    serviceaccounts: {metadata: {name: runner}, automountServiceAccountToken: false, imagePullSecrets: [{name: registry}]}
    limitranges: {metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: "2"}, default: {cpu: "1"}}]}}
  object:
    kind: Pod
    spec:
      serviceAccountName: runner
      containers: [{name: web, image: "web:1"}]
      # kube-apiserver would fill these in. A workspace leaves that to the member that runs the Pod.
      priority: 0
      preemptionPolicy: PreemptLowerPriority
      tolerations: [{operator: Exists}]
  edits:
  - spec: {containers: [{name: web, image: "web:2"}]}
  - spec: {activeDeadlineSeconds: 60}
  - spec: {restartPolicy: Never}
  - status: {phase: Running}
  - spec: {containers: [{name: web, image: "web:1", resources: {limits: {cpu: "3"}}}]}
  - spec: {dnsPolicy: Guess}

- resource: deployments
  versions: [apps/v1]
  subresources: [status, scale]
  object:
    kind: Deployment
    spec:
      selector: {matchLabels: {app: web}}
      template: &template
        metadata: {labels: {app: web}}
        spec: {containers: [{name: web, image: "web:1"}]}
  edits:
  - spec: {replicas: 3}
  - spec: {paused: true}
  - spec: {template: {spec: {containers: [{name: web, image: "web:2", resources: {limits: {cpu: 500m}}}]}}}
  - spec: {template: {spec: {containers: [{name: proxy, image: proxy}]}}}
  - spec: {template: {spec: {nodeSelector: {beta.kubernetes.io/os: linux}}}}
  - spec: {strategy: {type: Recreate}}
  - status: {replicas: 2, readyReplicas: 1}
  - status: {replicas: 1, readyReplicas: 2}
  - spec: {replicas: -1}
  - spec: {selector: {matchLabels: {app: other}}}

- resource: statefulsets
  versions: [apps/v1]
  subresources: [status, scale]
  object:
    kind: StatefulSet
    spec: {serviceName: web, selector: {matchLabels: {app: web}}, template: *template}
  edits:
  - spec: {replicas: 2}
  - spec: {updateStrategy: {rollingUpdate: {partition: 1}}}
  - spec: {podManagementPolicy: Parallel}
  - status: {replicas: 2, currentRevision: one}
  - spec: {template: {spec: {restartPolicy: Never}}}

- resource: cronjobs
  versions: [batch/v1]
  subresources: [status]
  object:
    kind: CronJob
    spec:
      schedule: "0 * * * *"
      jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: task, image: "task:1"}]}}}}
  edits:
  - spec: {suspend: true}
  - spec: {schedule: "@daily", concurrencyPolicy: Forbid}
  - status: {active: [{kind: Job, name: one}]}
  - spec: {schedule: whenever}
  - spec: {jobTemplate: {spec: {parallelism: -2}}}

- resource: horizontalpodautoscalers
  versions: [autoscaling/v1, autoscaling/v2]
  subresources: [status]
  object:
    kind: HorizontalPodAutoscaler
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}
  edits:
  - spec: {minReplicas: 2}
  - spec: {targetCPUUtilizationPercentage: 50}
  - spec: {behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}
  - status: {currentReplicas: 1, desiredReplicas: 2}
  - spec: {maxReplicas: 0}

- resource: ingresses
  versions: [networking.k8s.io/v1]
  subresources: [status]
  object:
    kind: Ingress
    spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
  edits:
  - spec: {ingressClassName: public}
  - spec: {rules: [{host: shop.example.com}]}
  - status: {loadBalancer: {ingress: [{hostname: edge.example.com}]}}
  - spec: {rules: [{host: "not a host"}]}
  - spec: {defaultBackend: null}

- resource: leases
  versions: [coordination.k8s.io/v1]
  object: {kind: Lease, spec: {holderIdentity: ann}}
  edits:
  - spec: {holderIdentity: bob}
  - spec: {leaseDurationSeconds: 15}
  - spec: {leaseDurationSeconds: 0}

- resource: events
  versions: [v1]
  selectors: [reason=Started, involvedObject.name=web]
  object: {kind: Event, reason: Started, type: Normal, involvedObject: {kind: Pod, name: web, namespace: events}}
  edits:
  - {reason: Failed, type: Warning}
  - count: 2
  - involvedObject: {namespace: elsewhere}

- resource: rolebindings
  versions: [rbac.authorization.k8s.io/v1]
  object:
    kind: RoleBinding
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  edits:
  - subjects: [{kind: ServiceAccount, name: web}]
  - subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: team}]
  - roleRef: {name: edit}
  - subjects: [{kind: Robot, name: web}]

- resource: priorityclasses
  versions: [scheduling.k8s.io/v1]
  clusterScoped: true
  hasDefaults: true
  object: {kind: PriorityClass, value: 100}
  edits:
  - description: urgent
  - preemptionPolicy: Never
  - value: 200
  - value: 2000000001

- resource: storageclasses
  versions: [storage.k8s.io/v1]
  clusterScoped: true
  object: {kind: StorageClass, provisioner: example.com/disk}
  edits:
  - allowVolumeExpansion: true
  - mountOptions: [ro]
  - parameters: {speed: fast}
  - reclaimPolicy: Shred
