package tenancy

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// adminBinding makes a workspace's creator its administrator.
const adminBinding = "workspace-admin"

// reconcileCluster sets up a new workspace, and purges one that has lost its Workspace.
func (t *Tenancy) reconcileCluster(pass *reconcile.Pass, id string, cluster *corev1alpha1.LogicalCluster) error {
	if owner := cluster.Spec.Owner; owner != nil {
		workspace, exists := t.directory.Workspaces.Get(pass, store.Key{Workspace: owner.Cluster, Name: owner.Name})
		if !exists || workspace.UID != owner.UID {
			return t.purge(pass, id)
		}
	}
	// Once the workspace is ready, the binding is its administrators' to change.
	if cluster.Status.Phase == "" && cluster.Spec.CreatedBy != nil {
		if err := t.bindCreator(pass, id, cluster.Spec.CreatedBy.Username); err != nil {
			return err
		}
	}
	cluster.Status.Phase, cluster.Status.URL = corev1alpha1.PhaseReady, t.url(id)
	return nil
}

func (t *Tenancy) bindCreator(pass *reconcile.Pass, id, username string) error {
	if _, exists := t.bindings.Get(pass, store.Key{Workspace: id, Name: adminBinding}); exists {
		return nil
	}
	_, err := t.bindings.Create(pass, id, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: adminBinding},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: username}},
	})
	return err
}
