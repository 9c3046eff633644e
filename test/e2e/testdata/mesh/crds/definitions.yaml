apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: filters.mesh.example.com}
spec:
  group: mesh.example.com
  scope: Namespaced
  names: {kind: Filter, plural: filters}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: trustdomains.mesh.example.com}
spec:
  group: mesh.example.com
  scope: Cluster
  names: {kind: TrustDomain, plural: trustdomains}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
