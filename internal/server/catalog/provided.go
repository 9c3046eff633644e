package catalog

import (
	"iter"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

// Annotations of a definition, each with the value "true".
const (
	// ResidentAnnotation says that its objects mean something only in their workspace.
	// On any other object, it says so of that one.
	ResidentAnnotation = "atoll.dev/resident"
	// ComputedAnnotation says that a feature's route answers for its objects, which can only be read.
	ComputedAnnotation = "atoll.dev/computed"
	// SecondaryAnnotation puts its group after others in discovery, so that a name which two groups have means the other's.
	SecondaryAnnotation = "atoll.dev/secondary"
)

// Provider returns the definitions that a feature serves in a workspace without storing them. Each is established,
// and has a UID that changes with its content. A definition of the workspace's own, or a binding, takes the place
// of one. Its objects are stored as those of an own definition are, so they stay when that arrives.
type Provider func(pass *reconcile.Pass, workspace string) []*apiextensionsv1.CustomResourceDefinition

// AddProvider must be called before the controllers run.
func (c *Catalog) AddProvider(provider Provider) { c.providers = append(c.providers, provider) }

func (c *Catalog) provided(pass *reconcile.Pass, workspace string) iter.Seq[Defined] {
	return func(yield func(Defined) bool) {
		for _, provide := range c.providers {
			for _, definition := range provide(pass, workspace) {
				if !c.IsBuiltInGroup(definition.Spec.Group) && !yield(Defined{Definition: definition, Identity: DefinedIdentity}) {
					return
				}
			}
		}
	}
}
