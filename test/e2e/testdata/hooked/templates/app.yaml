apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
{{- range $name, $hook := dict "prepare" (list "pre-install" "hook-succeeded") "convert" (list "pre-upgrade" "before-hook-creation") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: {{ first $hook }}
    helm.sh/hook-delete-policy: {{ last $hook }}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: hook, image: "hook:1", envFrom: [{configMapRef: {name: settings, optional: true}}]}]
{{- end }}
