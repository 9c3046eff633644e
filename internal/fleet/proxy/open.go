package proxy

import (
	"context"
	"sync"

	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// maxOpen is how many requests, streams included, one workspace may have open on one member.
const maxOpen = 512

// openRequests are the requests under way, by Cluster. Those in a namespace that the workspace loses are
// ended, since a member authorizes a stream only as it opens.
type openRequests struct {
	mu        sync.Mutex
	byCluster map[store.Key]map[*openRequest]struct{}
}

type openRequest struct {
	namespace string
	end       context.CancelFunc
}

func newOpenRequests(r *reconcile.Runtime, members *member.Table) *openRequests {
	o := &openRequests{byCluster: map[store.Key]map[*openRequest]struct{}{}}
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "proxy-scopes", Run: func(pass *reconcile.Pass, key store.Key) error {
		o.mu.Lock()
		defer o.mu.Unlock()
		found, _ := members.Get(pass, key)
		for request := range o.byCluster[key] {
			if !covers(found, request.namespace) {
				request.end()
			}
		}
		return nil
	}}, members)
	return o
}

// covers reports whether a request may go to a member. What is in no namespace is for the member to refuse.
// The Scope of a member that cannot be reached is not known.
func covers(m member.Member, namespace string) bool {
	return namespace == "" || !m.Reachable || m.Scope.Has(namespace)
}

// add returns the context of a new request and what to call at its end, or false if there are too many.
func (o *openRequests) add(ctx context.Context, cluster store.Key, namespace string) (context.Context, func(), bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.byCluster[cluster]) >= maxOpen {
		return nil, nil, false
	}
	if o.byCluster[cluster] == nil {
		o.byCluster[cluster] = map[*openRequest]struct{}{}
	}
	request := &openRequest{namespace: namespace}
	ctx, request.end = context.WithCancel(ctx)
	o.byCluster[cluster][request] = struct{}{}
	return ctx, func() {
		request.end()
		o.mu.Lock()
		defer o.mu.Unlock()
		if delete(o.byCluster[cluster], request); len(o.byCluster[cluster]) == 0 {
			delete(o.byCluster, cluster)
		}
	}, true
}
