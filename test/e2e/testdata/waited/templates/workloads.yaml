{{- range $kind, $name := dict "Deployment" "web" "StatefulSet" "db" "DaemonSet" "agent" }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata: {name: {{ $name }}}
spec:
  {{- if ne $kind "DaemonSet" }}
  replicas: 2
  {{- end }}
  selector: {matchLabels: {app: {{ $name }}}}
  template:
    metadata: {labels: {app: {{ $name }}}}
    spec:
      containers: [{name: app, image: "app:1"}]
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: "migrate:{{ .Release.Revision }}"}]
