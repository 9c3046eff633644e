apiVersion: v1
kind: Service
metadata:
  name: {{ include "atoll.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "atoll.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "atoll.selector" . | nindent 4 }}
  ports:
  - {name: https, port: {{ int .Values.service.port }}, targetPort: https}
