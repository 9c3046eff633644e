// Package definitions looks after each workspace's CustomResourceDefinitions: it accepts their names,
// establishes them, and deletes their objects before they go.
package definitions

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

type definition = apiextensionsv1.CustomResourceDefinition

// apiGroup is one workspace's definitions of one group, among which names must be unique.
type apiGroup struct{ workspace, name string }

// Definitions is the controllers and the admission check.
type Definitions struct {
	runtime *reconcile.Runtime
	catalog *catalog.Catalog
	table   *reconcile.Stored[*definition]
	byGroup *reconcile.Index[apiGroup, store.Key, *definition]
}

// New registers the controllers.
func New(runtime *reconcile.Runtime, kinds *catalog.Catalog) *Definitions {
	d := &Definitions{runtime: runtime, catalog: kinds, table: reconcile.NewStored[*definition](runtime, catalog.Definitions)}
	d.byGroup = reconcile.NewStoredIndex(d.table, func(key store.Key, crd *definition) []apiGroup { return []apiGroup{{key.Workspace, crd.Spec.Group}} })
	reconcile.Register(runtime, reconcile.Controller[apiGroup]{
		Name: "definition naming",
		Run:  d.reconcileGroup,
		Lane: func(group apiGroup) string { return group.workspace },
	}, d.byGroup)
	reconcile.Register(runtime, reconcile.Controller[store.Key]{Name: "definition clean-up", Run: d.cleanUp}, d.table.Where(awaitsCleanUp))
	return d
}

// Handles accepts creations.
func (d *Definitions) Handles(operation admission.Operation) bool {
	return operation == admission.Create
}

// Validate refuses a definition that would never be reached: one in a group that the hub serves itself, or of a
// resource that a binding has.
func (d *Definitions) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	crd, ok := a.GetObject().(*apiextensions.CustomResourceDefinition)
	if !ok {
		return nil
	}
	if d.catalog.IsBuiltInGroup(crd.Spec.Group) {
		return admission.NewForbidden(a, fmt.Errorf("the API group %s is built into every workspace", crd.Spec.Group))
	}
	if defined, _ := d.catalog.Defined(d.runtime.View(ctx), store.WorkspaceFrom(ctx), schema.ParseGroupResource(crd.Name)); defined.Binding != nil {
		return admission.NewForbidden(a, fmt.Errorf("this resource is bound by apibinding %s", defined.Binding.Name))
	}
	return nil
}
