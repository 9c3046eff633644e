// Package tenancy makes and removes workspaces.
//
// A Workspace object in the parent is the wish; a LogicalCluster inside the child is the fact. Admission
// gives each Workspace an ID that no other ever has, so a new workspace of an old name starts empty. A
// LogicalCluster whose Workspace is gone is removed, whatever became of the finalizer.
package tenancy

import (
	"net/http"

	rbacv1 "k8s.io/api/rbac/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	directoryv1 "github.com/atoll-dev/atoll/api/directory/v1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/teardown"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
)

// Tenancy is the feature's controllers, admission check, routes and virtual workspaces.
type Tenancy struct {
	runtime    *reconcile.Runtime
	directory  *directory.Directory
	authorizer *authz.Authorizer
	types      *types.Types
	bindings   *reconcile.Stored[*rbacv1.ClusterRoleBinding]
	entrants   entrants
	defaults   defaultBindings
	teardown   *teardown.Table
	hubURL     string
}

// New registers the controllers of a hub that clients know by hubURL.
func New(runtime *reconcile.Runtime, workspaces *directory.Directory, authorizer *authz.Authorizer, unfinished *teardown.Table, hubURL string) *Tenancy {
	t := &Tenancy{
		runtime:    runtime,
		directory:  workspaces,
		authorizer: authorizer,
		types:      types.New(runtime, workspaces),
		bindings:   reconcile.NewStored[*rbacv1.ClusterRoleBinding](runtime, rbacv1.SchemeGroupVersion.WithResource("clusterrolebindings")),
		teardown:   unfinished,
		hubURL:     hubURL,
	}
	t.entrants = newEntrants(runtime, t.bindings)
	reconcile.Manage(workspaces.Workspaces, reconcile.Manager[*tenancyv1alpha1.Workspace]{
		Name:      "workspace",
		Reconcile: t.reconcileWorkspace,
		Finalizer: tenancyv1alpha1.WorkspaceFinalizer,
		Finalize:  t.finalizeWorkspace,
	})
	reconcile.Manage(workspaces.LogicalClusters, reconcile.Manager[*corev1alpha1.LogicalCluster]{
		Name:      "logical cluster",
		Reconcile: t.reconcileCluster,
		Finalizer: corev1alpha1.LogicalClusterFinalizer,
		Finalize:  t.finalizeCluster,
	})
	reconcile.Manage(t.types.Table, reconcile.Manager[*tenancyv1alpha1.WorkspaceType]{Name: "workspace type", Reconcile: t.reconcileType})
	t.addDefaultBindings()
	t.addKubeFedTypeOnce()
	runtime.Store().AddViews(workspaces.LogicalClusters.Resource(), waitingViews)
	return t
}

// Routes returns the feature's handlers, by pattern.
func (t *Tenancy) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET " + directoryv1.Path: http.HandlerFunc(t.serveEnterable),
		"GET /apis/" + tenancyv1alpha1.GroupVersion.String() + "/workspaces/" + homeName: http.HandlerFunc(t.serveHome),
	}
}

func (t *Tenancy) url(pathOrID string) string { return t.hubURL + "/clusters/" + pathOrID }

func (t *Tenancy) childPath(pass *reconcile.Pass, parent, name string) string {
	return t.directory.PathOf(pass, parent) + directory.Separator + name
}
