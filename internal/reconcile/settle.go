package reconcile

import (
	"context"
	"errors"
	"fmt"
	"iter"
)

// epoch orders the causes of runs. A change from outside has the current epoch, and a row has the
// epoch of the run that put it. So once no derivation owes a run to some epoch or an earlier one,
// every change of that time has passed through all of them, unless a run for a later one overtook it.
// What follows a row through a Tap, a Signal or a Feed has the current epoch, and is overtaken in the same way.
type epoch uint64

// now stands for the current epoch.
const now epoch = 0

// ErrStale means that something which a pass read has changed since. Returned from a run, it is not
// a failure: the key runs again at once.
var ErrStale = errors.New("an input has changed")

// backlog is what the derivations of one workspace have yet to finish. It exists while there is any.
type backlog struct {
	// owed counts the runs that are queued or under way, by cause.
	owed   map[epoch]int
	failed map[*task]error
	// shrunk is closed and replaced whenever an epoch is paid off.
	shrunk chan struct{}
}

// Confirm is the proof that a run needs before it prunes, or reports that all is done. It waits until
// the derivations of these workspaces have finished with every write that completed before the call.
// It returns nil only if nothing that the pass has read so far has changed by then.
//
// So a run reads, decides, confirms and then acts, and returns any error as it is. A derivation
// must not call it.
func (p *Pass) Confirm(workspaces ...string) error {
	if p.doubt != nil {
		return p.doubt
	}
	if err := p.runtime.settle(p, workspaces); err != nil {
		return Quiet(err)
	}
	return p.stale()
}

// Settle is Confirm for the changes that have already reached the runtime, and asks etcd nothing. A run
// that acts on one derived row uses it to be sure that no earlier change is still on its way to another.
// A derivation that fails does not make it fail.
func (p *Pass) Settle(workspace string) error {
	if err := p.runtime.drain(p, []string{workspace}); err != nil {
		return Quiet(err)
	}
	return p.stale()
}

func (p *Pass) stale() error {
	p.runtime.mu.Lock()
	defer p.runtime.mu.Unlock()
	if p.task != nil && p.task.due != 0 {
		return ErrStale
	}
	return nil
}

// Settled returns a View in which the derived tables of these workspaces reflect every write that
// completed before the call.
func (r *Runtime) Settled(ctx context.Context, workspaces ...string) (*Pass, error) {
	return r.View(ctx), r.settle(ctx, workspaces)
}

func (r *Runtime) settle(ctx context.Context, workspaces []string) error {
	if err := r.sync(ctx); err != nil {
		return err
	}
	return r.awaitDerivations(ctx, workspaces)
}

// awaitDerivations is drain, and returns the error of a derivation that failed.
func (r *Runtime) awaitDerivations(ctx context.Context, workspaces []string) error {
	if err := r.drain(ctx, workspaces); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for b := range r.backlogsOf(workspaces) {
		for t, err := range b.failed {
			return fmt.Errorf("%s: %w", t.queue.name, err)
		}
	}
	return nil
}

// drain waits until every change that has reached the runtime has passed through the derivations.
//
// A run for a later change may pick up an earlier one, and pass it on under its own epoch. So a round that
// leaves work is followed by another. Each takes a change at least one derivation further, which bounds
// their number however busy the workspace stays.
func (r *Runtime) drain(ctx context.Context, workspaces []string) error {
	for range r.derivations {
		through := r.closeEpoch()
		shrunk, left := r.owing(workspaces, through)
		for shrunk != nil {
			select {
			case <-shrunk:
			case <-ctx.Done():
				return ctx.Err()
			}
			shrunk, left = r.owing(workspaces, through)
		}
		if !left {
			break
		}
	}
	return nil
}

// closeEpoch begins a new epoch, and returns the one before.
func (r *Runtime) closeEpoch() epoch {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.epoch++
	return r.epoch - 1
}

// owing returns a channel to wait on if a derivation has yet to finish with an epoch, and whether any
// has work left at all.
func (r *Runtime) owing(workspaces []string, through epoch) (shrunk <-chan struct{}, left bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for b := range r.backlogsOf(workspaces) {
		for cause := range b.owed {
			if cause <= through {
				return b.shrunk, true
			}
			left = true
		}
	}
	return nil, left
}

// The methods below need the runtime's lock, and ignore tasks that are not derivations.

func (r *Runtime) backlogsOf(workspaces []string) iter.Seq[*backlog] {
	return func(yield func(*backlog) bool) {
		for _, workspace := range workspaces {
			if b := r.backlogs[workspace]; b != nil && !yield(b) {
				return
			}
		}
	}
}

func (r *Runtime) owe(t *task, cause epoch) {
	if !t.queue.derives {
		return
	}
	b := r.backlogs[t.lane]
	if b == nil {
		b = &backlog{owed: map[epoch]int{}, failed: map[*task]error{}, shrunk: make(chan struct{})}
		r.backlogs[t.lane] = b
	}
	b.owed[cause]++
}

func (r *Runtime) noteOutcome(t *task, err error) {
	switch {
	case !t.queue.derives:
	case err == nil:
		delete(r.backlogs[t.lane].failed, t)
	default:
		r.backlogs[t.lane].failed[t] = err
	}
}

func (r *Runtime) repay(t *task, cause epoch) {
	if !t.queue.derives {
		return
	}
	b := r.backlogs[t.lane]
	if b.owed[cause]--; b.owed[cause] > 0 {
		return
	}
	delete(b.owed, cause)
	close(b.shrunk)
	b.shrunk = make(chan struct{})
	if len(b.owed) == 0 && len(b.failed) == 0 {
		delete(r.backlogs, t.lane)
	}
}
