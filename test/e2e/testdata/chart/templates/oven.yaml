{{- if not (.Capabilities.APIVersions.Has "bakery.example.com/v1/Oven") }}
{{- fail "discovery does not show the definition in crds/" }}
{{- end }}
apiVersion: bakery.example.com/v1
kind: Oven
metadata:
  name: main
spec:
  heat: {{ .Values.heat }}
