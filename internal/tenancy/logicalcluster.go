package tenancy

import (
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
)

// adminBinding makes a workspace's creator its administrator. It is made once, and is then theirs to change.
const adminBinding = "workspace-admin"

func newLogicalCluster(id, path string, kind types.Reference) *corev1alpha1.LogicalCluster {
	return &corev1alpha1.LogicalCluster{ObjectMeta: metav1.ObjectMeta{
		Name:        corev1alpha1.LogicalClusterName,
		Annotations: map[string]string{corev1alpha1.ClusterAnnotation: id, corev1alpha1.PathAnnotation: path, tenancyv1alpha1.TypeAnnotation: kind.String()},
		Finalizers:  []string{corev1alpha1.LogicalClusterFinalizer},
	}}
}

// reconcileCluster keeps a workspace's status, and deletes one that has lost its Workspace.
func (t *Tenancy) reconcileCluster(pass *reconcile.Pass, id string, cluster *corev1alpha1.LogicalCluster) error {
	var admins []tenancyv1alpha1.WorkspaceAdmin
	if owner := cluster.Spec.Owner; owner != nil {
		workspace, exists := t.directory.Workspaces.Get(pass, store.Key{Workspace: owner.Cluster, Name: owner.Name})
		if !exists || workspace.UID != owner.UID {
			return t.directory.LogicalClusters.Delete(pass, id, cluster)
		}
		admins = workspace.Spec.Admins
	}
	// An earlier release made a workspace in several steps, and may have stopped between them.
	if creator := cluster.Spec.CreatedBy; creator != nil && cluster.Status.Phase == "" {
		if _, err := t.bindings.Create(pass, id, adminsBinding(*creator, admins)); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	t.setStatus(id, cluster)
	return nil
}

func (t *Tenancy) setStatus(id string, cluster *corev1alpha1.LogicalCluster) {
	// This happens once. Afterwards the lists are their controllers' to change.
	if cluster.Status.Phase == "" {
		cluster.Status.Initializers, cluster.Status.Terminators = cluster.Spec.Initializers, cluster.Spec.Terminators
	}
	cluster.Status.Phase, cluster.Status.URL = corev1alpha1.PhaseReady, t.url(id)
	if len(cluster.Status.Initializers) > 0 {
		cluster.Status.Phase = corev1alpha1.PhaseInitializing
	}
}

func adminsBinding(creator corev1alpha1.Creator, others []tenancyv1alpha1.WorkspaceAdmin) *rbacv1.ClusterRoleBinding {
	binding := clusterBinding(adminBinding, "cluster-admin", rbacv1.UserKind, creator.Username)
	for _, admin := range others {
		binding.Subjects = append(binding.Subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: admin.Kind, Name: admin.Name})
	}
	return binding
}

func clusterBinding(name, role, subjectKind, subject string) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: subjectKind, Name: subject}},
	}
}

// finalizeCluster ends a workspace: its terminators finish, then its children and what it made outside the
// hub go, then all that it holds. That goes in one revision, this object too. So no controller sees a Placement
// gone while its Clusters remain, and no webhook or finalizer inside can hold it up.
func (t *Tenancy) finalizeCluster(pass *reconcile.Pass, id string, cluster *corev1alpha1.LogicalCluster) error {
	if len(cluster.Status.Terminators) > 0 {
		cluster.Status.Phase = corev1alpha1.PhaseTerminating
		return reconcile.Stall(errors.New("terminators remain"))
	}
	remaining, err := t.deleteChildren(pass, id)
	if err != nil {
		return err
	}
	if _, unfinished := t.teardown.Get(pass, id); remaining || unfinished {
		cluster.Status.Phase = corev1alpha1.PhaseDeleting
		return reconcile.Stall(errors.New("child workspaces remain, or something outside the hub"))
	}
	// The deletion may have yet to reach the writer of that table.
	if err := pass.Settle(id); err != nil {
		return err
	}
	if err := t.runtime.Store().Purge(pass, id); err != nil {
		return err
	}
	return reconcile.Stall(errors.New("there is no finalizer left to remove"))
}

// deleteChildren deletes a workspace's Workspaces, and reports whether any of theirs still exists.
func (t *Tenancy) deleteChildren(pass *reconcile.Pass, id string) (remaining bool, err error) {
	for _, child := range t.directory.Workspaces.List(pass, id, "") {
		if child.DeletionTimestamp == nil {
			if err := t.directory.Workspaces.Delete(pass, id, child); err != nil {
				return false, err
			}
		}
		_, exists := t.directory.Describe(pass, child.Spec.Cluster)
		remaining = remaining || exists
	}
	return remaining, pass.Doubt()
}
