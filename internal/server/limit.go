package server

import (
	"context"
	"net/http"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/store"
)

// workspaceInFlight is how many requests, other than watches, one workspace may have under way. There is
// no such limit for the hub as a whole, which a few workspaces with hanging webhooks would use up.
const workspaceInFlight = 256

// withWorkspaceLimit answers 429, which clients retry, to a workspace that is over its limit. Requests that go
// to another server do not count, so that one which hangs holds up nothing else.
func withWorkspaceLimit(next *dispatcher) http.Handler {
	var mu sync.Mutex
	inFlight := map[string]int{}
	add := func(workspace string, delta int) int {
		mu.Lock()
		defer mu.Unlock()
		if inFlight[workspace] += delta; inFlight[workspace] == 0 {
			delete(inFlight, workspace)
		}
		return inFlight[workspace]
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := request.RequestInfoFrom(r.Context())
		if workspace := store.WorkspaceFrom(r.Context()); info.IsResourceRequest && info.Verb != "watch" && !mustGetThrough(r.Context(), info) && next.remoteFor(r) == nil {
			defer add(workspace, -1)
			if add(workspace, 1) > workspaceInFlight {
				fail(w, r, apierrors.NewTooManyRequests("this workspace has too many requests under way; try again later", 1))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// mustGetThrough picks the requests by which a workspace that is stuck can be mended.
func mustGetThrough(ctx context.Context, info *request.RequestInfo) bool {
	return authz.IsHubAdmin(authn.Caller(ctx)) || info.APIGroup == admissionv1.GroupName
}
