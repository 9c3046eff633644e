package tenancy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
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
	mirror(workspace, cluster)
	t.reportDefaultBindings(pass, workspace, cluster)
	switch cluster.Status.Phase {
	case corev1alpha1.PhaseReady:
		setCondition(workspace, tenancyv1alpha1.WorkspaceInitialized, metav1.ConditionTrue, "Initialized", "")
	case corev1alpha1.PhaseInitializing:
		setCondition(workspace, tenancyv1alpha1.WorkspaceInitialized, metav1.ConditionFalse, "InitializerExists", "waiting for the initializers "+strings.Join(cluster.Status.Initializers, ", "))
	}
	return nil
}

func mirror(workspace *tenancyv1alpha1.Workspace, cluster *corev1alpha1.LogicalCluster) {
	if cluster.Status.Phase != "" {
		workspace.Status.Phase = cluster.Status.Phase
		workspace.Status.Initializers, workspace.Status.Terminators = cluster.Status.Initializers, cluster.Status.Terminators
	}
}

func setCondition(workspace *tenancyv1alpha1.Workspace, kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&workspace.Status.Conditions, metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: workspace.Generation})
}

func (t *Tenancy) createCluster(pass *reconcile.Pass, parent, path string, workspace *tenancyv1alpha1.Workspace) error {
	cluster := newLogicalCluster(workspace.Spec.Cluster, path, *workspace.Spec.Type)
	cluster.Spec.Owner = &corev1alpha1.LogicalClusterOwner{
		APIVersion: tenancyv1alpha1.GroupVersion.String(),
		Resource:   tenancyv1alpha1.Workspaces.Resource,
		Name:       workspace.Name,
		Cluster:    parent,
		UID:        workspace.UID,
	}
	cluster.Spec.CreatedBy = &corev1alpha1.Creator{}
	if err := json.Unmarshal([]byte(workspace.Annotations[tenancyv1alpha1.OwnerAnnotation]), cluster.Spec.CreatedBy); err != nil {
		return fmt.Errorf("reading the creator of workspace %s: %w", path, err)
	}
	if err := t.addControllers(pass, cluster, *workspace.Spec.Type); err != nil {
		setCondition(workspace, tenancyv1alpha1.WorkspaceInitialized, metav1.ConditionFalse, "WorkspaceTypesInvalid", err.Error())
		return reconcile.Stall(err)
	}
	return t.begin(pass, workspace.Spec.Cluster, cluster, workspace.Spec.Admins)
}

// addControllers gives a new LogicalCluster the initializers and terminators of its type.
func (t *Tenancy) addControllers(pass *reconcile.Pass, cluster *corev1alpha1.LogicalCluster, reference types.Reference) error {
	own, found := t.types.Find(pass, corev1alpha1.Root, reference)
	if !found {
		return fmt.Errorf("workspace type %s does not exist", reference)
	}
	lineage, err := t.types.Lineage(pass, own)
	for _, kind := range lineage {
		// In kcp, the initializer of root:universal makes what a workspace here starts with.
		if kind.Spec.Initializer && kind.String() != inRoot(universalType).String() {
			cluster.Spec.Initializers = append(cluster.Spec.Initializers, kind.Controller())
		}
		if kind.Spec.Terminator {
			cluster.Spec.Terminators = append(cluster.Spec.Terminators, kind.Controller())
		}
	}
	if slices.ContainsFunc(lineage, hasDefaultBindings) {
		cluster.Spec.Initializers = append(cluster.Spec.Initializers, tenancyv1alpha1.APIBindingsInitializer)
	}
	return err
}

// finalizeWorkspace deletes the LogicalCluster, and reports what that waits for until it is gone.
func (t *Tenancy) finalizeWorkspace(pass *reconcile.Pass, _ string, workspace *tenancyv1alpha1.Workspace) error {
	cluster, exists := t.directory.Describe(pass, workspace.Spec.Cluster)
	if !exists {
		return pass.Doubt()
	}
	if cluster.DeletionTimestamp == nil {
		if err := t.directory.LogicalClusters.Delete(pass, workspace.Spec.Cluster, cluster); err != nil {
			return err
		}
	}
	switch cluster.Status.Phase {
	case corev1alpha1.PhaseTerminating:
		mirror(workspace, cluster)
		setCondition(workspace, tenancyv1alpha1.WorkspaceContentDeleted, metav1.ConditionFalse, "SomeResourcesRemain", "waiting for the terminators "+strings.Join(cluster.Status.Terminators, ", "))
	case corev1alpha1.PhaseDeleting:
		mirror(workspace, cluster)
		outside, _ := t.teardown.Get(pass, workspace.Spec.Cluster)
		setCondition(workspace, tenancyv1alpha1.WorkspaceContentDeleted, metav1.ConditionFalse, "SomeResourcesRemain", "waiting for "+cmp.Or(outside, "the workspaces below it"))
	}
	return reconcile.Stall(errors.New("the workspace is not gone yet"))
}
