package reconcile

import (
	"context"
	"errors"
	"fmt"
)

// epoch orders the causes of runs. A change from outside has the current epoch, and a row has the
// epoch of the run that put it. So once no derivation owes a run to some epoch or an earlier one,
// every change of that time has passed through all of them, however busy they are with later ones.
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
	through := p.runtime.closeEpoch()
	for {
		shrunk, _ := p.runtime.owing([]string{workspace}, through)
		if shrunk == nil {
			return p.stale()
		}
		select {
		case <-shrunk:
		case <-p.Done():
			return Quiet(p.Err())
		}
	}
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

func (r *Runtime) awaitDerivations(ctx context.Context, workspaces []string) error {
	through := r.closeEpoch()
	for {
		shrunk, err := r.owing(workspaces, through)
		if shrunk == nil {
			return err
		}
		select {
		case <-shrunk:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// closeEpoch begins a new epoch, and returns the one before.
func (r *Runtime) closeEpoch() epoch {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.epoch++
	return r.epoch - 1
}

// owing returns a channel to wait on if a derivation has yet to finish with an epoch.
// Otherwise it returns the error of one that failed.
func (r *Runtime) owing(workspaces []string, through epoch) (<-chan struct{}, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var failure error
	for _, workspace := range workspaces {
		b := r.backlogs[workspace]
		if b == nil {
			continue
		}
		for cause := range b.owed {
			if cause <= through {
				return b.shrunk, nil
			}
		}
		for t, err := range b.failed {
			failure = fmt.Errorf("%s: %w", t.queue.name, err)
		}
	}
	return nil, failure
}

// The methods below need the runtime's lock, and ignore tasks that are not derivations.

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
