image:
  repository: ghcr.io/atoll-dev/atoll
  # A release, such as v1.2.3. It defaults to the chart's appVersion, which "helm package --app-version" sets.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The hub's address for its users and agents, as https://HOST[:PORT]. The default is the Service's name in the cluster.
externalURL: ""

# The default is 1, or 3 with etcd.servers. More than one needs those.
replicas: null

# The volume of a hub without etcd.servers. It holds all data and keys, and outlasts "helm uninstall".
volume:
  size: 20Gi
  storageClass: ""

etcd:
  # The URLs of an etcd cluster that has no other client.
  servers: []
  # A Secret with ca.crt, tls.crt and tls.key for it.
  tlsSecret: ""

# A Secret with the files of a hub's pki/. With etcd.servers and without this, the chart makes one and keeps it.
# Set it wherever the chart is rendered without a cluster, as by "helm template" and Argo CD: each rendering would make new keys.
pkiSecret: ""

# A Secret with tls.crt and tls.key, to serve in place of the hub's own certificate.
tlsSecret: ""

# The content of a Kubernetes AuthenticationConfiguration, for OIDC, such as {jwt: [...]}.
authentication: {}

# A Secret whose tokens.csv is the hub's --token-auth-file.
tokensSecret: ""

# More flags of "atoll serve", and what they need.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# A load balancer must pass TLS through.
service:
  type: ClusterIP
  port: 6443
  annotations: {}

# The hub holds every object in memory.
resources:
  requests: {cpu: 250m, memory: 512Mi}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
