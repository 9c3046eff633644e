package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const namespaceKind = "Namespace"

// Type is a kind that is federated, in either generation.
type Type struct {
	// Target is the kind of the copies.
	Target Resource
	// Template holds their content. For legacy namespaces, that is the plain Namespace.
	Template Resource
	// Placement exists in a legacy type, and Override may. OverridePath is the field that it replaces.
	Placement, Override Resource
	OverridePath        []string

	Disabled       bool
	CollectsStatus bool
	// ByGeneration has a PropagatedVersion hold generations.
	ByGeneration bool
}

// Legacy reports whether the type is of the 2018 generation.
func (t Type) Legacy() bool { return t.Placement.Exists() }

// OfNamespaces reports whether the type federates namespaces.
func (t Type) OfNamespaces() bool { return t.Target.Group == "" && t.Target.Kind == namespaceKind }

// Parts returns the kinds that the type adds to a workspace.
func (t Type) Parts() []Resource {
	return slices.DeleteFunc([]Resource{t.Template, t.Placement, t.Override}, func(r Resource) bool { return !r.Exists() || r == t.Target })
}

// Has reports whether a resource is one of the Parts.
func (t Type) Has(resource schema.GroupResource) bool {
	return resource == t.Placement.GroupResource() || resource == t.Override.GroupResource() || resource == t.Template.GroupResource() && t.Template != t.Target
}

// Federating returns the type that federates a kind in a group version, as in the last release.
func Federating(target Resource, version schema.GroupVersion) Type {
	t := Type{Target: target, Template: in(version, "Federated"+target.Kind)}
	t.Template.Plural, t.Template.Namespaced = "federated"+target.Plural, target.Namespaced || t.OfNamespaces()
	return t
}

// LegacyFederating is Federating for the 2018 generation. Without a path, the type has no overrides.
func LegacyFederating(target Resource, version schema.GroupVersion, overridePath ...string) Type {
	t := Federating(target, version)
	part := func(suffix string) Resource {
		r := in(version, t.Template.Kind+suffix)
		r.Namespaced = t.Template.Namespaced
		return r
	}
	if t.Placement = part("Placement"); len(overridePath) > 0 {
		t.Override, t.OverridePath = part("Override"), overridePath
	}
	if t.OfNamespaces() {
		t.Template = target
	}
	return t
}

// The types of namespaces, which the others depend on.
var (
	Namespaces       = Federating(clusterScoped(builtIn("", namespaceKind)), Types)
	LegacyNamespaces = LegacyFederating(Namespaces.Target, LegacyCore)
)

// Defaults returns the types that need no type config, those of the last release first.
func Defaults() []Type {
	current, legacy := []Type{Namespaces}, []Type{LegacyNamespaces}
	for _, d := range []struct {
		target       Resource
		overridePath []string
	}{
		{clusterScoped(builtIn("rbac.authorization.k8s.io", "ClusterRole")), nil},
		{builtIn("", "ConfigMap"), []string{"data"}},
		{builtIn("apps", "Deployment"), []string{"spec", "replicas"}},
		{builtIn("networking.k8s.io", "Ingress"), nil},
		{builtIn("batch", "Job"), []string{"spec", "parallelism"}},
		{builtIn("apps", "ReplicaSet"), []string{"spec", "replicas"}},
		{builtIn("", "Secret"), []string{"data"}},
		{builtIn("", "Service"), nil},
		{builtIn("", "ServiceAccount"), nil},
	} {
		old := LegacyFederating(d.target, LegacyCore, d.overridePath...)
		old.ByGeneration = slices.Contains([]string{"apps", "batch", "networking.k8s.io"}, d.target.Group)
		current, legacy = append(current, Federating(d.target, Types)), append(legacy, old)
	}
	return append(current, legacy...)
}

func builtIn(group, kind string) Resource {
	return in(schema.GroupVersion{Group: group, Version: "v1"}, kind)
}

func clusterScoped(r Resource) Resource {
	r.Namespaced = false
	return r
}
