package catalog

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// retainedSchemas holds one copy of each schema in use, for all consumers, so that they can still read their
// objects when the provider has deleted it. No API serves it.
var retainedSchemas = schema.GroupVersionResource{Group: "internal.atoll.dev", Version: "v1", Resource: "retainedschemas"}

// RetainedKey returns where the copy of the schema with this UID is.
func RetainedKey(uid string) store.Key { return store.Key{Workspace: corev1alpha1.Root, Name: uid} }

// Exported returns an exported resource apart from any binding, and whether its schema is retained.
func (c *Catalog) Exported(pass *reconcile.Pass, resource apisv1alpha2.BoundResource) (Defined, bool) {
	retained, ok := c.Retained.Get(pass, RetainedKey(resource.Schema.UID))
	return Defined{Definition: retained, Identity: resource.Schema.IdentityHash, Schema: resource.Schema.UID}, ok && !c.IsBuiltInGroup(resource.Group)
}

// AllBound returns the resources of a workspace's bindings. One that is being handed from a deleted binding
// to another is listed for both, the lasting one first.
func (c *Catalog) AllBound(pass *reconcile.Pass, workspace string) []Defined {
	var all []Defined
	for _, binding := range c.bindingsOf(pass, workspace) {
		for _, resource := range binding.Status.BoundResources {
			if defined, ok := c.bound(pass, binding, resource); ok {
				all = append(all, defined)
			}
		}
	}
	return all
}

// bindingsOf returns a workspace's bindings, the deleted ones last.
func (c *Catalog) bindingsOf(pass *reconcile.Pass, workspace string) []*apisv1alpha2.APIBinding {
	bindings := c.bindings.List(pass, workspace, "")
	deleted := slices.DeleteFunc(slices.Clone(bindings), func(b *apisv1alpha2.APIBinding) bool { return b.DeletionTimestamp == nil })
	return append(slices.DeleteFunc(bindings, func(b *apisv1alpha2.APIBinding) bool { return b.DeletionTimestamp != nil }), deleted...)
}

func (c *Catalog) bound(pass *reconcile.Pass, binding *apisv1alpha2.APIBinding, resource apisv1alpha2.BoundResource) (Defined, bool) {
	defined, ok := c.Exported(pass, resource)
	if !ok {
		return Defined{}, false
	}
	definition := *defined.Definition
	definition.UID, definition.DeletionTimestamp = binding.UID, binding.DeletionTimestamp
	// A copy never changes, so its revision tells it from the binding's other schemas.
	definition.Generation, _ = strconv.ParseInt(definition.ResourceVersion, 10, 64)
	defined.Definition, defined.Binding = &definition, binding
	return defined, true
}

// Provider returns the export whose policies govern a resource in a workspace, the ID of its workspace, and
// whether there is one. An export that is gone, or no longer has the resource, governs nothing.
func (c *Catalog) Provider(pass *reconcile.Pass, workspace string, resource schema.GroupResource) (*apisv1alpha2.APIExport, string, bool) {
	if c.IsBuiltInGroup(resource.Group) {
		return nil, "", false
	}
	defined, _ := c.Defined(pass, workspace, resource)
	if defined.Binding == nil {
		return nil, "", false
	}
	home := defined.Binding.Status.APIExportClusterName
	export, exists := c.exports.Get(pass, store.Key{Workspace: home, Name: defined.Binding.Spec.Reference.Export.Name})
	if !exists || export.Status.IdentityHash != defined.Identity {
		return nil, "", false
	}
	_, serves := apisv1alpha2.FindResource(export.Status.ServedResources, resource)
	return export, home, serves
}
