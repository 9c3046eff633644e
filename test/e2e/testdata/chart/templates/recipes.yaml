apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recipes.bakery.example.com
spec:
  group: bakery.example.com
  scope: Cluster
  names: {plural: recipes, kind: Recipe}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          flour: {type: string}
          {{- if .Values.seasonal }}
          season: {type: string, description: When it is baked.}
          {{- end }}
