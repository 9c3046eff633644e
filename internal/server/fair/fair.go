// Package fair shares the hub's processors between workspaces, by how many requests each may have running.
//
// Workspaces that have requests under way share a number of seats equally, and each has at least one. A quiet
// workspace, whose request finds none of its own under way, never waits. While one is about, each other
// workspace is held to half the processors, so that its requests find one free.
//
// A seat is meant to stand for work. So a request that runs long gives its seat up, and more are let in for as long
// as a processor is idle: a workspace whose requests wait for a webhook or the disk is not held back.
package fair

import (
	"context"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"
)

const (
	seatsPerProcessor = 16
	// quietFor is how long after its request a quiet workspace is about.
	quietFor = 250 * time.Millisecond
	// longRun is when a request stops counting. It is well beyond what a full set of seats takes on busy processors.
	// Otherwise each request that is let in slows the rest, until they all run long and no seat is held.
	longRun = 10 * time.Second
	// idleInterval is how often an idle processor lets another request in.
	idleInterval = 2 * time.Millisecond
)

// Queue makes requests wait for their workspace's turn.
type Queue struct {
	processors int
	isIdle     func() bool

	mu sync.Mutex
	// lanes exist while they have running or waiting requests, and waiting lists those that have the latter, in turn.
	lanes   map[string]*lane
	waiting []*lane
	// quiet holds the last two workspaces that were quiet, the later first.
	quiet   [2]visit
	ticking bool
}

type lane struct {
	workspace string
	running   int
	waiters   []chan struct{}
}

type visit struct {
	workspace string
	at        time.Time
}

// New returns a queue for this process's processors.
func New() *Queue {
	return &Queue{processors: runtime.GOMAXPROCS(0), isIdle: hasIdleProcessor, lanes: map[string]*lane{}}
}

func hasIdleProcessor() bool {
	samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples)
	// The caller is one of those that run. It leaves its processor to a quiet workspace, unless there is no other.
	return int(samples[0].Value.Uint64()+samples[1].Value.Uint64()) < max(2, runtime.GOMAXPROCS(0))
}

// Enter returns once a request may run, or with the context's error. The caller must call leave afterwards.
func (q *Queue) Enter(ctx context.Context, workspace string) (leave func(), err error) {
	l, turn := q.join(workspace)
	select {
	case <-turn:
	case <-ctx.Done():
		if q.withdraw(l, turn) {
			return nil, ctx.Err()
		}
	}
	long := time.AfterFunc(longRun, func() { q.vacate(l) })
	return func() {
		if long.Stop() {
			q.vacate(l)
		}
	}, nil
}

func (q *Queue) join(workspace string) (*lane, chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[workspace]
	if l == nil {
		l = &lane{workspace: workspace}
		q.lanes[workspace] = l
		if q.quiet[0].workspace != workspace {
			q.quiet[1] = q.quiet[0]
		}
		q.quiet[0] = visit{workspace, time.Now()}
	}
	turn := make(chan struct{})
	if l.waiters = append(l.waiters, turn); len(l.waiters) == 1 {
		q.waiting = append(q.waiting, l)
	}
	if q.fill(l); len(q.waiting) > 0 && !q.ticking {
		q.ticking = true
		go q.useIdleTime()
	}
	return l, turn
}

// withdraw takes a request out of its lane, and reports false if it has had its turn after all.
func (q *Queue) withdraw(l *lane, turn chan struct{}) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := slices.Index(l.waiters, turn)
	if at >= 0 {
		q.remove(l, at)
		q.fill(l)
	}
	return at >= 0
}

func (q *Queue) vacate(l *lane) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l.running--
	q.fill(l)
}

// useIdleTime lets requests in beyond their seats, a workspace at a time, until none waits.
func (q *Queue) useIdleTime() {
	for ticking := true; ticking; {
		time.Sleep(idleInterval)
		idle := q.isIdle()
		q.mu.Lock()
		if idle && len(q.waiting) > 0 {
			l := q.waiting[0]
			q.waiting = append(q.waiting[1:], l)
			q.start(l)
		}
		q.ticking = len(q.waiting) > 0
		ticking = q.ticking
		q.mu.Unlock()
	}
}

// The methods below need the lock.

// fill starts as many of a lane's requests as it has seats for, and forgets it if it is empty.
func (q *Queue) fill(l *lane) {
	for seats := q.seats(l); len(l.waiters) > 0 && l.running < seats; {
		q.start(l)
	}
	if l.running == 0 {
		delete(q.lanes, l.workspace)
	}
}

func (q *Queue) seats(l *lane) int {
	seats := q.processors * seatsPerProcessor / len(q.lanes)
	for _, v := range q.quiet {
		if v.workspace != l.workspace && time.Since(v.at) < quietFor {
			seats = min(seats, q.processors/2)
		}
	}
	return max(1, seats)
}

func (q *Queue) start(l *lane) {
	l.running++
	close(l.waiters[0])
	q.remove(l, 0)
}

func (q *Queue) remove(l *lane, at int) {
	if l.waiters = slices.Delete(l.waiters, at, at+1); len(l.waiters) == 0 {
		q.waiting = slices.DeleteFunc(q.waiting, func(other *lane) bool { return other == l })
	}
}
