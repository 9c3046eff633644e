package kinds

import (
	"fmt"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Definition is a CustomResourceDefinition. Those of this package have no status, and a UID that tells their content.
type Definition = apiextensionsv1.CustomResourceDefinition

// shape is what the definitions of several kinds may have in common.
type shape struct {
	name   string
	schema func() *props
	// condition is the one that kubectl's table shows, if any.
	condition string
}

func shapeOf[T any](name, condition, description string) shape {
	return shape{name, sync.OnceValue(func() *props { return schemaOf[T](description) }), condition}
}

// The conditions of KubeFed's kinds.
const (
	// Propagation is true while every copy matches.
	Propagation = "Propagation"
	// Matched is true of a legacy placement or override that has its template.
	Matched = "Matched"
	// Ready is true of a cluster that is reached, and of a type config, a preference or a record that is in force.
	Ready = "Ready"
)

// Superseded is the reason of a type config or a namespace's placement in whose stead another decides.
const Superseded = "Superseded"

var (
	federatedShape = shapeOf[Federated]("federated", Propagation, "An object's content, the clusters that get it, and how it differs on some.")
	templateShape  = shapeOf[Template]("template", Propagation, "An object's content. The placement of the same name says which clusters get it.")
	placementShape = shapeOf[LegacyPlacement]("placement", Matched, "The clusters that get the template of the same name.")
	overrideShape  = shapeOf[LegacyOverride]("override", Matched, "Other values of one field of the template of the same name, for some clusters.")
	endpointShape  = shapeOf[DNSEndpoint]("endpoint", "", "DNS records for external-dns to publish.")
)

// Definitions returns those of a type's Parts.
func (t Type) Definitions() []*Definition {
	var definitions []*Definition
	for _, part := range t.Parts() {
		s := federatedShape
		switch {
		case part == t.Placement:
			s = placementShape
		case part == t.Override:
			s = overrideShape
		case t.Legacy():
			s = templateShape
		}
		definitions = append(definitions, define(part, s))
	}
	return definitions
}

// DNSEndpointDefinition returns that of DNSEndpoints.
func DNSEndpointDefinition() *Definition { return define(DNSEndpoints, endpointShape) }

// FixedDefinitions returns those of the kinds that no type config adds or changes.
func FixedDefinitions() []*Definition {
	type serviceSpec struct {
		ServiceNames
		Lifetime
	}
	type ingressSpec struct {
		IngressNames
		Lifetime
	}
	preference := shapeOf[Preference]("preference", Ready, "Divides the replicas of the federated workload of the same name.")
	definitions := []*Definition{
		define(TypeConfigs, shapeOf[TypeConfig]("config", Ready, "Federates a kind.")),
		define(LegacyTypeConfigs, shapeOf[LegacyTypeConfig]("config", Ready, "Federates a kind, with a template, a placement and an override.")),
		define(Configs, shapeOf[Config]("config", "", "The settings of this workspace's federation.")),
		define(KubeFedClusters, shapeOf[KubeFedCluster]("cluster", Ready, "A member. Each is also a Cluster of the same name.")),
		define(FederatedClusters, shapeOf[FederatedCluster]("cluster", Ready, "A member whose address is in the cluster registry.")),
		define(RegistryClusters, shapeOf[RegistryCluster]("cluster", "", "The address of a FederatedCluster.")),
		define(PropagatedVersions, shapeOf[PropagatedVersion]("version", "", "The versions of a template's copies. It is computed when it is read.")),
		define(Preferences, preference), define(LegacyPreferences, preference),
	}
	for _, version := range []schema.GroupVersion{DNS, LegacyDNS} {
		definitions = append(definitions,
			define(DomainsOf(version), shapeOf[Domain]("domain", "", "A DNS zone that records refer to.")), define(DNSEndpointsOf(version), endpointShape))
	}
	for _, record := range ServiceRecords {
		definitions = append(definitions, define(record, shapeOf[Object[serviceSpec, RecordStatus]]("record", Ready, "Names for the Service of the same name on all clusters.")))
	}
	for _, record := range IngressRecords {
		definitions = append(definitions, define(record, shapeOf[Object[ingressSpec, RecordStatus]]("record", Ready, "Names for the Ingress of the same name on all clusters.")))
	}
	return definitions
}

// shortNames are those of the last release.
var shortNames = map[string][]string{
	"FederatedConfigMap": {"fcm"}, "FederatedDeployment": {"fdeploy"}, "FederatedIngress": {"fing"}, "FederatedNamespace": {"fns"},
	"FederatedReplicaSet": {"frs"}, "FederatedService": {"fsvc"}, "FederatedServiceAccount": {"fsa"},
	"FederatedTypeConfig": {"ftc"}, "KubeFedCluster": {"kfc"}, "ReplicaSchedulingPreference": {"rsp"},
}

func define(r Resource, s shape) *Definition {
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: r.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: s.schema()},
		AdditionalPrinterColumns: columns(s.condition),
	}
	if _, has := s.schema().Properties["status"]; has {
		version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	}
	definition := &Definition{
		ObjectMeta: metav1.ObjectMeta{Name: r.GroupResource().String(), UID: types.UID(fmt.Sprint(r.GroupVersionKind, r.Plural, r.Namespaced, s.name))},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: r.Group, Scope: apiextensionsv1.ClusterScoped, Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: r.Plural, Kind: r.Kind},
		},
	}
	if r.Namespaced {
		definition.Spec.Scope = apiextensionsv1.NamespaceScoped
	}
	if strings.HasSuffix(r.Group, ".kubefed.io") {
		definition.Spec.Names.ShortNames = shortNames[r.Kind]
	}
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&definition.Spec)
	return definition
}

func columns(condition string) []apiextensionsv1.CustomResourceColumnDefinition {
	if condition == "" {
		return nil
	}
	path := fmt.Sprintf(".status.conditions[?(@.type==%q)].", condition)
	return []apiextensionsv1.CustomResourceColumnDefinition{
		{Name: condition, Type: "string", JSONPath: path + "status"},
		{Name: "Reason", Type: "string", JSONPath: path + "reason"},
		{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
		{Name: "Message", Type: "string", JSONPath: path + "message", Priority: 1},
	}
}
