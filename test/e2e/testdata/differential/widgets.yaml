resource: widgets
versions: [example.com/v1, example.com/v1, example.com/v1, example.com/v1beta1]
subresources: [status, scale]
selectors: [spec.color=red, spec.color!=red, spec.replicas=1, spec.limit=5]
object: {kind: Widget, spec: {color: red}}
edits:
- spec: {color: blue}
- spec: {replicas: 3}
- spec: {replicas: 8, limit: 10}
- spec: {serial: A1}
- spec: {serial: B2}
- spec: {size: 50%}
- spec: {note: null}
- spec: {tags: [new, sale]}
- spec: {ports: [{name: http}]}
- spec: {ports: [{name: https, number: 443}]}
- spec: {values: {any: {thing: [1, 2]}}}
- spec: {template: {apiVersion: v1, kind: Pod, metadata: {name: inner, unknown: true}}}
- spec: {pruned: true}
- status: {replicas: 2, selector: app=web}
- spec: {color: purple}
- spec: {color: null}
- spec: {replicas: 6}
- spec: {serial: lower}
- spec: {size: true}
- spec: {tags: [twice, twice]}
- spec: {template: {metadata: {name: kindless}}}
