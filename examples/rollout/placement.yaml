# Apply this after examples/shop. From then on each change goes to eu-1 first, then to the rest of Europe
# one cluster at a time, and last to every other cluster.
apiVersion: fleet.atoll.dev/v1alpha1
kind: Placement
metadata:
  name: shop
  namespace: shop
spec:
  clusters: {}
  rollout:
    settle: 1s
    stages:
    - name: canary
      clusters: {names: [eu-1]}
      soak: 2s
    - name: europe
      clusters: {labelSelector: {matchLabels: {region: eu}}}
      maxUnavailable: 1
