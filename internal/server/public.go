package server

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/atoll-dev/atoll/internal/server/authz"
)

// isPublicRoute reports whether a request is for a route that authenticates for itself.
// Like the token issuer, such a route is public under the workspace's ID and not under its path.
func (s *Server) isPublicRoute(method string, t target, id string) bool {
	if t.service != nil || id == "" || id != t.workspace || !strings.HasPrefix(t.path, authz.RoutePrefix) {
		return false
	}
	_, pattern := s.publicRoutes.Handler(&http.Request{Method: method, URL: &url.URL{Path: t.path}})
	return pattern != ""
}
