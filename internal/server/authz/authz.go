// Package authz decides what a request may do in its workspace. In order:
//
//  1. The hub's administrators (group system:masters) may do anything.
//  2. Anyone may ask for what is public, such as health and version.
//  3. The user must be able to enter the workspace. One that does not exist gives the same refusal.
//  4. Nobody may impersonate their way to the hub's administrators.
//  5. The workspace's own RBAC decides. Nothing is inherited from its parents.
//  6. For a bound resource, its export's maximal permission policy must agree.
package authz

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// RoutePrefix starts the paths of features' own routes. Whoever may enter a workspace reaches them,
	// and each authorizes for itself.
	RoutePrefix = "/atoll/"
	// noAccess is all that an outsider learns.
	noAccess = "the workspace does not exist, or you may not enter it: access denied"
)

// Authorizer authorizes requests in the workspace that their context names.
type Authorizer struct {
	authorizer.AuthorizerFunc

	policy  *policy
	rbac    *rbac.RBACAuthorizer
	catalog *catalog.Catalog
}

// New returns an authorizer that reads each workspace's roles and bindings from the runtime's store.
func New(runtime *reconcile.Runtime) *Authorizer {
	p := newPolicy(runtime)
	a := &Authorizer{policy: p, rbac: rbac.New(p, p, p, p)}
	a.AuthorizerFunc = a.decide
	return a
}

// IsHubAdmin reports whether a user may do anything in every workspace.
func IsHubAdmin(u user.Info) bool {
	return u != nil && slices.Contains(u.GetGroups(), user.SystemPrivilegedGroup)
}

func (a *Authorizer) decide(ctx context.Context, request authorizer.Attributes) (authorizer.Decision, string, error) {
	switch {
	case IsHubAdmin(request.GetUser()):
		return authorizer.DecisionAllow, "", nil
	case !request.IsResourceRequest() && authn.IsPublic(ctx):
		return authorizer.DecisionAllow, "", nil
	case isGranted(ctx, request):
		return authorizer.DecisionAllow, "", nil
	case store.WorkspaceFrom(ctx) == "" || !a.MayEnter(ctx, request.GetUser()) && !asksOfItself(ctx, request):
		if isVisit(ctx) {
			return authorizer.DecisionDeny, "this virtual workspace does not allow it: access denied", nil
		}
		return authorizer.DecisionDeny, noAccess, nil
	case impersonatesHubAdmin(request):
		return authorizer.DecisionDeny, "only the hub's administrators may impersonate this group", nil
	case !request.IsResourceRequest() && strings.HasPrefix(request.GetPath(), RoutePrefix):
		return authorizer.DecisionAllow, "", nil
	}
	decision, reason, err := a.rbac.Authorize(ctx, request)
	if decision == authorizer.DecisionAllow {
		if refusal := a.providerRefusal(ctx, request); refusal != "" {
			return authorizer.DecisionDeny, refusal, nil
		}
	}
	return decision, reason, err
}

func impersonatesHubAdmin(request authorizer.Attributes) bool {
	return request.GetVerb() == "impersonate" && request.GetResource() == "groups" && request.GetName() == user.SystemPrivilegedGroup
}

// RulesFor lists what a user may do in a namespace, for "kubectl auth can-i --list".
func (a *Authorizer) RulesFor(ctx context.Context, u user.Info, namespace string) ([]authorizer.ResourceRuleInfo, []authorizer.NonResourceRuleInfo, bool, error) {
	return a.rbac.RulesFor(ctx, u, namespace)
}
