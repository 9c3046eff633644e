package namespaces

import (
	"context"
	"errors"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"

	"github.com/atoll-dev/atoll/internal/store"
)

// Handles accepts the operations that a namespace's life restricts.
func (n *Namespaces) Handles(operation admission.Operation) bool {
	return operation != admission.Connect
}

// Admit is Kubernetes' NamespaceLifecycle check. The store repeats it for creations when they are
// written, so that none slips past a deletion.
func (n *Namespaces) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	resource := a.GetResource().GroupResource()
	if resource == corev1.Resource("namespaces") {
		if a.GetOperation() == admission.Delete && slices.Contains(n.permanent, a.GetName()) {
			return apierrors.NewForbidden(resource, a.GetName(), errors.New("this namespace may not be deleted"))
		}
		return nil
	}
	// A review stores nothing, and its answer must not tell whether a namespace exists.
	if a.GetNamespace() == "" || a.GetOperation() == admission.Delete || resource.Group == authorizationv1.GroupName {
		return nil
	}
	namespace, exists := n.table.Get(n.runtime.View(ctx), store.Key{Workspace: store.WorkspaceFrom(ctx), Name: a.GetNamespace()})
	switch {
	case !exists:
		return apierrors.NewNotFound(corev1.Resource("namespaces"), a.GetNamespace())
	case a.GetOperation() == admission.Create && namespace.DeletionTimestamp != nil:
		return store.NamespaceTerminating(resource, store.Key{Namespace: a.GetNamespace(), Name: a.GetName()})
	}
	return nil
}
