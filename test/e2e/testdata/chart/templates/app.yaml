apiVersion: apps/v1
kind: Deployment
metadata:
  name: bakery
spec:
  selector:
    matchLabels: {app: bakery}
  template:
    metadata:
      labels: {app: bakery}
    spec:
      serviceAccountName: bakery
      containers:
      - {name: bakery, image: {{ .Values.image | quote }}}
---
apiVersion: v1
kind: Service
metadata:
  name: bakery
spec:
  selector: {app: bakery}
  ports: [{port: 80}]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bakery
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bakery
rules:
- {apiGroups: [bakery.example.com], resources: ["*"], verbs: [get, list, watch]}
---
{{- $existing := lookup "v1" "Secret" .Release.Namespace "bakery" }}
apiVersion: v1
kind: Secret
metadata:
  name: bakery
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $existing }}
{{- if .Values.seasonal }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: seasonal
{{- end }}
