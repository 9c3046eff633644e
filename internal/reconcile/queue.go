package reconcile

import "time"

// task is one key of one controller. The runtime's lock guards all of it but rows, which only the
// task's own runs touch. There is one for each copy in a fleet, so it is kept small.
type task struct {
	queue *queue
	key   any
	rows  []row
	// reads are its dependencies, but for those of its cohort, among whose members it has a seat.
	reads  []dependency
	cohort *cohort
	seat   int32
	// holders counts the source keys that keep the task alive.
	holders int32
	// activity is nil while the task only waits for a change.
	*activity
}

type activity struct {
	lane string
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
	laneOf     func(key any) string

	workers, perLane int
	dedicated        bool
	// active counts the workers that serve the lanes in turn.
	active int
	// lanes exist while they have waiting or running tasks.
	lanes map[string]*lane
	// turns are the lanes that could start a task now, next first.
	turns []*lane
}

type lane struct {
	name    string
	waiting []*task
	running int
	hasTurn bool
	// hasOwn is set while a dedicated worker serves the lane.
	hasOwn bool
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
	if t.activity == nil {
		t.activity = &activity{lane: t.queue.laneOf(t.key)}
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
		l = &lane{name: t.lane}
		q.lanes[t.lane] = l
	}
	l.waiting = append(l.waiting, t)
	r.offer(q, l)
	r.dispatch(q)
}

// offer gives a lane that has waiting tasks its dedicated worker, and a turn with the others.
func (r *Runtime) offer(q *queue, l *lane) {
	if q.dedicated && !l.hasOwn && r.isRunning() && q.mayStart(l) {
		l.hasOwn = true
		pass := r.begin(l)
		r.workers.Go(func() { r.workOn(l, pass) })
	}
	q.offerTurn(l)
}

func (q *queue) mayStart(l *lane) bool { return len(l.waiting) > 0 && l.running < q.perLane }

func (r *Runtime) isRunning() bool { return r.ctx != nil && r.ctx.Err() == nil }

func (q *queue) offerTurn(l *lane) {
	if !l.hasTurn && q.mayStart(l) {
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
	for r.parkHeld(q); r.isRunning() && len(q.turns) > 0; r.parkHeld(q) {
		l := q.turns[0]
		q.turns[0], l.hasTurn = nil, false
		// Its dedicated worker may have got there first.
		if q.turns = q.turns[1:]; q.mayStart(l) {
			pass := r.begin(l)
			q.offerTurn(l)
			return pass
		}
	}
	return nil
}

// begin begins a run of a lane's first task.
func (r *Runtime) begin(l *lane) *Pass {
	t := l.waiting[0]
	l.waiting[0] = nil
	l.waiting = l.waiting[1:]
	l.running++

	pass := &Pass{Context: r.ctx, runtime: r, task: t, cause: t.due, last: t.holders == 0}
	t.due, t.running = 0, true
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
	r.readers.unsubscribe(t)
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
	r.offer(q, l)
	if l.running == 0 && len(l.waiting) == 0 {
		delete(q.lanes, t.lane)
	}
	if r.busy--; r.busy == 0 {
		close(r.idle)
		r.idle = nil
	}
}
