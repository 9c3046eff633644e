package server

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/filters"

	"github.com/atoll-dev/atoll/internal/store"
)

// Fallback answers the lists of one resource in one workspace for users who may enter it but lack the
// right to list, with what they may know all the same.
type Fallback struct {
	Workspace string
	Resource  schema.GroupResource
	Handler   http.Handler
}

func (s *Server) fallbackFor(ctx context.Context, a authorizer.Attributes) http.Handler {
	for _, f := range s.fallbacks {
		if a.GetVerb() == "list" && f.Resource == (schema.GroupResource{Group: a.GetAPIGroup(), Resource: a.GetResource()}) &&
			f.Workspace == store.WorkspaceFrom(ctx) && s.Authorizer.MayEnter(ctx, a.GetUser()) {
			return f.Handler
		}
	}
	return nil
}

func (s *Server) withFallback(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		attributes, err := filters.GetAuthorizerAttributes(r.Context())
		if err != nil {
			fail(w, r, err)
			return
		}
		handler := next
		if fallback := s.fallbackFor(r.Context(), attributes); fallback != nil {
			if decision, _, _ := s.Authorizer.Authorize(r.Context(), attributes); decision != authorizer.DecisionAllow {
				handler = fallback
			}
		}
		handler.ServeHTTP(w, r)
	})
}
