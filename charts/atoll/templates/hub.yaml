{{- $name := include "atoll.name" . }}
{{- $pki := include "atoll.pki" . }}
{{- $tag := .Values.image.tag | default .Chart.AppVersion | required "set image.tag to a release of Atoll, such as v1.2.3" }}
{{- $secrets := dict "etcd" .Values.etcd.tlsSecret "tls" .Values.tlsSecret "tokens" .Values.tokensSecret }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "atoll.labels" . | nindent 4 }}
spec:
  replicas: {{ include "atoll.replicas" . }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "atoll.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "atoll.labels" . | nindent 8 }}
      {{- /* The hub reads its authentication only at start. */}}
      annotations: {{ merge (dict "checksum/authentication" (toJson .Values.authentication | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
      {{- range . }}
      - name: {{ quote . }}
      {{- end }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "atoll.selector" $ | nindent 12 }}
      {{- end }}
      containers:
      - name: atoll
        image: {{ print .Values.image.repository ":" $tag | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - serve
        - --data-dir=/var/lib/atoll
        - --listen=0.0.0.0:6443
        - {{ print "--external-url=" (include "atoll.url" .) | quote }}
        {{- with .Values.etcd.servers }}
        - {{ print "--etcd-servers=" (join "," .) | quote }}
        {{- end }}
        {{- if .Values.etcd.tlsSecret }}
        - --etcd-cafile=/etc/atoll/etcd/ca.crt
        - --etcd-certfile=/etc/atoll/etcd/tls.crt
        - --etcd-keyfile=/etc/atoll/etcd/tls.key
        {{- end }}
        {{- if .Values.tlsSecret }}
        - --tls-cert-file=/etc/atoll/tls/tls.crt
        - --tls-private-key-file=/etc/atoll/tls/tls.key
        {{- end }}
        {{- if .Values.tokensSecret }}
        - --token-auth-file=/etc/atoll/tokens/tokens.csv
        {{- end }}
        {{- if .Values.authentication }}
        - --authentication-config=/etc/atoll/authentication/config.yaml
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        {{- with .Values.extraEnv }}
        env: {{ toJson . }}
        {{- end }}
        ports:
        - {name: https, containerPort: 6443}
        startupProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
          periodSeconds: 2
          failureThreshold: 150
        livenessProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
          timeoutSeconds: 10
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
          periodSeconds: 3
          timeoutSeconds: 5
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: data, mountPath: /var/lib/atoll}
        - {name: tmp, mountPath: /tmp}
        {{- if $pki }}
        - {name: pki, mountPath: /var/lib/atoll/pki, readOnly: true}
        {{- end }}
        {{- range $volume, $secret := $secrets }}
        {{- if $secret }}
        - {name: {{ $volume }}, mountPath: /etc/atoll/{{ $volume }}, readOnly: true}
        {{- end }}
        {{- end }}
        {{- if .Values.authentication }}
        - {name: authentication, mountPath: /etc/atoll/authentication, readOnly: true}
        {{- end }}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
      volumes:
      - {name: tmp, emptyDir: {}}
      {{- if .Values.etcd.servers }}
      - {name: data, emptyDir: {}}
      {{- end }}
      {{- range $volume, $secret := merge (dict "pki" $pki) $secrets }}
      {{- if $secret }}
      - {name: {{ $volume }}, secret: {secretName: {{ quote $secret }}, defaultMode: 288}}
      {{- end }}
      {{- end }}
      {{- if .Values.authentication }}
      - {name: authentication, configMap: {name: {{ $name }}}}
      {{- end }}
      {{- range .Values.extraVolumes }}
      - {{ toJson . }}
      {{- end }}
  {{- if not .Values.etcd.servers }}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: {{ quote .Values.volume.size }}}}
      {{- with .Values.volume.storageClass }}
      storageClassName: {{ quote . }}
      {{- end }}
  {{- end }}
