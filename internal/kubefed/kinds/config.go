package kinds

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds that configure a control plane.
var (
	TypeConfigs       = in(Core, "FederatedTypeConfig")
	LegacyTypeConfigs = in(LegacyCore, "FederatedTypeConfig")
	Configs           = in(Core, "KubeFedConfig")
)

// The values of KubeFed's switches and scopes.
const (
	Enabled  = "Enabled"
	Disabled = "Disabled"

	NamespacedScope = "Namespaced"
	ClusterScope    = "Cluster"
)

// Their Go types.
type (
	// TypeConfig federates a kind in the last release.
	TypeConfig = Object[TypeConfigSpec, TypeConfigStatus]
	// LegacyTypeConfig federates a kind with three others.
	LegacyTypeConfig = Object[LegacyTypeConfigSpec, TypeConfigStatus]
	// Config is a KubeFedConfig.
	Config = Object[ConfigSpec, map[string]any]
)

// TypeConfigSpec names the kind of the copies, and the one that federates it.
type TypeConfigSpec struct {
	TargetType       APIResource  `json:"targetType" required:"true"`
	FederatedType    APIResource  `json:"federatedType" required:"true"`
	StatusType       *APIResource `json:"statusType,omitempty"`
	Propagation      string       `json:"propagation,omitempty" enum:"Enabled,Disabled"`
	StatusCollection string       `json:"statusCollection,omitempty" enum:"Enabled,Disabled"`
}

// LegacyTypeConfigSpec names the kind of the copies, and those that federate it.
type LegacyTypeConfigSpec struct {
	Target             APIResource  `json:"target" required:"true"`
	Template           APIResource  `json:"template" required:"true"`
	Placement          APIResource  `json:"placement" required:"true"`
	Override           *APIResource `json:"override,omitempty"`
	OverridePath       []string     `json:"overridePath,omitempty"`
	Namespaced         bool         `json:"namespaced"`
	PropagationEnabled bool         `json:"propagationEnabled"`
	ComparisonField    string       `json:"comparisonField,omitempty" enum:"ResourceVersion,Generation"`
}

// APIResource is a kind as a type config names it.
type APIResource struct {
	Group      string `json:"group,omitempty"`
	Version    string `json:"version,omitempty"`
	Kind       string `json:"kind" required:"true"`
	PluralName string `json:"pluralName,omitempty"`
	Scope      string `json:"scope,omitempty" enum:"Namespaced,Cluster"`
}

// TypeConfigStatus says whether a type config is in force.
type TypeConfigStatus struct {
	ObservedGeneration    int64       `json:"observedGeneration,omitempty"`
	PropagationController string      `json:"propagationController,omitempty"`
	StatusController      string      `json:"statusController,omitempty"`
	Conditions            []Condition `json:"conditions,omitempty"`
}

// ConfigSpec has the settings that mean something here, and accepts those that tuned KubeFed's own processes.
type ConfigSpec struct {
	Scope          string         `json:"scope,omitempty" enum:"Namespaced,Cluster"`
	FeatureGates   []FeatureGate  `json:"featureGates,omitempty"`
	SyncController SyncController `json:"syncController,omitzero"`

	ControllerDuration map[string]any `json:"controllerDuration,omitempty"`
	LeaderElect        map[string]any `json:"leaderElect,omitempty"`
	ClusterHealthCheck map[string]any `json:"clusterHealthCheck,omitempty"`
	StatusController   map[string]any `json:"statusController,omitempty"`
}

// FeatureGate turns a part of KubeFed on or off.
type FeatureGate struct {
	Name          string `json:"name" required:"true"`
	Configuration string `json:"configuration" required:"true" enum:"Enabled,Disabled"`
}

// SyncController says whether members' own objects are taken over.
type SyncController struct {
	AdoptResources          string `json:"adoptResources,omitempty" enum:"Enabled,Disabled"`
	MaxConcurrentReconciles int64  `json:"maxConcurrentReconciles,omitempty"`
}

// Sets reports whether a feature gate has been given a configuration.
func (s ConfigSpec) Sets(gate, configuration string) bool {
	return slices.Contains(s.FeatureGates, FeatureGate{gate, configuration})
}

// Type returns what the type config of a name federates.
func (s TypeConfigSpec) Type(name string) Type {
	target := s.TargetType.target(name, s.TargetType.Scope != ClusterScope)
	namespaced := s.FederatedType.Scope == NamespacedScope || s.FederatedType.Scope == "" && (target.Namespaced || target.Kind == namespaceKind)
	return Type{
		Target: target, Template: s.FederatedType.resource(Types, namespaced),
		Disabled: s.Propagation == Disabled, CollectsStatus: s.StatusCollection == Enabled,
	}
}

// Type returns what the type config of a name federates.
func (s LegacyTypeConfigSpec) Type(name string) Type {
	t := Type{Target: s.Target.target(name, s.Namespaced), Disabled: !s.PropagationEnabled, ByGeneration: s.ComparisonField == "Generation"}
	if t.OfNamespaces() {
		t.Template, t.Placement = t.Target, s.Placement.resource(LegacyCore, true)
		return t
	}
	t.Template = s.Template.resource(LegacyCore, s.Namespaced)
	t.Placement = s.Placement.resource(t.Template.GroupVersion(), s.Namespaced)
	if s.Override != nil {
		t.Override, t.OverridePath = s.Override.resource(t.Template.GroupVersion(), s.Namespaced), s.OverridePath
	}
	return t
}

// target takes the plural and the group that are left out from the type config's name.
func (r APIResource) target(name string, namespaced bool) Resource {
	plural, group, _ := strings.Cut(name, ".")
	kind := schema.GroupVersionKind{Group: cmp.Or(r.Group, group), Version: r.Version, Kind: r.Kind}
	return Resource{GroupVersionKind: kind, Plural: cmp.Or(r.PluralName, plural), Namespaced: namespaced}
}

func (r APIResource) resource(fallback schema.GroupVersion, namespaced bool) Resource {
	kind := schema.GroupVersionKind{Group: cmp.Or(r.Group, fallback.Group), Version: cmp.Or(r.Version, fallback.Version), Kind: r.Kind}
	return Resource{GroupVersionKind: kind, Plural: cmp.Or(r.PluralName, Plural(r.Kind)), Namespaced: namespaced}
}

// TypeConfigOf returns the spec of the type config that federates a type of the last release.
func TypeConfigOf(t Type) TypeConfigSpec {
	scoped := func(r Resource) APIResource {
		named := apiResource(r)
		if named.Scope = ClusterScope; r.Namespaced {
			named.Scope = NamespacedScope
		}
		return named
	}
	return TypeConfigSpec{TargetType: scoped(t.Target), FederatedType: scoped(t.Template), Propagation: Enabled}
}

// LegacyTypeConfigOf is TypeConfigOf for a legacy type.
func LegacyTypeConfigOf(t Type) LegacyTypeConfigSpec {
	spec := LegacyTypeConfigSpec{
		Target: apiResource(t.Target), Template: apiResource(t.Template), Placement: apiResource(t.Placement),
		Namespaced: t.Target.Namespaced, PropagationEnabled: true, ComparisonField: "ResourceVersion",
	}
	if t.Override.Exists() {
		spec.Override, spec.OverridePath = new(apiResource(t.Override)), t.OverridePath
	}
	return spec
}

func apiResource(r Resource) APIResource {
	return APIResource{Group: r.Group, Version: r.Version, Kind: r.Kind, PluralName: r.Plural}
}
