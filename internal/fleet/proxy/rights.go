package proxy

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/authz"
)

// innerRequest returns the request that is meant for the member. It refuses a path that the hub and the
// member might read differently.
func innerRequest(r *http.Request, cluster string) (*http.Request, error) {
	rest, ok := strings.CutPrefix(r.URL.Path, fleetv1.ProxyPath(cluster))
	if rest == "" {
		rest = "/"
	}
	clean := path.Clean(rest)
	switch {
	case !ok || !path.IsAbs(rest):
		return nil, apierrors.NewBadRequest("a member's API lies under " + fleetv1.ProxyPath(cluster))
	case rest != clean && rest != strings.TrimSuffix(clean, "/")+"/":
		return nil, apierrors.NewBadRequest(fmt.Sprintf(`the path %q has an empty, "." or ".." segment`, rest))
	case strings.HasPrefix(rest, authz.RoutePrefix):
		// No role decides on these, and a member that is a workspace would answer them in full.
		return nil, apierrors.NewBadRequest("the proxy does not pass paths under " + authz.RoutePrefix)
	}
	inner := r.WithContext(r.Context())
	inner.URL = &url.URL{Path: rest, RawQuery: r.URL.RawQuery}
	return inner, nil
}

func (p *Proxy) authorize(ctx context.Context, needed ...authorizer.AttributesRecord) error {
	for _, right := range needed {
		right.User, _ = request.UserFrom(ctx)
		if decision, reason, _ := p.authorizer.Authorize(ctx, right); decision != authorizer.DecisionAllow {
			return responsewriters.ForbiddenStatusError(right, reason)
		}
	}
	return nil
}

// rightsFor returns all that a request needs, the request itself first. An API server checks some rights only once
// it has read the body, and would check them for the workspace's identity. Those are asked of the caller here, in full.
func rightsFor(r *http.Request) ([]authorizer.AttributesRecord, error) {
	parser := request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	info, err := parser.NewRequestInfo(r)
	if err != nil {
		return nil, err
	}
	asked := authorizer.AttributesRecord{
		Verb: info.Verb, ResourceRequest: info.IsResourceRequest, Path: info.Path, Namespace: info.Namespace,
		APIGroup: info.APIGroup, APIVersion: info.APIVersion, Resource: info.Resource, Subresource: info.Subresource, Name: info.Name,
	}
	needed := []authorizer.AttributesRecord{asked}
	also := func(verb, resource string) {
		needed = append(needed, authorizer.AttributesRecord{Verb: verb, ResourceRequest: true, Namespace: info.Namespace, APIGroup: info.APIGroup, Resource: resource})
	}
	// A WebSocket opens with GET, and a server-side apply creates what is missing.
	enters := info.APIGroup == "" && info.Resource == "pods" && slices.Contains([]string{"attach", "exec", "portforward"}, info.Subresource)
	applies := info.Verb == "patch" && info.Subresource == "" && strings.Contains(strings.ToLower(r.Header.Get("Content-Type")), "apply-patch")
	if create := asked; enters || applies {
		create.Verb = "create"
		needed = append(needed, create)
	}
	switch writes := slices.Contains([]string{"create", "update", "patch"}, info.Verb); {
	case !writes:
	case info.APIGroup == rbacv1.GroupName && strings.HasSuffix(info.Resource, "bindings"):
		also("bind", "roles")
		also("bind", "clusterroles")
	case info.APIGroup == rbacv1.GroupName:
		also("escalate", info.Resource)
	case info.APIGroup == certificatesv1.GroupName && info.Subresource == "approval":
		also("approve", "signers")
	case info.APIGroup == certificatesv1.GroupName && info.Subresource == "status":
		also("sign", "signers")
	}
	return needed, nil
}
