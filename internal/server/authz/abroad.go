package authz

import (
	"context"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"

	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/store"
)

// Abroad returns who a request's user is in other workspaces. A real user is the same everywhere. A
// service account, and whoever a workspace's own administrator impersonates, exist only in their
// workspace: elsewhere they have a name that says so, as in kcp, and none of their groups.
func Abroad(ctx context.Context) user.Info {
	u, _ := request.UserFrom(ctx)
	return abroad(ctx, u)
}

func abroad(ctx context.Context, u user.Info) user.Info {
	if g, visits := ctx.Value(grantKey{}).(grant); visits && g.visitor != nil && g.to == u.GetName() {
		return g.visitor
	}
	if !isLocal(ctx, u) {
		return u
	}
	workspace := store.WorkspaceFrom(ctx)
	name := "system:kcp:impersonated:" + workspace + ":" + u.GetName()
	if account, ok := strings.CutPrefix(u.GetName(), serviceaccount.ServiceAccountUsernamePrefix); ok {
		name = "system:kcp:serviceaccount:" + workspace + ":" + account
	}
	return &user.DefaultInfo{Name: name, Groups: []string{user.AllAuthenticated, "system:cluster:" + workspace}}
}

// IsLocal reports whether a request's user exists only in the request's workspace.
func IsLocal(ctx context.Context) bool {
	u, _ := request.UserFrom(ctx)
	return isLocal(ctx, u)
}

func isLocal(ctx context.Context, u user.Info) bool {
	return isVisit(ctx) || strings.HasPrefix(u.GetName(), serviceaccount.ServiceAccountUsernamePrefix) || authn.IsImpersonated(ctx, u) && !IsHubAdmin(authn.Caller(ctx))
}

// AllowedIn reports whether a request's user may do something in a workspace, which need not be the request's.
func (a *Authorizer) AllowedIn(ctx context.Context, workspace string, action authorizer.AttributesRecord) bool {
	if action.User, _ = request.UserFrom(ctx); workspace != store.WorkspaceFrom(ctx) {
		action.User = Abroad(ctx)
		// Nothing that the request may do where it is carries over.
		ctx = store.WithWorkspace(context.Background(), workspace)
	}
	// An error is a binding to a missing role, which grants nothing.
	decision, _, _ := a.Authorize(ctx, action)
	return decision == authorizer.DecisionAllow
}

type grantKey struct{}

type grant struct {
	to    string
	rules []rbacv1.PolicyRule
	// visitor is who the user is elsewhere, if anyone.
	visitor user.Info
}

// Visit returns the context of a request that acts in a workspace as u, who may do there what these rules
// allow besides what its RBAC does. u has no standing in any other workspace.
func Visit(ctx context.Context, workspace string, u user.Info, rules []rbacv1.PolicyRule) context.Context {
	return context.WithValue(request.WithUser(store.WithWorkspace(ctx, workspace), u), grantKey{}, grant{to: u.GetName(), rules: rules})
}

// VisitOnBehalf is Visit for a user who stands for the request's, and has that one's standing in other workspaces.
func VisitOnBehalf(ctx context.Context, workspace string, u user.Info, rules []rbacv1.PolicyRule) context.Context {
	return context.WithValue(Visit(ctx, workspace, u, rules), grantKey{}, grant{to: u.GetName(), rules: rules, visitor: Abroad(ctx)})
}

// IsOnBehalf reports whether a request's user stands for another.
func IsOnBehalf(ctx context.Context) bool {
	g, _ := ctx.Value(grantKey{}).(grant)
	return g.visitor != nil
}

func isGranted(ctx context.Context, action authorizer.Attributes) bool {
	g, ok := ctx.Value(grantKey{}).(grant)
	return ok && action.GetUser() != nil && action.GetUser().GetName() == g.to && rbac.RulesAllow(action, g.rules...)
}

func isVisit(ctx context.Context) bool { return ctx.Value(grantKey{}) != nil }
