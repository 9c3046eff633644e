package definitions

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

func awaitsCleanUp(crd *definition) bool {
	return crd.DeletionTimestamp != nil && slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer)
}

// cleanUp deletes the objects of a deleted definition, and lets it go once their finalizers have let them.
func (d *Definitions) cleanUp(pass *reconcile.Pass, key store.Key) error {
	crd, exists := d.table.Get(pass, key)
	if !exists || !awaitsCleanUp(crd) {
		return nil
	}
	crd = crd.DeepCopy()
	resource := store.Resource{Group: crd.Spec.Group, Name: crd.Spec.Names.Plural, Identity: catalog.DefinedIdentity}
	objects := pass.Objects(resource, key.Workspace, "")
	if len(objects) == 0 {
		apihelpers.CRDRemoveFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer)
		_, err := d.table.Update(pass, key.Workspace, crd)
		return err
	}
	progress := condition{Type: apiextensionsv1.Terminating, Status: apiextensionsv1.ConditionTrue, Reason: "InstanceDeletionInProgress", Message: "waiting for its objects to go"}
	failure := d.catalog.DeleteAll(pass, key.Workspace, resource, objects)
	if failure != nil {
		progress.Reason, progress.Message = "InstanceDeletionFailed", failure.Error()
	}
	apihelpers.SetCRDCondition(crd, progress)
	if _, err := d.table.UpdateStatus(pass, key.Workspace, crd); err != nil {
		return err
	}
	return reconcile.Quiet(failure)
}
