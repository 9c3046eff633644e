// Package catalog tells which kinds a workspace serves: the built-in ones, those that it defines, those that it
// binds, those that features provide, and those of other servers. It does not import the server, so features can read it cheaply.
package catalog

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Kind is a kind whose objects are stored, in the version that they are stored in. If a definition does
// not serve that version, it is one that it serves.
type Kind struct {
	schema.GroupVersionKind
	// Resource is where the objects are. Its name is the kind's plural.
	Resource store.Resource
	// Versions are all in which it is served.
	Versions   []string
	Singular   string
	ShortNames []string
	Namespaced bool
	// Resident is set if its objects mean something only in their workspace.
	Resident bool
}

// GroupVersionResource returns the kind's address in the API.
func (k Kind) GroupVersionResource() schema.GroupVersionResource {
	return k.GroupVersion().WithResource(k.Resource.Name)
}

// Catalog lists the stored kinds of each workspace. A kind that is served under two names, like Event,
// is listed under the one that it is stored as.
type Catalog struct {
	runtime     *reconcile.Runtime
	builtIn     []Kind
	groups      sets.Set[string]
	definitions *reconcile.Stored[*apiextensionsv1.CustomResourceDefinition]
	bindings    *reconcile.Stored[*apisv1alpha2.APIBinding]
	exports     *reconcile.Stored[*apisv1alpha2.APIExport]
	// Retained has a definition for each schema that is exported or bound, at its RetainedKey.
	Retained  *reconcile.Stored[*apiextensionsv1.CustomResourceDefinition]
	remotes   func(*reconcile.Pass, string) []Remote
	providers []Provider
}

// New returns a catalog of the given kinds, which are built into every workspace, and of those that each defines.
// moreGroups are built-in groups that may have no stored kind.
func New(runtime *reconcile.Runtime, builtIn []Kind, moreGroups ...string) *Catalog {
	groups := sets.New(moreGroups...)
	for _, kind := range builtIn {
		groups.Insert(kind.Group)
	}
	return &Catalog{
		runtime:     runtime,
		builtIn:     slices.Clip(builtIn),
		groups:      groups,
		definitions: reconcile.NewStored[*apiextensionsv1.CustomResourceDefinition](runtime, Definitions),
		bindings:    reconcile.NewStored[*apisv1alpha2.APIBinding](runtime, apisv1alpha2.APIBindings),
		exports:     reconcile.NewStored[*apisv1alpha2.APIExport](runtime, apisv1alpha2.APIExports),
		Retained:    reconcile.NewStored[*apiextensionsv1.CustomResourceDefinition](runtime, retainedSchemas),
		remotes:     func(*reconcile.Pass, string) []Remote { return nil },
	}
}

// Kinds returns the kinds of a workspace, built-in ones first. The caller must not change the slice.
func (c *Catalog) Kinds(pass *reconcile.Pass, workspace string) []Kind {
	kinds := c.builtIn
	for _, defined := range c.AllDefined(pass, workspace) {
		if kind, served := defined.Kind(); served {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// KindAt returns the kind that a workspace stores in a resource, and whether it serves one there.
func (c *Catalog) KindAt(pass *reconcile.Pass, workspace string, resource store.Resource) (Kind, bool) {
	kind, served := c.KindServedAs(pass, workspace, resource.GroupResource())
	if !served || kind.Resource != resource {
		return Kind{}, false
	}
	return kind, true
}

// KindServedAs returns the kind that a workspace serves under a resource's name, and whether it has one.
func (c *Catalog) KindServedAs(pass *reconcile.Pass, workspace string, resource schema.GroupResource) (Kind, bool) {
	if c.IsBuiltInGroup(resource.Group) {
		return c.BuiltIn(resource)
	}
	if defined, ok := c.Defined(pass, workspace, resource); ok {
		return defined.Kind()
	}
	return Kind{}, false
}

// BuiltIn returns the kind that every workspace stores under a resource's name, and whether there is one.
func (c *Catalog) BuiltIn(resource schema.GroupResource) (Kind, bool) {
	return first(c.builtIn, func(k Kind) bool { return k.Resource.GroupResource() == resource })
}

// KindNamed returns a workspace's kind of this name, and whether it serves one.
func (c *Catalog) KindNamed(pass *reconcile.Pass, workspace string, name schema.GroupKind) (Kind, bool) {
	named := func(k Kind) bool { return k.GroupKind() == name }
	if c.IsBuiltInGroup(name.Group) {
		return first(c.builtIn, named)
	}
	return first(c.Kinds(pass, workspace), named)
}

// IsBuiltInGroup reports whether an API group has kinds in every workspace.
func (c *Catalog) IsBuiltInGroup(group string) bool { return c.groups.Has(group) }

// KindOf returns the kind of an established definition, and whether it serves any version.
func KindOf(definition *apiextensionsv1.CustomResourceDefinition, identity string) (Kind, bool) {
	names := definition.Status.AcceptedNames
	kind := Kind{
		GroupVersionKind: schema.GroupVersionKind{Group: definition.Spec.Group, Kind: names.Kind},
		Resource:         store.Resource{Group: definition.Spec.Group, Name: names.Plural, Identity: identity},
		Singular:         names.Singular,
		ShortNames:       names.ShortNames,
		Namespaced:       definition.Spec.Scope == apiextensionsv1.NamespaceScoped,
		Resident:         definition.Annotations[ResidentAnnotation] == "true",
	}
	for _, version := range definition.Spec.Versions {
		if !version.Served {
			continue
		}
		if kind.Versions = append(kind.Versions, version.Name); version.Storage || kind.Version == "" {
			kind.Version = version.Name
		}
	}
	return kind, kind.Version != ""
}

func first(kinds []Kind, match func(Kind) bool) (Kind, bool) {
	if i := slices.IndexFunc(kinds, match); i >= 0 {
		return kinds[i], true
	}
	return Kind{}, false
}
