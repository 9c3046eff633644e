// Package tenancy makes and removes workspaces.
//
// A Workspace object in the parent is the wish; a LogicalCluster inside the child is the fact. Admission
// gives each Workspace an ID that no other ever has, so a new workspace of an old name starts empty. A
// LogicalCluster whose Workspace is gone is purged, whatever became of the finalizer.
package tenancy

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/directory"
)

// Tenancy is the feature's controllers and its admission check.
type Tenancy struct {
	runtime   *reconcile.Runtime
	directory *directory.Directory
	bindings  *reconcile.Stored[*rbacv1.ClusterRoleBinding]
	hubURL    string
}

// New registers the controllers of a hub that clients know by hubURL.
func New(runtime *reconcile.Runtime, workspaces *directory.Directory, hubURL string) *Tenancy {
	t := &Tenancy{
		runtime:   runtime,
		directory: workspaces,
		bindings:  reconcile.NewStored[*rbacv1.ClusterRoleBinding](runtime, rbacv1.SchemeGroupVersion.WithResource("clusterrolebindings")),
		hubURL:    hubURL,
	}
	reconcile.Manage(workspaces.Workspaces, reconcile.Manager[*tenancyv1alpha1.Workspace]{
		Name:      "workspace",
		Reconcile: t.reconcileWorkspace,
		Finalizer: tenancyv1alpha1.WorkspaceFinalizer,
		Finalize:  t.finalizeWorkspace,
	})
	reconcile.Manage(workspaces.LogicalClusters, reconcile.Manager[*corev1alpha1.LogicalCluster]{Name: "logical cluster", Reconcile: t.reconcileCluster})
	return t
}

// CreateRoot makes the root workspace, unless it exists.
func (t *Tenancy) CreateRoot(ctx context.Context) error {
	if t.runtime.Store().HasWorkspace(corev1alpha1.Root) {
		return nil
	}
	_, err := t.directory.LogicalClusters.Create(t.runtime.View(ctx), corev1alpha1.Root, newLogicalCluster(corev1alpha1.Root, corev1alpha1.Root))
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func newLogicalCluster(id, path string) *corev1alpha1.LogicalCluster {
	return &corev1alpha1.LogicalCluster{ObjectMeta: metav1.ObjectMeta{
		Name:        corev1alpha1.LogicalClusterName,
		Annotations: map[string]string{corev1alpha1.ClusterAnnotation: id, corev1alpha1.PathAnnotation: path},
	}}
}

func (t *Tenancy) url(pathOrID string) string { return t.hubURL + "/clusters/" + pathOrID }

func (t *Tenancy) childPath(pass *reconcile.Pass, parent, name string) string {
	return t.directory.PathOf(pass, parent) + directory.Separator + name
}
