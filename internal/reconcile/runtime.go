package reconcile

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/atoll-dev/atoll/internal/store"
)

// Runtime runs controllers. Tables, indexes and controllers are all declared before Run.
type Runtime struct {
	store  *store.Store
	client *http.Client
	stored *Signal[storeQuery]
	// metrics is nil unless they were asked for.
	metrics *metrics
	// followers are told of each change to a stored resource.
	followers map[store.Resource][]func(store.Change)
	// followersOfAll are told of each change to any.
	followersOfAll []func(store.Change)
	contents       []*contents
	derivations    int

	mu sync.Mutex
	// ctx is nil until Run has filled the tables.
	ctx      context.Context
	queues   []*queue
	readers  readers
	backlogs map[string]*backlog
	epoch    epoch
	busy     int // tasks that are queued or running
	idle     chan struct{}
	workers  sync.WaitGroup
	filled   chan struct{}
	// following is set from Follow until Lead.
	following bool
	since     time.Time
	held      map[string][]parked
}

// New returns a runtime that reads the store and writes through api, the hub's in-process transport.
func New(s *store.Store, api http.RoundTripper) *Runtime {
	r := &Runtime{
		store:     s,
		client:    &http.Client{Transport: api},
		followers: map[store.Resource][]func(store.Change){},
		readers:   newReaders(),
		backlogs:  map[string]*backlog{},
		epoch:     1,
		since:     time.Now(),
		held:      map[string][]parked{},
		filled:    make(chan struct{}),
	}
	r.stored = NewSignal[storeQuery](r)
	return r
}

// Store returns the store that the runtime reads. Reading it directly subscribes to nothing.
func (r *Runtime) Store() *store.Store { return r.store }

// Run runs the controllers until the context ends, and then waits for the runs under way.
func (r *Runtime) Run(ctx context.Context) {
	r.store.Observe(r.storeChanged)
	r.mu.Lock()
	r.ctx = ctx
	for _, q := range r.queues {
		for _, l := range q.lanes {
			r.offer(q, l)
		}
		r.dispatch(q)
	}
	r.mu.Unlock()
	close(r.filled)

	<-ctx.Done()
	// Whoever holds the lock now may yet start a worker; nobody after them does.
	r.mu.Lock()
	workers := &r.workers
	r.mu.Unlock()
	workers.Wait()
}

// WaitIdle returns once the runtime has seen every completed write, and no key is queued or running.
// Keys that wait for a timer or a retry do not count.
func (r *Runtime) WaitIdle(ctx context.Context) error {
	for {
		if err := r.sync(ctx); err != nil {
			return err
		}
		revision := r.store.Revision()
		r.mu.Lock()
		idle := r.idle
		r.mu.Unlock()
		if idle != nil {
			select {
			case <-idle:
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		// A run that has just ended may have made a write that had not arrived yet.
		if err := r.sync(ctx); err != nil || r.store.Revision() == revision {
			return err
		}
	}
}

// RunEverything runs every key of every controller again. At rest this must change nothing: if it
// does, a controller read something without its Pass.
func (r *Runtime) RunEverything() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, q := range r.queues {
		q.wakeAll()
	}
}

// sync returns once the tables hold every completed write, and its readers have been woken.
func (r *Runtime) sync(ctx context.Context) error {
	select {
	case <-r.filled:
		return r.store.Sync(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}
