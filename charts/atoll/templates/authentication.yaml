{{- with .Values.authentication }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "atoll.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "atoll.labels" $ | nindent 4 }}
data:
  config.yaml: {{ merge (deepCopy .) (dict "apiVersion" "apiserver.config.k8s.io/v1" "kind" "AuthenticationConfiguration") | toYaml | quote }}
{{- end }}
