package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The namespaces in which KubeFed keeps its own objects.
const (
	SystemNamespace       = "kube-federation-system"
	LegacySystemNamespace = "federation-system"
	RegistryNamespace     = "kube-multicluster-public"
)

// KubeFed's API groups.
var (
	Core       = schema.GroupVersion{Group: "core.kubefed.io", Version: "v1beta1"}
	Types      = schema.GroupVersion{Group: "types.kubefed.io", Version: "v1beta1"}
	Scheduling = schema.GroupVersion{Group: "scheduling.kubefed.io", Version: "v1alpha1"}
	DNS        = schema.GroupVersion{Group: "multiclusterdns.kubefed.io", Version: "v1alpha1"}

	LegacyCore       = schema.GroupVersion{Group: "core.federation.k8s.io", Version: "v1alpha1"}
	LegacyScheduling = schema.GroupVersion{Group: "scheduling.federation.k8s.io", Version: "v1alpha1"}
	LegacyDNS        = schema.GroupVersion{Group: "multiclusterdns.federation.k8s.io", Version: "v1alpha1"}
	Registry         = schema.GroupVersion{Group: "clusterregistry.k8s.io", Version: "v1alpha1"}
)

// Resource is a kind, and where it is served.
type Resource struct {
	schema.GroupVersionKind

	Plural     string
	Namespaced bool
}

// in returns a namespaced kind of a group.
func in(version schema.GroupVersion, kind string) Resource {
	return Resource{GroupVersionKind: version.WithKind(kind), Plural: Plural(kind), Namespaced: true}
}

// GroupResource returns the resource's name in the API.
func (r Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}
}

// GroupVersionResource returns the kind's address in the API.
func (r Resource) GroupVersionResource() schema.GroupVersionResource {
	return r.GroupVersion().WithResource(r.Plural)
}

// Exists is false for the zero value, which stands for a kind that a type does without.
func (r Resource) Exists() bool { return r.Kind != "" }

// Plural returns the plural that KubeFed gives a kind. It knows no other ending: a policy's is "policys".
func Plural(kind string) string {
	lower := strings.ToLower(kind)
	if slices.ContainsFunc([]string{"s", "x", "z", "o", "ch", "sh"}, func(end string) bool { return strings.HasSuffix(lower, end) }) {
		return lower + "es"
	}
	return lower + "s"
}

// IsKubeFedGroup reports whether an API group is KubeFed's, in any of its releases.
func IsKubeFedGroup(group string) bool {
	return group == Registry.Group ||
		slices.ContainsFunc([]string{".kubefed.io", ".kubefed.k8s.io", ".federation.k8s.io"}, func(end string) bool { return strings.HasSuffix(group, end) })
}
