apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shelves.store.example.com}
spec:
  group: store.example.com
  scope: Namespaced
  names: {kind: Shelf, plural: shelves}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
