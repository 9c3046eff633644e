package tenancy

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// reconcileWorkspace creates a Workspace's LogicalCluster, and reports how far that has come.
func (t *Tenancy) reconcileWorkspace(pass *reconcile.Pass, parent string, workspace *tenancyv1alpha1.Workspace) error {
	path := t.childPath(pass, parent, workspace.Name)
	if url := t.url(path); workspace.Spec.URL != url {
		// The name was generated after admission, or the hub has moved.
		moved := workspace.DeepCopy()
		moved.Spec.URL = url
		_, err := t.directory.Workspaces.Update(pass, parent, moved)
		return err
	}
	cluster, exists := t.directory.Describe(pass, workspace.Spec.Cluster)
	if !exists {
		return t.createCluster(pass, parent, path, workspace)
	}
	if cluster.Status.Phase == corev1alpha1.PhaseReady {
		workspace.Status.Phase = corev1alpha1.PhaseReady
		meta.SetStatusCondition(&workspace.Status.Conditions, metav1.Condition{
			Type: tenancyv1alpha1.WorkspaceInitialized, Status: metav1.ConditionTrue, Reason: "Initialized", ObservedGeneration: workspace.Generation,
		})
	}
	return nil
}

func (t *Tenancy) createCluster(pass *reconcile.Pass, parent, path string, workspace *tenancyv1alpha1.Workspace) error {
	cluster := newLogicalCluster(workspace.Spec.Cluster, path)
	cluster.Spec.Owner = &corev1alpha1.LogicalClusterOwner{
		APIVersion: tenancyv1alpha1.GroupVersion.String(),
		Resource:   tenancyv1alpha1.Workspaces.Resource,
		Name:       workspace.Name,
		Cluster:    parent,
		UID:        workspace.UID,
	}
	if err := json.Unmarshal([]byte(workspace.Annotations[tenancyv1alpha1.OwnerAnnotation]), &cluster.Spec.CreatedBy); err != nil {
		return fmt.Errorf("reading the creator of workspace %s: %w", path, err)
	}
	_, err := t.directory.LogicalClusters.Create(pass, workspace.Spec.Cluster, cluster)
	return err
}

func (t *Tenancy) finalizeWorkspace(pass *reconcile.Pass, _ string, workspace *tenancyv1alpha1.Workspace) error {
	workspace.Status.Phase = corev1alpha1.PhaseDeleting
	return t.purge(pass, workspace.Spec.Cluster)
}

// purge removes a workspace and those below it, deepest first, so that it can be interrupted anywhere.
// Each goes in one revision: no controller sees a Placement gone while its Clusters remain, which is
// why the copies stay.
func (t *Tenancy) purge(pass *reconcile.Pass, id string) error {
	if _, exists := t.directory.Describe(pass, id); !exists {
		return pass.Doubt()
	}
	for _, child := range t.directory.Workspaces.List(pass, id, "") {
		if err := t.purge(pass, child.Spec.Cluster); err != nil {
			return err
		}
	}
	if err := pass.Doubt(); err != nil {
		return err
	}
	return t.runtime.Store().Purge(pass, id)
}
