package server

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/server/stall"
	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
)

// dispatcher picks the handler of an authorized request.
type dispatcher struct {
	builtIn       http.Handler
	builtInGroups sets.Set[string]
	groups        http.Handler
	openAPI       http.Handler
	custom        http.Handler
	routes        *http.ServeMux
	login         http.HandlerFunc
	forward       Forward
	proxies       Proxies
}

func (d *dispatcher) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, _ := request.RequestInfoFrom(r.Context())
	// Logs and other streams from members go at their reader's pace.
	if info.Verb == "watch" || !info.IsResourceRequest || !d.isLongRunning(r, info) {
		w = stall.Writer(w)
	}
	if info.Verb == "list" && !d.isLongRunning(r, info) {
		serveGathered(d.handlerFor(r), w, r)
		return
	}
	d.handlerFor(r).ServeHTTP(w, r)
}

func (d *dispatcher) handlerFor(r *http.Request) http.Handler {
	clean := path.Clean(r.URL.Path)
	first, rest, _ := strings.Cut(strings.TrimPrefix(clean, "/"), "/")
	requested := targetOf(r.Context()).workspace
	switch {
	case isProbe(clean):
		return d.builtIn
	case clean == loginv1.Path:
		return d.login
	case requested == "" && (first == "metrics" || first == "debug"):
		// These are about the whole hub, so no workspace's administrator reaches them.
		return d.builtIn
	case requested == "":
		return refusal(http.StatusNotFound, metav1.StatusReasonNotFound, "the server's URL must name a workspace, as in https://"+r.Host+workspacePrefix+"root")
	case store.WorkspaceFrom(r.Context()) == "":
		// Only the hub's administrators get this far. It is no 404, which clients take to be about the object.
		return refusal(http.StatusForbidden, metav1.StatusReasonForbidden, fmt.Sprintf("workspace %s does not exist", requested))
	}
	if remote := d.remoteFor(r); remote != nil {
		return remote
	}
	info, _ := request.RequestInfoFrom(r.Context())
	_, scoped := virtual.ScopeFrom(r.Context())
	switch {
	case scoped && !info.IsResourceRequest && (first == "api" || first == "apis"):
		return d.groups
	case d.hasRoute(r) && !scoped:
		return d.routes
	case first == "api":
		return withBodyCheck(d.builtIn)
	case first == "apis":
		return withBodyCheck(d.groupHandler(r, rest))
	case first == "openapi":
		return d.openAPI
	}
	return d.routes
}

// remoteFor returns the handler of a request that another server answers, or nil.
func (d *dispatcher) remoteFor(r *http.Request) http.Handler {
	if proxy := d.proxies.handlerFor(r); proxy != nil {
		return proxy
	}
	groupPath, grouped := strings.CutPrefix(strings.TrimPrefix(path.Clean(r.URL.Path), "/openapi/v3"), "/apis/")
	group, rest, _ := strings.Cut(groupPath, "/")
	if !grouped || rest == "" || d.builtInGroups.Has(group) {
		return nil
	}
	if _, scoped := virtual.ScopeFrom(r.Context()); scoped {
		return nil
	}
	version, _, _ := strings.Cut(rest, "/")
	return d.forward(r.Context(), schema.GroupVersion{Group: group, Version: version})
}

// isLongRunning picks the requests that have no time limit: watches, and streams from other servers.
func (d *dispatcher) isLongRunning(r *http.Request, info *request.RequestInfo) bool {
	if !info.IsResourceRequest {
		return strings.HasPrefix(info.Path, "/debug/pprof/") || slices.Contains([]string{archive.BackupPath, archive.ExportPath, archive.ImportPath}, info.Path)
	}
	streams := slices.Contains([]string{"attach", "exec", "log", "portforward", "proxy"}, info.Subresource) || r.Header.Get("Upgrade") != ""
	return info.Verb == "watch" || streams && d.remoteFor(r) != nil
}

func (d *dispatcher) hasRoute(r *http.Request) bool {
	_, pattern := d.routes.Handler(r)
	return pattern != ""
}

func (d *dispatcher) groupHandler(r *http.Request, groupPath string) http.Handler {
	if group, _, _ := strings.Cut(groupPath, "/"); d.builtInGroups.Has(group) {
		return d.builtIn
	}
	if info, _ := request.RequestInfoFrom(r.Context()); info.IsResourceRequest {
		return d.custom
	}
	return d.groups
}

func refusal(code int32, reason metav1.StatusReason, message string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fail(w, r, &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}})
	})
}
