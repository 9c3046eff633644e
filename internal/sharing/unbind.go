package sharing

import (
	"errors"
	"fmt"
	"slices"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// finalizeBinding deletes the objects of a deleted binding, and lets it go once their finalizers have let them.
// Objects that another binding takes over stay.
func (s *Sharing) finalizeBinding(pass *reconcile.Pass, key store.Key) error {
	binding, exists := s.bindings.Get(pass, key)
	if !exists || binding.DeletionTimestamp == nil || !slices.Contains(binding.Finalizers, apis.BindingFinalizer) {
		return nil
	}
	binding = binding.DeepCopy()
	var remains problem
	var failure error
	for _, resource := range binding.Status.BoundResources {
		adopted, heir := s.heirOf(pass, key.Workspace, resource)
		objects := pass.Objects(storedAs(resource), key.Workspace, "")
		switch {
		case adopted || len(objects) == 0:
		case heir != "":
			remains = remains.and("SomeResourcesRemain", fmt.Sprintf("apibinding %s may take over its %s", heir, resource.GroupResource()))
		default:
			err := s.catalog.DeleteAll(pass, key.Workspace, storedAs(resource), objects)
			failure = errors.Join(failure, err)
			remains = remains.and(whatRemains(resource, objects, err))
		}
	}
	if remains == (problem{}) {
		binding.Finalizers = slices.DeleteFunc(binding.Finalizers, func(f string) bool { return f == apis.BindingFinalizer })
		_, err := s.bindings.Update(pass, key.Workspace, binding)
		return err
	}
	setCondition(&binding.Status.Conditions, binding.Generation, apis.BindingResourceDeleteSuccess, remains)
	if _, err := s.bindings.UpdateStatus(pass, key.Workspace, binding); err != nil {
		return err
	}
	return reconcile.Quiet(failure)
}

// heirOf reports whether a lasting binding has a resource, and otherwise names one that may be about to take it:
// one whose export has the same identity, and offers it.
func (s *Sharing) heirOf(pass *reconcile.Pass, workspace string, resource apis.BoundResource) (adopted bool, heir string) {
	for _, other := range s.bindings.List(pass, workspace, "") {
		if other.DeletionTimestamp != nil {
			continue
		}
		if has, ok := apis.FindResource(other.Status.BoundResources, resource.GroupResource()); ok && storedAs(has) == storedAs(resource) {
			return true, ""
		}
		export, _ := s.findExport(pass, workspace, other.DeepCopy())
		if export == nil || export.Status.IdentityHash != resource.Schema.IdentityHash {
			continue
		}
		if _, offered := apis.FindResource(export.Status.ServedResources, resource.GroupResource()); offered {
			heir = other.Name
		}
	}
	return false, heir
}

func whatRemains(resource apis.BoundResource, objects []*store.Object, failure error) (reason, message string) {
	if failure != nil {
		return "ResourceDeletionFailed", failure.Error()
	}
	message = fmt.Sprintf("%d %s remain", len(objects), resource.GroupResource())
	for _, object := range objects {
		if held, err := object.Meta(); err == nil && len(held.GetFinalizers()) > 0 {
			return "SomeFinalizersRemain", fmt.Sprintf("%s; %s waits for the finalizer %s", message, object.Key.Local(), held.GetFinalizers()[0])
		}
	}
	return "SomeResourcesRemain", message
}
