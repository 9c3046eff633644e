{{- if gt (include "atoll.replicas" . | int) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "atoll.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "atoll.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "atoll.selector" . | nindent 6 }}
{{- end }}
