package server

import (
	"context"
	"net/http"

	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/atoll-dev/atoll/internal/server/authn"
)

// authorize leaves the decision on some requests to withVisit, withFallback and the proxies, which follow it.
func (s *Server) authorize(ctx context.Context, attributes authorizer.Attributes) (authorizer.Decision, string, error) {
	if isScrape(ctx, attributes) {
		return authorizer.DecisionAllow, "", nil
	}
	if targetOf(ctx).service != nil && attributes.GetVerb() != "impersonate" || s.fallbackFor(ctx, attributes) != nil || s.leftToProxy(ctx, attributes) {
		return authorizer.DecisionAllow, "", nil
	}
	return s.Authorizer.Authorize(ctx, attributes)
}

// withVisit moves a request to a virtual workspace into the workspace that it visits, and authorizes it there.
func (s *Server) withVisit(next http.Handler) http.Handler {
	authorized := filters.WithAuthorization(next, s.Authorizer, legacyscheme.Codecs)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t := targetOf(r.Context())
		if t.service == nil || authn.IsPublic(r.Context()) {
			next.ServeHTTP(w, r)
			return
		}
		info, _ := request.RequestInfoFrom(r.Context())
		ctx, err := t.service.Enter(r.Context(), t.argument, t.workspace, info)
		if err != nil {
			fail(w, r, err)
			return
		}
		t.service = nil
		authorized.ServeHTTP(w, r.WithContext(context.WithValue(ctx, targetKey{}, t)))
	})
}
