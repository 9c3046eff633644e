# Schemas for a definition, valid and not.
- {type: object}
- {type: object, x-kubernetes-preserve-unknown-fields: true}
- {type: object, properties: {a: {type: string, format: unheard-of}}}
- {type: object, properties: {a: {type: integer, default: 1}}, x-kubernetes-validations: [{rule: self.a > 0}]}
- {type: string}
- {type: object, properties: {a: {}}}
- {type: object, properties: {a: {type: array}}}
- {type: object, properties: {a: {type: integer, default: one}}}
- {type: object, properties: {a: {type: string, pattern: "("}}}
- {type: object, properties: {a: {$ref: "#/b"}}}
- {type: object, properties: {metadata: {type: object, properties: {labels: {type: object}}}}}
- {type: object, properties: {a: {type: string}}, additionalProperties: {type: string}}
- {type: object, anyOf: [{properties: {a: {type: string}}}]}
- {type: object, properties: {a: {type: array, items: {type: string}, x-kubernetes-list-type: map}}}
- {type: object, x-kubernetes-validations: [{rule: self.missing > 0}]}
- {type: object, x-kubernetes-validations: [{rule: "1 +"}]}
- type: object
  properties: {a: {type: array, items: {type: string}}}
  x-kubernetes-validations: [{rule: "self.a.all(x, self.a.all(y, x.contains(y)))"}]
