{{/* A StatefulSet's name must leave room for a hash in a label. */}}
{{- define "atoll.name" -}}
{{- ternary .Release.Name (print .Release.Name "-atoll") (contains "atoll" .Release.Name) | trunc 47 | trimSuffix "-" -}}
{{- end -}}

{{- define "atoll.selector" -}}
app.kubernetes.io/name: atoll
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "atoll.labels" -}}
{{ include "atoll.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "atoll.replicas" -}}
{{- if kindIs "invalid" .Values.replicas -}}
{{- ternary 1 3 (empty .Values.etcd.servers) -}}
{{- else if and (gt (int .Values.replicas) 1) (empty .Values.etcd.servers) -}}
{{- fail "more than one replica needs an etcd cluster; set etcd.servers" -}}
{{- else -}}
{{- int .Values.replicas -}}
{{- end -}}
{{- end -}}

{{- define "atoll.url" -}}
{{- .Values.externalURL | default (printf "https://%s.%s.svc:%d" (include "atoll.name" .) .Release.Namespace (int .Values.service.port)) -}}
{{- end -}}

{{/* The Secret that is mounted as pki/, or nothing if the volume holds that. */}}
{{- define "atoll.pki" -}}
{{- if or .Values.pkiSecret .Values.etcd.servers -}}
{{- .Values.pkiSecret | default (print (include "atoll.name" .) "-pki") -}}
{{- end -}}
{{- end -}}
