package reconcile

import (
	"context"
	"time"
)

// Pass is one run of one key: the context for its I/O, and the record of what it read.
// It must not be used after the run, or by two goroutines at once.
type Pass struct {
	context.Context

	runtime *Runtime
	// task is nil in a view.
	task  *task
	cause epoch
	// last is set if no source had the key when the run began.
	last  bool
	again time.Time
	// puts are the rows that the run has made so far.
	puts map[row]func()
	// doubt is set once a read could not be answered.
	doubt error
}

// View returns a pass for code outside of controllers, such as a request handler. It reads the same
// tables and subscribes to nothing. Indexes and derived tables are complete only in a Settled view.
func (r *Runtime) View(ctx context.Context) *Pass { return &Pass{Context: ctx, runtime: r} }

// RunAgainAt runs the key again at that time at the latest. It is for decisions that depend on time
// itself, and for systems that cannot be watched.
func (p *Pass) RunAgainAt(at time.Time) {
	if p.again.IsZero() || at.Before(p.again) {
		p.again = at
	}
}

// RunAgainAfter is RunAgainAt for a time from now.
func (p *Pass) RunAgainAfter(delay time.Duration) { p.RunAgainAt(time.Now().Add(delay)) }

// Doubt returns why a read of this pass went unanswered, or nil. An object that cannot be decoded
// looks absent, so a pass in doubt cannot write, put rows or confirm, and its run fails.
func (p *Pass) Doubt() error { return p.doubt }

// row is one key of one table, as the output of a task.
type row interface {
	// remove deletes the row if the task still owns it.
	remove(owner *task, cause epoch)
}

// commitRows publishes what a run put. Only a run that succeeded loses the rows that it did not put again.
func (p *Pass) commitRows(err error) {
	t := p.task
	if p.doubt != nil || err != nil && t.queue.derives {
		return
	}
	if p.last && err == nil {
		p.puts = nil
	}
	rows := make([]row, 0, len(p.puts))
	for id, put := range p.puts {
		put()
		rows = append(rows, id)
	}
	for _, id := range t.rows {
		switch {
		case p.puts[id] != nil:
		case err != nil:
			rows = append(rows, id)
		default:
			id.remove(t, p.cause)
		}
	}
	t.rows = rows
}
