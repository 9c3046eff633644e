apiVersion: fleet.atoll.dev/v1alpha1
kind: Placement
metadata: {name: farm}
spec: {clusters: {}}
---
apiVersion: farm.example.com/v1
kind: Swarm
metadata: {name: bees}
spec: {size: {{ .Values.size }}}
