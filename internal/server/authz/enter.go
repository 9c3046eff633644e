package authz

import (
	"context"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/store"
)

// MayEnter reports whether a user may use the context's workspace at all. Those who may are:
//   - every signed-in user, in the root;
//   - its own service accounts;
//   - users and groups that one of its bindings names, except for the "system:" ones. So a chart that
//     grants something to system:authenticated does not open the workspace to the whole hub;
//   - users with the verb "access" on the path "/", as in kcp.
func (a *Authorizer) MayEnter(ctx context.Context, u user.Info) bool {
	switch {
	case u == nil:
		return false
	case IsHubAdmin(u), strings.HasPrefix(u.GetName(), serviceaccount.ServiceAccountUsernamePrefix):
		return true
	case store.WorkspaceFrom(ctx) == corev1alpha1.Root && slices.Contains(u.GetGroups(), user.AllAuthenticated):
		return true
	case a.policy.binds(ctx, func(subject rbacv1.Subject) bool { return names(subject, u) }):
		return true
	}
	// An error is a binding to a missing role, which grants nothing.
	decision, _, _ := a.rbac.Authorize(ctx, authorizer.AttributesRecord{User: u, Verb: "access", Path: "/"})
	return decision == authorizer.DecisionAllow
}

// asksOfItself picks the requests by which an insider learns, with --as, what another user may do, even
// one who may not enter.
func asksOfItself(ctx context.Context, request authorizer.Attributes) bool {
	return authn.IsImpersonated(ctx, request.GetUser()) && !isVisit(ctx) &&
		(strings.HasPrefix(request.GetResource(), "selfsubject") || !request.IsResourceRequest() && strings.HasPrefix(request.GetPath(), "/api"))
}

func names(subject rbacv1.Subject, u user.Info) bool {
	if strings.HasPrefix(subject.Name, "system:") {
		return false
	}
	return subject.Kind == rbacv1.UserKind && subject.Name == u.GetName() ||
		subject.Kind == rbacv1.GroupKind && slices.Contains(u.GetGroups(), subject.Name)
}
