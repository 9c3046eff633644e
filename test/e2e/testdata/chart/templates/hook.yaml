apiVersion: v1
kind: ConfigMap
metadata:
  name: last-hook
  annotations:
    helm.sh/hook: post-install,post-upgrade
data:
  revision: {{ .Release.Revision | quote }}
