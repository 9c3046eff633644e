apiVersion: v1
kind: ServiceAccount
metadata:
  name: mesh-setup
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,post-install
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- range $name, $events := dict "certificates" "pre-install,pre-upgrade" "migrate" "post-install" "verify" "post-install" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    fleet.atoll.dev/run-once: {{ eq $name "migrate" | quote }}
spec:
  template:
    spec:
      serviceAccountName: mesh-setup
      restartPolicy: Never
      containers: [{name: setup, image: "setup:1"}]
{{- end }}
