package authz

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// policy gives upstream's RBAC authorizer the roles and bindings of the context's workspace.
type policy struct {
	runtime             *reconcile.Runtime
	roles               *reconcile.Stored[*rbacv1.Role]
	roleBindings        *reconcile.Stored[*rbacv1.RoleBinding]
	clusterRoles        *reconcile.Stored[*rbacv1.ClusterRole]
	clusterRoleBindings *reconcile.Stored[*rbacv1.ClusterRoleBinding]
}

func newPolicy(runtime *reconcile.Runtime) *policy {
	resource := rbacv1.SchemeGroupVersion.WithResource
	return &policy{
		runtime:             runtime,
		roles:               reconcile.NewStored[*rbacv1.Role](runtime, resource("roles")),
		roleBindings:        reconcile.NewStored[*rbacv1.RoleBinding](runtime, resource("rolebindings")),
		clusterRoles:        reconcile.NewStored[*rbacv1.ClusterRole](runtime, resource("clusterroles")),
		clusterRoleBindings: reconcile.NewStored[*rbacv1.ClusterRoleBinding](runtime, resource("clusterrolebindings")),
	}
}

func (p *policy) GetRole(ctx context.Context, namespace, name string) (*rbacv1.Role, error) {
	if role, ok := p.roles.Get(p.runtime.View(ctx), store.Key{Workspace: store.WorkspaceFrom(ctx), Namespace: namespace, Name: name}); ok {
		return role, nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource("role"), name)
}

func (p *policy) GetClusterRole(ctx context.Context, name string) (*rbacv1.ClusterRole, error) {
	if role, ok := p.clusterRoles.Get(p.runtime.View(ctx), store.Key{Workspace: store.WorkspaceFrom(ctx), Name: name}); ok {
		return role, nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource("clusterrole"), name)
}

func (p *policy) ListRoleBindings(ctx context.Context, namespace string) ([]*rbacv1.RoleBinding, error) {
	return p.roleBindings.List(p.runtime.View(ctx), store.WorkspaceFrom(ctx), namespace), nil
}

func (p *policy) ListClusterRoleBindings(ctx context.Context) ([]*rbacv1.ClusterRoleBinding, error) {
	return p.clusterRoleBindings.List(p.runtime.View(ctx), store.WorkspaceFrom(ctx), ""), nil
}

// binds reports whether any binding in the workspace has a subject that matches.
func (p *policy) binds(ctx context.Context, match func(rbacv1.Subject) bool) bool {
	view, workspace := p.runtime.View(ctx), store.WorkspaceFrom(ctx)
	return slices.ContainsFunc(p.clusterRoleBindings.List(view, workspace, ""), func(b *rbacv1.ClusterRoleBinding) bool {
		return slices.ContainsFunc(b.Subjects, match)
	}) || slices.ContainsFunc(p.roleBindings.List(view, workspace, ""), func(b *rbacv1.RoleBinding) bool {
		return slices.ContainsFunc(b.Subjects, match)
	})
}
