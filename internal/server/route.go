package server

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/store"
)

// workspacePrefix starts the URL of everything in a workspace.
const workspacePrefix = "/clusters/"

type requestedPathKey struct{}

// withWorkspace moves the workspace from a request's URL into its context. A request for a workspace
// that does not exist goes on without one, so that it is refused like any that may not enter.
func (s *Server) withWorkspace(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := authn.WithCaller(r.Context())
		rest, inWorkspace := strings.CutPrefix(r.URL.Path, workspacePrefix)
		if !inWorkspace {
			next.ServeHTTP(w, r.WithContext(ctx))
			return
		}
		path, rest, _ := strings.Cut(rest, "/")
		if !directory.IsPath(path) {
			fail(w, r, apierrors.NewBadRequest(fmt.Sprintf("%q is not a workspace path such as root:org:team", path)))
			return
		}
		// The workspace, roles and definitions that a request meets are no older than the request.
		if rest = "/" + rest; !authz.IsPublic(rest) {
			if err := s.options.Runtime.Store().Sync(ctx); err != nil {
				fail(w, r, err)
				return
			}
		}
		// The hub names workspaces by ID, and reaches one before it exists in order to create it.
		id := path
		if !authn.IsHub(ctx) {
			id, _ = s.Directory.Resolve(s.options.Runtime.View(ctx), path)
		}
		r = r.WithContext(withRequestedPath(store.WithWorkspace(ctx, id), path))
		r.URL = &url.URL{Path: rest, RawQuery: r.URL.RawQuery}
		next.ServeHTTP(w, r)
	})
}

func withRequestedPath(ctx context.Context, path string) context.Context {
	return context.WithValue(ctx, requestedPathKey{}, path)
}

// requestedPath returns the workspace as the URL named it, or "" for a request to the hub itself.
func requestedPath(ctx context.Context) string {
	path, _ := ctx.Value(requestedPathKey{}).(string)
	return path
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	responsewriters.ErrorNegotiated(err, legacyscheme.Codecs, schema.GroupVersion{Version: "v1"}, w, r)
}
