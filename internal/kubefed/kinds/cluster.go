package kinds

// The kinds that register a cluster.
var (
	KubeFedClusters   = in(Core, "KubeFedCluster")
	FederatedClusters = in(LegacyCore, "FederatedCluster")
	RegistryClusters  = in(Registry, "Cluster")
)

// Their Go types.
type (
	// KubeFedCluster is a member of the last release.
	KubeFedCluster = Object[KubeFedClusterSpec, MemberStatus]
	// FederatedCluster is a legacy member.
	FederatedCluster = Object[FederatedClusterSpec, MemberStatus]
	// RegistryCluster holds the address of a FederatedCluster.
	RegistryCluster = Object[RegistryClusterSpec, map[string]any]
)

// KubeFedClusterSpec is a member's address and token.
type KubeFedClusterSpec struct {
	APIEndpoint            string    `json:"apiEndpoint" required:"true"`
	CABundle               []byte    `json:"caBundle,omitempty"`
	SecretRef              Reference `json:"secretRef" required:"true"`
	ProxyURL               string    `json:"proxyURL,omitempty"`
	DisabledTLSValidations []string  `json:"disabledTLSValidations,omitempty"`
}

// FederatedClusterSpec names a member's address and token.
type FederatedClusterSpec struct {
	ClusterRef Reference `json:"clusterRef,omitzero"`
	SecretRef  Reference `json:"secretRef,omitzero"`
}

// MemberStatus has Zones in the last release, and Zone in the legacy one.
type MemberStatus struct {
	Conditions        []Condition `json:"conditions,omitempty"`
	KubernetesVersion string      `json:"kubernetesVersion,omitempty"`
	Region            string      `json:"region,omitempty"`
	Zones             []string    `json:"zones,omitempty"`
	Zone              string      `json:"zone,omitempty"`
}

// RegistryClusterSpec holds a cluster's addresses.
type RegistryClusterSpec struct {
	KubernetesAPIEndpoints APIEndpoints   `json:"kubernetesApiEndpoints,omitzero"`
	AuthInfo               map[string]any `json:"authInfo,omitempty"`
}

// APIEndpoints are a cluster's addresses, for clients in different networks.
type APIEndpoints struct {
	ServerEndpoints []ServerEndpoint `json:"serverEndpoints,omitempty"`
	CABundle        []byte           `json:"caBundle,omitempty"`
}

// ServerEndpoint is the address for the clients in one network.
type ServerEndpoint struct {
	ClientCIDR    string `json:"clientCIDR,omitempty"`
	ServerAddress string `json:"serverAddress,omitempty"`
}
