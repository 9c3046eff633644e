package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Follow keeps the controllers from running until Lead, but for derivations and those that run Everywhere.
// It must be called before Run.
func (r *Runtime) Follow() { r.following = true }

// Lead starts the controllers that Follow kept back. Every derivation runs again first, so that none of them
// acts on a row from an earlier time.
func (r *Runtime) Lead(ctx context.Context) error {
	if err := r.sync(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	r.since = time.Now()
	for _, q := range r.queues {
		if q.derives {
			q.wakeAll()
		}
	}
	workspaces := slices.Collect(maps.Keys(r.backlogs))
	r.mu.Unlock()
	for _, workspace := range workspaces {
		// One that fails stops only what waits for it in its own workspace.
		if err := r.awaitDerivations(ctx, []string{workspace}); ctx.Err() != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.following = false
	for _, q := range r.queues {
		if !q.everywhere {
			q.wakeAll()
		}
	}
	return nil
}

// Leads reports whether every controller runs in this process.
func (r *Runtime) Leads() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.following
}

// Since returns when the controllers began to run. Nobody in this process watched the members before.
func (r *Runtime) Since() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.since
}

// keptBack reports whether a controller waits for Lead. It needs the runtime's lock.
func (r *Runtime) keptBack(q *queue) bool { return r.following && !q.everywhere }

// parked is a lane that would have had a turn during a Hold.
type parked struct {
	queue *queue
	lane  *lane
}

// Hold starts no run in a workspace's lanes until release is called, so that no controller acts on part of what
// is written there meanwhile. It returns nil if the workspace is held already.
func (r *Runtime) Hold(workspace string) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, held := r.held[workspace]; held {
		return nil
	}
	r.held[workspace] = nil
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		waiting := r.held[workspace]
		delete(r.held, workspace)
		for _, p := range waiting {
			p.queue.turns = append(p.queue.turns, p.lane)
			r.dispatch(p.queue)
		}
	}
}

// parkHeld takes the held lanes off the front of a queue's turns. It needs the runtime's lock.
func (r *Runtime) parkHeld(q *queue) {
	for len(r.held) > 0 && len(q.turns) > 0 {
		name := q.turns[0].name
		if _, held := r.held[name]; !held {
			return
		}
		r.held[name] = append(r.held[name], parked{q, q.turns[0]})
		q.turns = q.turns[1:]
	}
}
