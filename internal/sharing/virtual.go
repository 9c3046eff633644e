package sharing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/registry"
)

// serviceName is followed in a URL by the ID of an export's workspace, and its name.
const serviceName = "apiexport"

// Services returns the providers' virtual workspace.
func (s *Sharing) Services() map[string]virtual.Service {
	return map[string]virtual.Service{serviceName: {
		Home: func(export string) string {
			path, _, _ := strings.Cut(export, "/")
			id, _ := s.directory.Resolve(s.runtime.View(context.Background()), path)
			return id
		},
		Enter: s.enter,
	}}
}

// call is one request to an export's virtual workspace.
type call struct {
	*request.RequestInfo

	view   *reconcile.Pass
	from   offer
	export *apis.APIExport
	// consumer is a workspace's ID, or the wildcard.
	consumer string
}

func (c call) resource() schema.GroupResource {
	return schema.GroupResource{Group: c.APIGroup, Resource: c.Resource}
}

func (c call) lists() bool { return c.Verb == "list" || c.Verb == "watch" }

func (c call) refuse(format string, args ...any) error {
	return apierrors.NewForbidden(c.resource(), c.Name, fmt.Errorf(format+": access denied", args...))
}

// provider is the user that a provider acts as among its consumers, whoever runs its controller.
func (c call) provider() user.Info {
	return &user.DefaultInfo{Name: "system:kcp:apiexport:" + c.from.Workspace + ":" + c.from.Name}
}

func (s *Sharing) enter(ctx context.Context, argument, consumer string, info *request.RequestInfo) (context.Context, error) {
	_, name, _ := strings.Cut(argument, "/")
	home, view := store.WorkspaceFrom(ctx), s.runtime.View(ctx)
	if err := s.checkContentRight(ctx, name, info); err != nil {
		return nil, err
	}
	export, exists := s.exports.Get(view, store.Key{Workspace: home, Name: name})
	if !exists {
		// It is no 404, which a controller would take to be about a consumer's object.
		return nil, apierrors.NewForbidden(apis.APIExports.GroupResource(), name, errors.New("it does not exist"))
	}
	if consumer != virtual.Wildcard {
		consumer, _ = s.directory.Resolve(view, consumer)
	}
	c := call{RequestInfo: info, view: view, from: offerOf(home, export), export: export, consumer: consumer}
	if !info.IsResourceRequest {
		discovery := rbacv1.PolicyRule{Verbs: []string{"get"}, NonResourceURLs: []string{"/api", "/api/*", "/apis", "/apis/*", "/openapi/*"}}
		return virtual.WithScope(authz.Visit(ctx, store.View(c.from.view("")), c.provider(), []rbacv1.PolicyRule{discovery}), s.describe(view, export)), nil
	}
	return s.enterResource(ctx, c)
}

// checkContentRight wants the request's own verb on the export's content. Any verb that reads will do for discovery.
func (s *Sharing) checkContentRight(ctx context.Context, export string, info *request.RequestInfo) error {
	verbs := []string{info.Verb}
	if !info.IsResourceRequest {
		verbs = []string{"get", "list", "watch"}
	}
	if slices.ContainsFunc(verbs, func(verb string) bool {
		return s.authorizer.AllowedIn(ctx, store.WorkspaceFrom(ctx), authz.OnExport(verb, export, "content"))
	}) {
		return nil
	}
	return apierrors.NewForbidden(apis.APIExports.GroupResource(), export, fmt.Errorf("you lack the verb %q on apiexports/content in its workspace: access denied", verbs[0]))
}

func (s *Sharing) enterResource(ctx context.Context, c call) (context.Context, error) {
	resource, has := s.show(c.view, c.export, c.resource())
	switch {
	case !has:
		return nil, c.refuse("export %s neither serves nor claims this resource, or no export serves what it claims", c.export.Name)
	case !slices.Contains([]string{"", "status", "scale"}, c.Subresource):
		return nil, c.refuse("the subresource %s is not open to providers", c.Subresource)
	case c.consumer == virtual.Wildcard && !c.lists():
		return nil, c.refuse("all workspaces can only be listed and watched; name one by its ID")
	}
	if err := s.checkClaim(ctx, c, resource); err != nil {
		return nil, err
	}
	if c.Verb == "watch" {
		ctx = s.keepWatch(ctx, c)
	}
	workspace, verbs := store.View(c.from.view(c.Verb)), []string{c.Verb}
	if c.consumer != virtual.Wildcard {
		g, err := s.grantFor(c, resource)
		if err != nil {
			return nil, err
		}
		if s.mayCreate(ctx, c, resource) {
			verbs = append(verbs, "create")
		}
		if workspace = c.consumer; c.lists() {
			workspace = store.ViewOf(c.from.view(c.Verb), c.consumer)
		} else {
			ctx = context.WithValue(registry.WithVisit(ctx, registry.Visit{Resource: resource.stored, Labels: g.selector}), labelsKey{}, g.matchLabels)
		}
	}
	return virtual.WithScope(authz.VisitOnBehalf(ctx, workspace, c.provider(), rulesFor(c, verbs)), s.serving(c.from, c.consumer)), nil
}

