package tenancy

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
)

// stage is what initializers and terminators have in common: a time at which a workspace waits for the
// controllers of its type, and a virtual workspace through which they reach it.
type stage struct {
	// name is the virtual workspace's type, and verb the right on a WorkspaceType that opens it.
	name, verb string
	// list is where a LogicalCluster's status names the controllers that have yet to finish.
	list func(*corev1alpha1.LogicalClusterStatus) *[]string
	// deleted tells whether the stage is for workspaces that are deleted, or for those that are not.
	deleted     bool
	permissions func(tenancyv1alpha1.WorkspaceTypeSpec) []rbacv1.PolicyRule
}

func stages() []stage {
	return []stage{{
		name: "initializing", verb: "initialize",
		list:        func(s *corev1alpha1.LogicalClusterStatus) *[]string { return &s.Initializers },
		permissions: func(s tenancyv1alpha1.WorkspaceTypeSpec) []rbacv1.PolicyRule { return s.InitializerPermissions },
	}, {
		name: "terminating", verb: "terminate", deleted: true,
		list:        func(s *corev1alpha1.LogicalClusterStatus) *[]string { return &s.Terminators },
		permissions: func(s tenancyv1alpha1.WorkspaceTypeSpec) []rbacv1.PolicyRule { return s.TerminatorPermissions },
	}}
}

func (s stage) service() string { return s.name + "workspaces" }

// view names the LogicalClusters that wait for a controller.
func (s stage) view(controller string) string { return s.name + ":" + controller }

// waitsFor returns the controllers that a workspace waits for in this stage now.
func (s stage) waitsFor(cluster *corev1alpha1.LogicalCluster) []string {
	if s.deleted != (cluster.DeletionTimestamp != nil) {
		return nil
	}
	return *s.list(&cluster.Status)
}

func waitingViews(object *store.Object) []store.Window {
	cluster, err := store.Decode[*corev1alpha1.LogicalCluster](object)
	if err != nil {
		// Its controller reports that.
		return nil
	}
	var views []store.Window
	for _, s := range stages() {
		for _, controller := range s.waitsFor(cluster) {
			views = append(views, store.Window{View: s.view(controller), Resource: object.Resource})
		}
	}
	return views
}

// reconcileType publishes the addresses of a type's virtual workspaces.
func (t *Tenancy) reconcileType(_ *reconcile.Pass, workspace string, kind *tenancyv1alpha1.WorkspaceType) error {
	controller := types.Type{WorkspaceType: kind, Workspace: workspace}.Controller()
	kind.Status.VirtualWorkspaces = nil
	for _, s := range stages() {
		kind.Status.VirtualWorkspaces = append(kind.Status.VirtualWorkspaces, tenancyv1alpha1.VirtualWorkspace{Type: s.name, URL: t.hubURL + "/services/" + s.service() + "/" + controller})
	}
	meta.SetStatusCondition(&kind.Status.Conditions, metav1.Condition{
		Type: tenancyv1alpha1.VirtualWorkspaceURLsReady, Status: metav1.ConditionTrue, Reason: "Published", ObservedGeneration: kind.Generation,
	})
	return nil
}

// Services returns the virtual workspaces of initializers and terminators.
func (t *Tenancy) Services() map[string]virtual.Service {
	services := map[string]virtual.Service{}
	for _, s := range stages() {
		services[s.service()] = virtual.Service{
			Home: func(controller string) string {
				if home := tenancyv1alpha1.ParseTypeReference(controller).Path; t.runtime.Store().HasWorkspace(home) {
					return home
				}
				return ""
			},
			Enter: func(ctx context.Context, controller, workspace string, info *request.RequestInfo) (context.Context, error) {
				return t.enter(ctx, finisher{s, controller}, workspace, info)
			},
		}
	}
	return services
}

// finisher is one initializer or terminator. In a request's context, it may remove itself from a LogicalCluster.
type finisher struct {
	stage
	controller string
}

type finisherKey struct{}

func (t *Tenancy) enter(ctx context.Context, f finisher, workspace string, info *request.RequestInfo) (context.Context, error) {
	home, name := store.WorkspaceFrom(ctx), tenancyv1alpha1.ParseTypeReference(f.controller).Name
	if !t.authorizer.AllowedIn(ctx, home, onType(f.verb, name)) {
		return nil, apierrors.NewForbidden(tenancyv1alpha1.WorkspaceTypes.GroupResource(), name, fmt.Errorf("you may not %s workspaces of this type: access denied", f.verb))
	}
	self := &user.DefaultInfo{Name: "system:kcp:" + f.name + ":" + f.controller}
	if workspace == virtual.Wildcard {
		return authz.Visit(ctx, store.View(f.view(f.controller)), self, clusterRules("list", "watch")), nil
	}
	view := t.runtime.View(ctx)
	cluster, exists := t.directory.Describe(view, workspace)
	if !exists || !slices.Contains(f.waitsFor(cluster), f.controller) {
		return nil, apierrors.NewForbidden(corev1alpha1.LogicalClusters.GroupResource(), workspace, fmt.Errorf("no such workspace is waiting for %s: access denied", f.controller))
	}
	if !info.IsResourceRequest || info.APIGroup == corev1alpha1.GroupVersion.Group {
		return authz.Visit(context.WithValue(ctx, finisherKey{}, f), workspace, self, clusterRules("get", "list", "watch", "update", "patch")), nil
	}
	kind, exists := t.types.Table.Get(view, store.Key{Workspace: home, Name: name})
	if !exists {
		return authz.Visit(ctx, workspace, self, nil), nil
	}
	if rules := f.permissions(kind.Spec); len(rules) > 0 || cluster.Spec.CreatedBy == nil {
		return authz.Visit(ctx, workspace, self, rules), nil
	}
	return authz.Visit(ctx, workspace, asCreator(cluster.Spec.CreatedBy), nil), nil
}

// clusterRules allow discovery, and some verbs on LogicalClusters. Admission limits what a write may change.
func clusterRules(verbs ...string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		{Verbs: []string{"get"}, NonResourceURLs: []string{"/api", "/api/*", "/apis", "/apis/*", "/openapi/*"}},
		{Verbs: verbs, APIGroups: []string{corev1alpha1.GroupVersion.Group}, Resources: []string{"logicalclusters", "logicalclusters/status"}},
	}
}

// asCreator returns a workspace's creator, with no more than their rights inside it.
func asCreator(creator *corev1alpha1.Creator) user.Info {
	groups := slices.DeleteFunc(slices.Clone(creator.Groups), func(group string) bool { return group == user.SystemPrivilegedGroup })
	return &user.DefaultInfo{Name: creator.Username, UID: creator.UID, Groups: groups}
}
