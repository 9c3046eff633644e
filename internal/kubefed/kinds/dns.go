package kinds

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// DNSEndpoints is external-dns's own kind, which every workspace serves.
var DNSEndpoints = DNSEndpointsOf(schema.GroupVersion{Group: "externaldns.k8s.io", Version: "v1alpha1"})

// The kinds that ask for names.
var (
	ServiceRecords = []Resource{in(DNS, "ServiceDNSRecord"), in(LegacyDNS, "ServiceDNSRecord"), in(LegacyDNS, "MultiClusterServiceDNSRecord")}
	IngressRecords = []Resource{in(DNS, "IngressDNSRecord"), in(LegacyDNS, "IngressDNSRecord"), in(LegacyDNS, "MultiClusterIngressDNSRecord")}
)

// DNSEndpointsOf returns the kind of that name in a group.
func DNSEndpointsOf(version schema.GroupVersion) Resource { return in(version, "DNSEndpoint") }

// DomainsOf returns the kind of that name in a group.
func DomainsOf(version schema.GroupVersion) Resource { return in(version, "Domain") }

// Their Go types.
type (
	// Record is a record of any kind. Its schema has only that kind's part of the spec.
	Record = Object[RecordSpec, RecordStatus]
	// DNSEndpoint holds the answers.
	DNSEndpoint = Object[DNSEndpointSpec, map[string]any]
)

// RecordSpec has the fields of every kind of record.
type RecordSpec struct {
	ServiceNames `json:",inline"`
	IngressNames `json:",inline"`
	Lifetime     `json:",inline"`
}

// ServiceNames gives a Service's domain by DomainRef or, as at first, by FederationName and DNSSuffix.
type ServiceNames struct {
	DomainRef                    string `json:"domainRef,omitempty"`
	FederationName               string `json:"federationName,omitempty"`
	DNSSuffix                    string `json:"dnsSuffix,omitempty"`
	DNSPrefix                    string `json:"dnsPrefix,omitempty"`
	ExternalName                 string `json:"externalName,omitempty"`
	AllowServiceWithoutEndpoints bool   `json:"allowServiceWithoutEndpoints,omitempty"`
}

// IngressNames are those of an Ingress.
type IngressNames struct {
	Hosts []string `json:"hosts,omitempty"`
}

// Lifetime is that of the answers, in seconds.
type Lifetime struct {
	RecordTTL int64 `json:"recordTTL,omitempty" minimum:"0"`
}

// RecordStatus shows what the answers were made from.
type RecordStatus struct {
	Domain     string       `json:"domain,omitempty"`
	DNS        []ClusterDNS `json:"dns,omitempty"`
	Conditions []Condition  `json:"conditions,omitempty"`
}

// ClusterDNS is where one cluster lies, and its addresses if it counts.
type ClusterDNS struct {
	Cluster      string                    `json:"cluster"`
	LoadBalancer corev1.LoadBalancerStatus `json:"loadBalancer"`
	Region       string                    `json:"region,omitempty"`
	Zones        []string                  `json:"zones,omitempty"`
	Zone         string                    `json:"zone,omitempty"`
}

// DNSEndpointSpec lists answers.
type DNSEndpointSpec struct {
	Endpoints []Endpoint `json:"endpoints,omitempty"`
}

// Endpoint is the answer for one name and type.
type Endpoint struct {
	DNSName          string            `json:"dnsName,omitempty"`
	RecordType       string            `json:"recordType,omitempty"`
	Targets          []string          `json:"targets,omitempty"`
	RecordTTL        int64             `json:"recordTTL,omitempty"`
	Labels           map[string]string `json:"labels,omitempty"`
	SetIdentifier    string            `json:"setIdentifier,omitempty"`
	ProviderSpecific []Property        `json:"providerSpecific,omitempty"`
}

// Property is a setting for one DNS provider.
type Property struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
}

// Domain is a DNS zone that records refer to. It has no spec.
type Domain struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Domain     string `json:"domain" required:"true"`
	NameServer string `json:"nameServer,omitempty"`
}

// DeepCopyObject returns a copy that shares nothing with the object.
func (d *Domain) DeepCopyObject() runtime.Object { return clone(d) }
