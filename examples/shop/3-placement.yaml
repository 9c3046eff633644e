# Everything in the namespace goes to every cluster that is joined to the workspace.
apiVersion: fleet.atoll.dev/v1alpha1
kind: Placement
metadata:
  name: shop
  namespace: shop
spec:
  clusters: {} # or names: [eu-1], or labelSelector: {matchLabels: {region: eu}}
