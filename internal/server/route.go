package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// workspacePrefix starts the URL of everything in a workspace.
	workspacePrefix = "/clusters/"
	servicePrefix   = "/services/"

	// These annotations name the workspace of each audit event.
	auditPath    = "atoll.dev/workspace"
	auditID      = "atoll.dev/workspace-id"
	auditService = "atoll.dev/virtual-workspace"
)

// target is what a request's URL names.
type target struct {
	// workspace is a path or an ID, and empty for a request to the hub itself.
	workspace string
	// service and argument are set for a request to a virtual workspace.
	service               *virtual.Service
	serviceName, argument string
	// path is the rest of the URL.
	path string
}

type targetKey struct{}

func targetOf(ctx context.Context) target {
	t, _ := ctx.Value(targetKey{}).(target)
	return t
}

func (s *Server) parseTarget(path string) (target, error) {
	var t target
	if strings.Contains(path+"/", "/../") {
		return t, apierrors.NewBadRequest(`a path must not have ".." in it`)
	}
	if rest, ok := strings.CutPrefix(path, servicePrefix); ok {
		name, rest, _ := strings.Cut(rest, "/")
		argument, rest, found := strings.Cut(rest, workspacePrefix)
		if service, exists := s.services[name]; exists && found {
			t.service, t.serviceName, t.argument, path = &service, name, argument, workspacePrefix+rest
		}
	}
	rest, inWorkspace := strings.CutPrefix(path, workspacePrefix)
	if !inWorkspace {
		return target{path: path}, nil
	}
	t.workspace, rest, _ = strings.Cut(rest, "/")
	t.path = "/" + rest
	if !directory.IsPath(t.workspace) && (t.service == nil || t.workspace != virtual.Wildcard) {
		return t, apierrors.NewBadRequest(fmt.Sprintf("%q is not a workspace path such as root:org:team", t.workspace))
	}
	return t, nil
}

// withWorkspace moves the workspace from a request's URL into its context. A request for a workspace
// that does not exist goes on without one, so that it is refused like any that may not enter.
func (s *Server) withWorkspace(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		outer, relayed, err := s.asRelayed(r)
		var t target
		if err == nil {
			t, err = s.parseTarget(r.URL.Path)
		}
		// The workspace, roles and definitions that a request meets are no older than the request.
		if err == nil && t.workspace != "" && !isProbe(t.path) {
			err = s.options.Runtime.Store().Sync(r.Context())
		}
		if err != nil {
			fail(w, r, err)
			return
		}
		id := s.resolve(r.Context(), t)
		ctx := authn.WithCaller(r.Context(), r.Method == http.MethodGet && t.isPublic(id) || s.isPublicRoute(r.Method, t, id))
		ctx = s.nameInAudit(store.WithWorkspace(ctx, id), t, id)
		r = outer.WithContext(context.WithValue(ctx, targetKey{}, t))
		r.URL = &url.URL{Path: t.path, RawQuery: r.URL.RawQuery}
		if !s.needsLeader(r, t) || !s.relay(w, outer, relayed) {
			next.ServeHTTP(w, r)
		}
	})
}

// resolve returns the ID of the workspace in which a request is authenticated, or "".
func (s *Server) resolve(ctx context.Context, t target) string {
	switch {
	case t.service != nil:
		return t.service.Home(t.argument)
	case t.workspace == "" || authn.IsHub(ctx):
		// The hub names workspaces by ID, and reaches one before it exists in order to create it.
		return t.workspace
	}
	id, _ := s.Directory.Resolve(s.options.Runtime.View(ctx), t.workspace)
	return id
}

// isPublic reports whether anyone may get the target. A workspace's token issuer is public under its
// ID, which cannot be guessed, and not under its path.
func (t target) isPublic(id string) bool {
	return isProbe(t.path) || t.path == loginv1.Path || authn.IsIssuerPath(t.path) && t.service == nil && id != "" && id == t.workspace
}

// isProbe reports whether a path answers the same under any workspace or none.
func isProbe(path string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return first == "readyz" || first == "livez" || first == "healthz" || first == "version"
}

func (s *Server) nameInAudit(ctx context.Context, t target, id string) context.Context {
	if s.generic.AuditBackend == nil || t.workspace == "" {
		return ctx
	}
	ctx = audit.WithAuditContext(ctx)
	if t.service != nil {
		id = t.workspace
		audit.AddAuditAnnotation(ctx, auditService, t.serviceName+"/"+t.argument)
	}
	audit.AddAuditAnnotations(ctx, auditID, id, auditPath, cmp.Or(s.Directory.PathOf(s.options.Runtime.View(ctx), id), t.workspace))
	return ctx
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	responsewriters.ErrorNegotiated(err, legacyscheme.Codecs, schema.GroupVersion{Version: "v1"}, w, r)
}
