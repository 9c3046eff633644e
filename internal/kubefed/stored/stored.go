// Package stored finds the workspaces that serve KubeFed's kinds, and the objects of those kinds in the store.
package stored

import (
	"slices"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// Initializer is that of the workspace type. A workspace of that type, or of one that extends it, has it in
// its spec for good.
const Initializer = corev1alpha1.Root + ":kubefed"

// At returns where the objects of a provided kind are.
func At(kind kinds.Resource) store.Resource {
	return store.Resource{Group: kind.Group, Name: kind.Plural, Identity: catalog.DefinedIdentity}
}

// Table returns the objects of a provided kind, as their Go type.
func Table[T store.Typed](r *reconcile.Runtime, kind kinds.Resource) *reconcile.Stored[T] {
	return reconcile.NewStoredAt[T](r, At(kind), kind.GroupVersionKind)
}

// Find is Get with nil for an object that does not exist.
func Find[T store.Typed](pass *reconcile.Pass, r *reconcile.Runtime, kind kinds.Resource, key store.Key) (object T) {
	if kind.Exists() {
		object, _ = Table[T](r, kind).Get(pass, key)
	}
	return object
}

// Workspaces tells those of the type kubefed. Any other may hold the same kinds under definitions of its own,
// and those objects mean nothing to the hub.
type Workspaces struct {
	Table *reconcile.Stored[*corev1alpha1.LogicalCluster]
}

// NewWorkspaces returns the workspaces of a runtime's store.
func NewWorkspaces(r *reconcile.Runtime) Workspaces {
	return Workspaces{reconcile.NewStored[*corev1alpha1.LogicalCluster](r, corev1alpha1.LogicalClusters)}
}

// Get returns a workspace's LogicalCluster, and whether the workspace is of the type.
func (w Workspaces) Get(pass *reconcile.Pass, workspace string) (*corev1alpha1.LogicalCluster, bool) {
	cluster, exists := w.Table.Get(pass, store.Key{Workspace: workspace, Name: corev1alpha1.LogicalClusterName})
	return cluster, exists && isKubeFed(cluster)
}

// Has reports whether a workspace is of the type.
func (w Workspaces) Has(pass *reconcile.Pass, workspace string) bool {
	_, has := w.Get(pass, workspace)
	return has
}

// Keys is the source of their LogicalClusters.
func (w Workspaces) Keys() reconcile.Source[store.Key] { return w.Table.Where(isKubeFed) }

func isKubeFed(cluster *corev1alpha1.LogicalCluster) bool {
	return slices.Contains(cluster.Spec.Initializers, Initializer)
}
