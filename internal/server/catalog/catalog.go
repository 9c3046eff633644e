// Package catalog tells which kinds a workspace serves. It does not import the server, so features
// can read it cheaply.
package catalog

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// DefinedIdentity is the identity under which the objects of a workspace's own definitions are stored.
const DefinedIdentity = "crd"

// Definitions is the resource of CustomResourceDefinitions.
var Definitions = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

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
}

// GroupVersionResource returns the kind's address in the API.
func (k Kind) GroupVersionResource() schema.GroupVersionResource {
	return k.GroupVersion().WithResource(k.Resource.Name)
}

// Catalog lists the stored kinds of each workspace. A kind that is served under two names, like Event,
// is listed under the one that it is stored as.
type Catalog struct {
	builtIn     []Kind
	groups      sets.Set[string]
	definitions *reconcile.Stored[*apiextensionsv1.CustomResourceDefinition]
}

// New returns a catalog of the given kinds, which are built into every workspace, and of those that each defines.
// moreGroups are built-in groups that may have no stored kind.
func New(runtime *reconcile.Runtime, builtIn []Kind, moreGroups ...string) *Catalog {
	groups := sets.New(moreGroups...)
	for _, kind := range builtIn {
		groups.Insert(kind.Group)
	}
	return &Catalog{builtIn: slices.Clip(builtIn), groups: groups, definitions: reconcile.NewStored[*apiextensionsv1.CustomResourceDefinition](runtime, Definitions)}
}

// Kinds returns the kinds of a workspace, built-in ones first. The caller must not change the slice.
func (c *Catalog) Kinds(pass *reconcile.Pass, workspace string) []Kind {
	kinds := c.builtIn
	for _, definition := range c.Definitions(pass, workspace) {
		if kind, served := KindOf(definition, DefinedIdentity); served {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// KindAt returns the kind that a workspace stores in a resource, and whether it serves one there.
func (c *Catalog) KindAt(pass *reconcile.Pass, workspace string, resource store.Resource) (Kind, bool) {
	if resource.Identity != DefinedIdentity {
		return first(c.builtIn, func(k Kind) bool { return k.Resource == resource })
	}
	if definition, ok := c.Definition(pass, workspace, resource.GroupResource()); ok {
		return KindOf(definition, DefinedIdentity)
	}
	return Kind{}, false
}

// KindServedAs returns the kind that a workspace serves under a resource's name, and whether it has one.
func (c *Catalog) KindServedAs(pass *reconcile.Pass, workspace string, resource schema.GroupResource) (Kind, bool) {
	stored := store.ResourceOf(resource)
	if !c.IsBuiltInGroup(resource.Group) {
		stored.Identity = DefinedIdentity
	}
	return c.KindAt(pass, workspace, stored)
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

// Definitions returns a workspace's own definitions that are established.
func (c *Catalog) Definitions(pass *reconcile.Pass, workspace string) []*apiextensionsv1.CustomResourceDefinition {
	return slices.DeleteFunc(c.definitions.List(pass, workspace, ""), func(d *apiextensionsv1.CustomResourceDefinition) bool {
		return !apihelpers.IsCRDConditionTrue(d, apiextensionsv1.Established)
	})
}

// Definition returns a workspace's own definition of a resource, and whether it has an established one.
func (c *Catalog) Definition(pass *reconcile.Pass, workspace string, resource schema.GroupResource) (*apiextensionsv1.CustomResourceDefinition, bool) {
	definition, ok := c.definitions.Get(pass, store.Key{Workspace: workspace, Name: resource.String()})
	return definition, ok && apihelpers.IsCRDConditionTrue(definition, apiextensionsv1.Established)
}

// KindOf returns the kind of an established definition, and whether it serves any version.
func KindOf(definition *apiextensionsv1.CustomResourceDefinition, identity string) (Kind, bool) {
	names := definition.Status.AcceptedNames
	kind := Kind{
		GroupVersionKind: schema.GroupVersionKind{Group: definition.Spec.Group, Kind: names.Kind},
		Resource:         store.Resource{Group: definition.Spec.Group, Name: names.Plural, Identity: identity},
		Singular:         names.Singular,
		ShortNames:       names.ShortNames,
		Namespaced:       definition.Spec.Scope == apiextensionsv1.NamespaceScoped,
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
