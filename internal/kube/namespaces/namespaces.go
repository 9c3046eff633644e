// Package namespaces gives namespaces their life cycle: objects need one that is alive, and a deleted
// one is emptied before it goes. It reads what a namespace holds from the store, so it needs no
// discovery and sends no request for a resource that has nothing there. Only other servers must be asked.
package namespaces

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// Namespaces is the controller and the admission check.
type Namespaces struct {
	runtime   *reconcile.Runtime
	catalog   *catalog.Catalog
	table     *reconcile.Stored[*corev1.Namespace]
	remote    *reconcile.Table[store.Key, remoteRemains]
	permanent []string
}

// New registers the controller. The permanent namespaces cannot be deleted.
func New(runtime *reconcile.Runtime, kinds *catalog.Catalog, permanent []string) *Namespaces {
	n := &Namespaces{
		runtime:   runtime,
		catalog:   kinds,
		table:     reconcile.NewStored[*corev1.Namespace](runtime, corev1.SchemeGroupVersion.WithResource("namespaces")),
		remote:    reconcile.NewTable[store.Key, remoteRemains](runtime, nil),
		permanent: permanent,
	}
	reconcile.Register(runtime, reconcile.Controller[store.Key]{Name: "namespace deletion", Run: n.empty}, n.table.Where(isTerminating))
	reconcile.Register(runtime, reconcile.Controller[store.Key]{Name: "namespace deletion elsewhere", Run: n.emptyRemotes}, n.table.Where(isTerminating))
	return n
}

func isTerminating(namespace *corev1.Namespace) bool {
	return namespace.DeletionTimestamp != nil && slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes)
}

// empty deletes a terminating namespace's content, and lets the namespace go once nothing is left.
func (n *Namespaces) empty(pass *reconcile.Pass, key store.Key) error {
	namespace, exists := n.table.Get(pass, key)
	if !exists || !isTerminating(namespace) {
		return nil
	}
	namespace = namespace.DeepCopy()
	resources := pass.Resources(key.Workspace, key.Name)
	left := newRemains()
	// Pods go first, so that none outlives the policies and secrets that it runs under.
	if pods := (store.Resource{Name: "pods"}); slices.Contains(resources, pods) {
		resources = []store.Resource{pods}
	}
	for _, resource := range resources {
		left.failure = errors.Join(left.failure, n.deleteAll(pass, resource, key, &left))
	}
	if left.deleting && left.failure == nil {
		// What these deletions change brings another run.
		return nil
	}
	if !n.addRemote(pass, key, namespace.UID, &left) {
		return reconcile.Quiet(left.failure)
	}
	if len(resources)+len(left.objects)+len(left.undiscovered) == 0 && left.failure == nil {
		namespace.Spec.Finalizers = slices.DeleteFunc(namespace.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
		_, err := n.table.UpdateSubresource(pass, key.Workspace, namespace, "finalize")
		return err
	}
	left.report(&namespace.Status)
	if _, err := n.table.UpdateStatus(pass, key.Workspace, namespace); err != nil {
		return err
	}
	return reconcile.Quiet(left.failure)
}

// deleteAll deletes a resource's objects in a namespace, and counts those that are already on their way.
func (n *Namespaces) deleteAll(pass *reconcile.Pass, resource store.Resource, namespace store.Key, left *remains) error {
	kind, served := n.catalog.KindAt(pass, namespace.Workspace, resource)
	objects := pass.Objects(resource, namespace.Workspace, namespace.Name)
	if !served {
		return pass.Discard(objects)
	}
	untouched := false
	for _, object := range objects {
		meta, err := object.Meta()
		if err != nil {
			return err
		}
		untouched = untouched || meta.GetDeletionTimestamp() == nil
		left.add(resource, meta)
	}
	if !untouched {
		return nil
	}
	left.deleting = true
	everything := store.Key{Workspace: namespace.Workspace, Namespace: namespace.Name}
	if err := pass.Delete(kind.GroupVersionResource(), everything, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}); err != nil {
		return fmt.Errorf("deleting %s: %w", resource.GroupResource(), err)
	}
	return nil
}
