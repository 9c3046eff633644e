apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: {{ quote .Values.image }}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: prepare
  annotations: {helm.sh/hook: pre-upgrade}
spec:
  template:
    spec:
      restartPolicy: Never
      # The chart does not hold this Secret.
      containers: [{name: prepare, image: "prepare:1", envFrom: [{secretRef: {name: login}}]}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: verify
  annotations: {helm.sh/hook: post-upgrade}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: verify, image: {{ quote .Values.verifier }}}]
