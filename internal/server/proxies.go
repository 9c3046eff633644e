package server

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
)

const proxySubresource = "proxy"

// Proxies are the handlers of the subresource "proxy", by resource. Whoever may enter a workspace reaches
// them, with no time limit, and each authorizes and limits for itself.
type Proxies map[schema.GroupResource]http.Handler

// handlerFor returns the proxy that a request is for, or nil. A virtual workspace has none.
func (p Proxies) handlerFor(r *http.Request) http.Handler {
	info, _ := request.RequestInfoFrom(r.Context())
	if _, scoped := virtual.ScopeFrom(r.Context()); scoped || info == nil || info.Subresource != proxySubresource {
		return nil
	}
	return p[schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}]
}

// leftToProxy reports whether a proxy decides on a request.
func (s *Server) leftToProxy(ctx context.Context, a authorizer.Attributes) bool {
	return a.GetSubresource() == proxySubresource && s.proxies[schema.GroupResource{Group: a.GetAPIGroup(), Resource: a.GetResource()}] != nil &&
		store.WorkspaceFrom(ctx) != "" && s.Authorizer.MayEnter(ctx, a.GetUser())
}
