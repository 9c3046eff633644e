apiVersion: v1
kind: ServiceAccount
metadata: {name: meshd}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: mesh}
data: {cluster: unknown}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: meshd}
spec:
  replicas: 2
  selector: {matchLabels: {app: meshd}}
  template:
    metadata: {labels: {app: meshd}}
    spec:
      serviceAccountName: meshd
      containers:
      - name: meshd
        image: {{ .Values.image | quote }}
        envFrom: [{configMapRef: {name: mesh}}]
---
apiVersion: v1
kind: Service
metadata: {name: meshd}
spec:
  selector: {app: meshd}
  ports: [{name: https, port: 443, targetPort: 15017}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: meshd}
webhooks:
- name: validation.mesh.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  objectSelector: {matchLabels: {mesh.example.com/validate: "true"}}
  rules: [{apiGroups: [mesh.example.com], apiVersions: [v1], resources: ["*"], operations: [CREATE, UPDATE]}]
  clientConfig: {service: {namespace: {{ .Release.Namespace }}, name: meshd, path: /validate}}
---
apiVersion: mesh.example.com/v1
kind: Filter
metadata: {name: stats}
spec: {order: 1}
---
apiVersion: mesh.example.com/v1
kind: TrustDomain
metadata: {name: default}
spec: {domain: cluster.local}
