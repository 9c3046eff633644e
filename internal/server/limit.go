package server

import (
	"context"
	"net/http"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/limits"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/fair"
	"github.com/atoll-dev/atoll/internal/store"
)

// workspaceInFlight is how many requests, other than watches, one workspace may have running or waiting. There is
// no such limit for the hub as a whole, which a few workspaces with hanging webhooks would use up.
const workspaceInFlight = 256

// limiter keeps one workspace's requests from crowding out another's.
type limiter struct {
	next              *dispatcher
	store             *store.Store
	turns             *fair.Queue
	requests, watches tally
}

func (l *limiter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	info, _ := request.RequestInfoFrom(ctx)
	switch workspace := store.WorkspaceFrom(ctx); {
	case workspace == "" || authn.IsHub(ctx):
		// The hub's controllers take turns by themselves.
	case info.Verb == "watch":
		defer l.watches.add(workspace, -1)
		if most := l.store.Limit(workspace, limits.Watches); l.watches.add(workspace, 1) > most {
			fail(w, r, limits.Refusal(limits.Watches, most))
			return
		}
	case l.next.remoteFor(r) != nil || l.next.isLongRunning(r, info):
		// Another server does the work, and one that hangs must hold up nothing else.
	default:
		defer l.requests.add(workspace, -1)
		if l.requests.add(workspace, 1) > workspaceInFlight && !mustGetThrough(ctx, info) {
			fail(w, r, apierrors.NewTooManyRequests("this workspace has too many requests under way; try again later", 1))
			return
		}
		leave, err := l.turns.Enter(ctx, workspace)
		if err != nil {
			fail(w, r, apierrors.NewTimeoutError("the request ended while it waited for its workspace's turn", 1))
			return
		}
		defer leave()
	}
	l.next.ServeHTTP(w, r)
}

// mustGetThrough picks the requests by which a workspace that is stuck can be mended.
func mustGetThrough(ctx context.Context, info *request.RequestInfo) bool {
	return !info.IsResourceRequest || authz.IsHubAdmin(authn.Caller(ctx)) || info.APIGroup == admissionv1.GroupName
}

// tally counts something for each workspace.
type tally struct {
	mu     sync.Mutex
	counts map[string]int64
}

func (t *tally) add(workspace string, delta int64) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int64{}
	}
	if t.counts[workspace] += delta; t.counts[workspace] == 0 {
		delete(t.counts, workspace)
	}
	return t.counts[workspace]
}
