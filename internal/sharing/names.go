package sharing

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// names is who holds which names in a workspace, as one run hands them out.
type names struct {
	own   []*apiextensionsv1.CustomResourceDefinition
	bound []catalog.Defined
}

func (s *Sharing) namesIn(pass *reconcile.Pass, workspace string) *names {
	return &names{own: s.catalog.OwnDefinitions(pass, workspace), bound: s.catalog.AllBound(pass, workspace)}
}

func (n *names) take(binding *apis.APIBinding, defined catalog.Defined) {
	defined.Binding = binding
	n.bound = append(n.bound, defined)
}

// leftBehind returns the same resource of the same identity if only a deleted binding has it. Another binding
// may then take it over, with its objects.
func (n *names) leftBehind(wanted apis.BoundResource) (left apis.BoundResource, found bool) {
	for _, held := range n.bound {
		if held.GroupResource() != wanted.GroupResource() || held.Identity != wanted.Schema.IdentityHash {
			continue
		}
		if held.Binding.DeletionTimestamp == nil {
			return apis.BoundResource{}, false
		}
		left, found = apis.FindResource(held.Binding.Status.BoundResources, wanted.GroupResource())
	}
	return left, found
}

// conflict says who else has one of the names that a binding wants, or returns "". A definition that is not
// established yet goes before a binding that does not have the resource yet.
func (n *names) conflict(binding *apis.APIBinding, wanted catalog.Defined, has bool) string {
	for _, own := range n.own {
		held := own.Spec.Names
		if has {
			held = own.Status.AcceptedNames
		}
		if name := shared(wanted.Definition, own.Spec.Group, held); name != "" {
			return fmt.Sprintf("%s cannot be bound: the name %q is taken by customresourcedefinition %s", wanted.GroupResource(), name, own.Name)
		}
	}
	for _, held := range n.bound {
		same := held.GroupResource() == wanted.GroupResource() && held.Identity == wanted.Identity
		if same && (held.Binding.UID == binding.UID || held.Binding.DeletionTimestamp != nil) {
			continue
		}
		if name := shared(wanted.Definition, held.Definition.Spec.Group, held.Definition.Spec.Names); name != "" {
			return fmt.Sprintf("%s cannot be bound: the name %q is taken by %s of apibinding %s", wanted.GroupResource(), name, held.GroupResource(), held.Binding.Name)
		}
	}
	return ""
}

// shared returns a name that a definition has in common with those of another in a group, or "".
func shared(definition *apiextensionsv1.CustomResourceDefinition, group string, other apiextensionsv1.CustomResourceDefinitionNames) string {
	if definition.Spec.Group != group {
		return ""
	}
	all := func(n apiextensionsv1.CustomResourceDefinitionNames) []string {
		return append([]string{n.Plural, n.Singular, n.Kind, n.ListKind}, n.ShortNames...)
	}
	for _, name := range all(definition.Spec.Names) {
		if slices.Contains(all(other), name) {
			return name
		}
	}
	return ""
}