// mayCreate reports whether a call that can make an object as it updates it, such as an apply, may do that.
func (s *Sharing) mayCreate(ctx context.Context, c call, resource shown) bool {
	if c.Verb != "patch" && c.Verb != "update" {
		return false
	}
	creation := *c.RequestInfo
	creation.Verb, c.RequestInfo = "create", &creation
	_, refusal := s.grantFor(c, resource)
	return refusal == nil && s.checkClaim(ctx, c, resource) == nil && s.checkContentRight(ctx, c.export.Name, &creation) == nil
}

// readsBinding reports whether a call only reads bindings, which a provider may do with its own without a claim.
func (c call) readsBinding() bool {
	return c.resource() == apis.APIBindings.GroupResource() && (c.lists() || c.Verb == "get")
}

// checkClaim makes the checks that do not depend on a consumer.
func (s *Sharing) checkClaim(ctx context.Context, c call, resource shown) error {
	if resource.claim == nil || c.readsBinding() {
		return nil
	}
	if !resource.claim.Allows(c.Verb) {
		return c.refuse("export %s claims only the verbs %s", c.export.Name, strings.Join(resource.claim.Verbs, ", "))
	}
	caller, _ := request.UserFrom(ctx)
	action := authorizer.AttributesRecord{
		User: caller, ResourceRequest: true, Verb: c.Verb, APIGroup: c.APIGroup, APIVersion: c.APIVersion,
		Resource: c.Resource, Subresource: c.Subresource, Namespace: c.Namespace, Name: c.Name,
	}
	for _, o := range resource.owners {
		if refusal := s.authorizer.MaximalRefusal(ctx, o.export, o.workspace, action); refusal != "" {
			return apierrors.NewForbidden(c.resource(), c.Name, errors.New(refusal))
		}
	}
	return nil
}

// grantFor returns what a call's consumer has given for it. A workspace that does not exist has given nothing.
func (s *Sharing) grantFor(c call, resource shown) (grant, error) {
	if resource.custom != nil {
		if bound, served := s.catalog.Defined(c.view, c.consumer, c.resource()); !served || bound.Identity != resource.stored.Identity {
			return grant{}, c.refuse("that workspace has not bound this resource")
		}
	}
	everything, ownBinding := grant{selector: labels.Everything()}, false
	for _, binding := range s.bindings.List(c.view, c.consumer, "") {
		if taken, found := takenBy(binding); !found || taken != c.from {
			continue
		}
		if _, bound := apis.FindResource(binding.Status.BoundResources, c.resource()); bound && resource.claim == nil {
			return everything, nil
		}
		ownBinding = ownBinding || c.readsBinding() && (c.lists() || c.Name == binding.Name)
		for _, g := range grantsOf(binding) {
			if resource.claim != nil && g.ClaimedResource == resource.claim.ClaimedResource && g.Allows(c.Verb) && !ownBinding {
				return g, nil
			}
		}
	}
	if ownBinding {
		return everything, nil
	}
	return grant{}, c.refuse("that workspace has not given export %s the verb %s on this resource", c.export.Name, c.Verb)
}

// rulesFor allows a call that has passed all checks, and what upstream asks again on the way.
func rulesFor(c call, verbs []string) []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{{Verbs: verbs, APIGroups: []string{c.APIGroup}, Resources: []string{c.Resource, c.Resource + "/status", c.Resource + "/scale"}}}
	if c.APIGroup == rbacv1.GroupName {
		// A provider has no roles of its own there, so without these it could write none.
		rules = append(rules, rbacv1.PolicyRule{Verbs: []string{"escalate", "bind"}, APIGroups: []string{rbacv1.GroupName}, Resources: []string{"roles", "clusterroles"}})
	}
	return rules
}
