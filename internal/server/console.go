package server

import (
	"net/http"
	"strings"

	consolev1 "github.com/atoll-dev/atoll/api/console/v1"
)

// withConsole hands the console its requests, and sends it a browser that opens the hub's bare address.
func (s *Server) withConsole(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path+"/", consolev1.Path):
			s.console.ServeHTTP(w, r)
		case r.URL.Path == "/" && strings.Contains(r.Header.Get("Accept"), "text/html"):
			http.Redirect(w, r, consolev1.Path, http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
