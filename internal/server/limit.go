package server

import (
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// workspaceInFlight is how many requests, other than watches, one workspace may have under way.
	workspaceInFlight = 256
	// hubInFlight is how many reads, and how many writes, all may have together. It is several workspaces'
	// worth, so that one whose webhook hangs leaves room for the others.
	hubInFlight = 8 * workspaceInFlight
)

// withWorkspaceLimit answers 429, which clients retry, to a workspace that is over its limit.
func withWorkspaceLimit(next http.Handler, isLongRunning request.LongRunningRequestCheck) http.Handler {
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
		if workspace := store.WorkspaceFrom(r.Context()); info.IsResourceRequest && !isLongRunning(r, info) && !authn.IsHub(r.Context()) {
			defer add(workspace, -1)
			if add(workspace, 1) > workspaceInFlight {
				fail(w, r, apierrors.NewTooManyRequests("this workspace has too many requests under way; try again later", 1))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
