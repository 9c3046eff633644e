package authz

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// HeedProviders makes the maximal permission policies of the exports that a catalog knows apply to their consumers.
// It must be called before the first request.
func (a *Authorizer) HeedProviders(kinds *catalog.Catalog) { a.catalog = kinds }

// providerRefusal returns why the provider of a bound resource does not allow an action, or "".
func (a *Authorizer) providerRefusal(ctx context.Context, action authorizer.Attributes) string {
	if a.catalog == nil || !action.IsResourceRequest() {
		return ""
	}
	resource := schema.GroupResource{Group: action.GetAPIGroup(), Resource: action.GetResource()}
	export, home, governed := a.catalog.Provider(a.policy.runtime.View(ctx), store.WorkspaceFrom(ctx), resource)
	if !governed {
		return ""
	}
	return a.MaximalRefusal(ctx, export, home, action)
}

// MaximalRefusal returns why the maximal permission policy of an export in the workspace home does not allow an
// action by a user of the request's workspace, or "".
func (a *Authorizer) MaximalRefusal(ctx context.Context, export *apisv1alpha2.APIExport, home string, action authorizer.Attributes) string {
	u := action.GetUser()
	if export.Spec.MaximalPermissionPolicy == nil || IsHubAdmin(u) {
		return ""
	}
	if home != store.WorkspaceFrom(ctx) {
		u = abroad(ctx, u)
	}
	prefixed := &user.DefaultInfo{Name: apisv1alpha2.MaximalPolicyPrefix + u.GetName()}
	for _, group := range u.GetGroups() {
		prefixed.Groups = append(prefixed.Groups, apisv1alpha2.MaximalPolicyPrefix+group)
	}
	// An error is a binding to a missing role, which grants nothing.
	if decision, _, _ := a.rbac.Authorize(store.WithWorkspace(ctx, home), asUser{action, prefixed}); decision == authorizer.DecisionAllow {
		return ""
	}
	return fmt.Sprintf("the maximal permission policy of export %s does not allow it to %s: access denied", export.Name, prefixed.Name)
}

type asUser struct {
	authorizer.Attributes

	user user.Info
}

func (a asUser) GetUser() user.Info { return a.user }
