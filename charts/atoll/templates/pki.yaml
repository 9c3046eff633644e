{{- /* Replicas share the authorities and the encryption key. Each signs its own certificates with them. */}}
{{- if and .Values.etcd.servers (not .Values.pkiSecret) }}
{{- $name := include "atoll.pki" . }}
{{- $files := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
{{- if not $files }}
{{- range list "ca" "client-ca" "front-proxy" "agent-ca" }}
{{- $pair := genCAWithKey (print "atoll-" .) 3650 (genPrivateKey "ecdsa") }}
{{- $_ := set $files (print . ".crt") (b64enc $pair.Cert) }}
{{- $_ := set $files (print . ".key") (b64enc $pair.Key) }}
{{- end }}
{{- $_ := set $files "encryption.key" (randBytes 32 | b64enc) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "atoll.labels" . | nindent 4 }}
  annotations:
    # The data in etcd cannot be read without it.
    helm.sh/resource-policy: keep
data: {{- toYaml $files | nindent 2 }}
{{- end }}
