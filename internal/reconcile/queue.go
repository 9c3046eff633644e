package reconcile

import "time"

// task is one key of one controller. The runtime's lock guards all of it but rows, which only the
// task's own runs touch.
type task struct {
	queue *queue
	key   any
	lane  string
	// holders counts the source keys that keep the task alive.
	holders int
	reads   []*readers
	rows    map[row]struct{}

	// due is the earliest cause of a run that has yet to start, or 0 if none is needed.
	due     epoch
	running bool
	timer   *time.Timer

	failures int
	// logged is the last failure in the log, so that a repeat is not logged again.
	logged string
}

// queue holds a controller's tasks that are ready to run, by lane.
type queue struct {
	name       string
	derives    bool
	everywhere bool
	wakeAll    func()
	run        func(pass *Pass, key any) error
	forget     func(key any)

	workers, perLane int
	active           int
	// lanes exist while they have waiting or running tasks.
	lanes map[string]*lane
	// turns are the lanes that could start a task now, next first.
	turns []*lane
}

type lane struct {
	waiting []*task
	running int
	hasTurn bool
}

// Everything below needs the runtime's lock.

// hold counts a source's key for or against a task, and runs the task when it appears or disappears.
func (r *Runtime) hold(t *task, present bool, cause epoch) {
	before := t.holders
	if present {
		t.holders++
	} else {
		t.holders--
	}
	switch kept := r.keptBack(t.queue); {
	case kept && t.holders == 0:
		t.queue.forget(t.key)
	case !kept && (before == 0 || t.holders == 0):
		r.wake(t, cause)
	}
}

// wake makes sure that a run of the task starts after this moment.
func (r *Runtime) wake(t *task, cause epoch) {
	if cause == now {
		cause = r.epoch
	}
	previous := t.due
	if previous != 0 && previous <= cause {
		return
	}
	t.due = cause
	r.owe(t, cause)
	if previous != 0 {
		r.repay(t, previous)
		return
	}
	if r.busy++; r.idle == nil {
		r.idle = make(chan struct{})
	}
	if !t.running {
		r.enqueue(t)
	}
}

func (r *Runtime) enqueue(t *task) {
	q := t.queue
	l := q.lanes[t.lane]
	if l == nil {
		l = &lane{}
		q.lanes[t.lane] = l
	}
	l.waiting = append(l.waiting, t)
	q.offerTurn(l)
	r.dispatch(q)
}

func (q *queue) offerTurn(l *lane) {
	if !l.hasTurn && len(l.waiting) > 0 && l.running < q.perLane {
		l.hasTurn = true
		q.turns = append(q.turns, l)
	}
}

// dispatch starts workers for as many tasks as the limits allow. An idle controller has no goroutine.
func (r *Runtime) dispatch(q *queue) {
	for q.workers == Unlimited || q.active < q.workers {
		pass := r.next(q)
		if pass == nil {
			return
		}
		q.active++
		r.workers.Go(func() { r.work(pass) })
	}
}

// next begins a run of the task whose turn it is, if there is one.
func (r *Runtime) next(q *queue) *Pass {
	if r.parkHeld(q); r.ctx == nil || r.ctx.Err() != nil || len(q.turns) == 0 {
		return nil
	}
	l := q.turns[0]
	t := l.waiting[0]
	q.turns[0], l.waiting[0] = nil, nil
	q.turns, l.waiting = q.turns[1:], l.waiting[1:]
	l.hasTurn = false
	l.running++
	q.offerTurn(l)

	pass := &Pass{Context: r.ctx, runtime: r, task: t, cause: t.due, last: t.holders == 0}
	t.due, t.running = 0, true
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
	r.unsubscribe(t)
	return pass
}

// release ends a task's run, and queues the next if it was woken meanwhile.
func (r *Runtime) release(t *task) {
	q := t.queue
	l := q.lanes[t.lane]
	l.running--
	t.running = false
	if t.due != 0 {
		l.waiting = append(l.waiting, t)
	}
	q.offerTurn(l)
	if l.running == 0 && len(l.waiting) == 0 {
		delete(q.lanes, t.lane)
	}
	if r.busy--; r.busy == 0 {
		close(r.idle)
		r.idle = nil
	}
}
