// Package catalog tells which kinds a workspace serves. It does not import the server, so features
// can read it cheaply.
package catalog

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Kind is a kind whose objects are stored, in the version that they are stored in.
type Kind struct {
	schema.GroupVersionKind
	// Resource is where the objects are. Its name is the kind's plural.
	Resource   store.Resource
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
	builtIn []Kind
}

// New returns a catalog of the kinds that are built into every workspace.
func New(builtIn []Kind) *Catalog { return &Catalog{builtIn: builtIn} }

// Kinds returns the kinds of a workspace. The caller must not change the slice.
func (c *Catalog) Kinds(_ *reconcile.Pass, _ string) []Kind { return c.builtIn }

// KindAt returns the kind that a workspace stores in a resource, and whether it serves one there.
func (c *Catalog) KindAt(pass *reconcile.Pass, workspace string, resource store.Resource) (Kind, bool) {
	for _, kind := range c.Kinds(pass, workspace) {
		if kind.Resource == resource {
			return kind, true
		}
	}
	return Kind{}, false
}
