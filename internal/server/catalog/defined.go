package catalog

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// DefinedIdentity is the identity under which the objects of a workspace's own definitions are stored.
const DefinedIdentity = "crd"

// Definitions is the resource of CustomResourceDefinitions.
var Definitions = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// Defined is a custom resource as one workspace serves it.
type Defined struct {
	// Definition is established. For a bound resource it has the binding's UID and deletion time, since the
	// objects come and go with that.
	Definition *apiextensionsv1.CustomResourceDefinition
	// Identity is that under which the objects are stored.
	Identity string
	// Schema is the UID of the schema of an exported resource, and is empty otherwise.
	Schema string
	// Binding is set for a bound resource.
	Binding *apisv1alpha2.APIBinding
}

// Kind returns the resource's kind, and whether it serves any version.
func (d Defined) Kind() (Kind, bool) { return KindOf(d.Definition, d.Identity) }

// GroupResource returns the resource's name.
func (d Defined) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: d.Definition.Spec.Group, Resource: d.Definition.Spec.Names.Plural}
}

// Defined returns the custom resource that a workspace serves under a name, and whether it has one.
func (c *Catalog) Defined(pass *reconcile.Pass, workspace string, resource schema.GroupResource) (Defined, bool) {
	if own, ok := c.definitions.Get(pass, store.Key{Workspace: workspace, Name: resource.String()}); ok && isEstablished(own) {
		return Defined{Definition: own, Identity: DefinedIdentity}, true
	}
	for _, binding := range c.bindingsOf(pass, workspace) {
		if bound, ok := apisv1alpha2.FindResource(binding.Status.BoundResources, resource); ok {
			return c.bound(pass, binding, bound)
		}
	}
	for provided := range c.provided(pass, workspace) {
		if provided.GroupResource() == resource {
			return provided, true
		}
	}
	return Defined{}, false
}

// AllDefined returns a workspace's custom resources: its own, those that it binds, and then those that are provided.
func (c *Catalog) AllDefined(pass *reconcile.Pass, workspace string) []Defined {
	var all []Defined
	for _, own := range c.OwnDefinitions(pass, workspace) {
		if isEstablished(own) && !c.IsBuiltInGroup(own.Spec.Group) {
			all = append(all, Defined{Definition: own, Identity: DefinedIdentity})
		}
	}
	for _, next := range slices.AppendSeq(c.AllBound(pass, workspace), c.provided(pass, workspace)) {
		if !slices.ContainsFunc(all, func(d Defined) bool { return d.Definition.Name == next.Definition.Name }) {
			all = append(all, next)
		}
	}
	return all
}

// OwnDefinitions returns a workspace's CustomResourceDefinitions, established or not.
func (c *Catalog) OwnDefinitions(pass *reconcile.Pass, workspace string) []*apiextensionsv1.CustomResourceDefinition {
	return c.definitions.List(pass, workspace, "")
}

// Definitions returns the definitions of AllDefined.
func (c *Catalog) Definitions(pass *reconcile.Pass, workspace string) []*apiextensionsv1.CustomResourceDefinition {
	return DefinitionsOf(c.AllDefined(pass, workspace))
}

// Definition returns the definition of Defined.
func (c *Catalog) Definition(pass *reconcile.Pass, workspace string, resource schema.GroupResource) (*apiextensionsv1.CustomResourceDefinition, bool) {
	defined, ok := c.Defined(pass, workspace, resource)
	return defined.Definition, ok
}

// DefinitionsOf returns the definitions of some custom resources.
func DefinitionsOf(all []Defined) []*apiextensionsv1.CustomResourceDefinition {
	definitions := make([]*apiextensionsv1.CustomResourceDefinition, len(all))
	for i, defined := range all {
		definitions[i] = defined.Definition
	}
	return definitions
}

func isEstablished(definition *apiextensionsv1.CustomResourceDefinition) bool {
	return apihelpers.IsCRDConditionTrue(definition, apiextensionsv1.Established)
}

// Establish gives a definition that no controller looks after the status of one that is served.
func Establish(definition *apiextensionsv1.CustomResourceDefinition) {
	definition.Status.AcceptedNames = definition.Spec.Names
	definition.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
		{Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue},
		{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue},
	}
}
