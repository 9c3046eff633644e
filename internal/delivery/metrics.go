package delivery

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

// Metrics has the engine measure its copies, and returns the metrics. It is called once, before the runtime runs.
func (e *Engine) Metrics() []prometheus.Collector {
	watch := &stopwatch{engine: e, owed: map[Copy]owed{}, delays: prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:    "atoll_delivery_delay_seconds",
		Help:    "The time from new content being wanted on a member to the hub seeing it there.",
		Buckets: []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800},
	})}
	e.Wants.Tap(watch.start)
	e.observations.Tap(watch.stop)
	return []prometheus.Collector{watch.delays, reconcile.Census(e.observations, "atoll_copies", "Wanted copies on all members, by how far they have come.",
		[]State{Delivered, Pending, Unknown, Conflict, Refused, Suspended, Held, Drifted}, func(_ Copy, o Observation) State { return o.State })}
}

// stopwatch times each copy from a change of its want to its delivery.
type stopwatch struct {
	engine *Engine
	delays prometheus.Histogram

	// mu comes after any table's lock.
	mu   sync.Mutex
	owed map[Copy]owed
}

type owed struct {
	hash  string
	since time.Time
}

func (s *stopwatch) start(key WantKey, old, current *Want) {
	if old != nil && current != nil && old.Hash() == current.Hash() {
		return
	}
	seen, _ := s.engine.observations.Peek(key.Copy)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case current == nil, current.Manifest == nil, seen.State == Delivered && seen.Hash == current.Hash():
		delete(s.owed, key.Copy)
	case old == nil && current.Since.Add(time.Second).Before(s.engine.runtime.Since()) && time.Since(s.engine.runtime.Since()) < time.Minute:
		// A hub that starts finds again what was wanted, and mostly delivered, long ago. Since is in whole seconds.
	default:
		s.owed[key.Copy] = owed{current.Hash(), time.Now()}
	}
}

func (s *stopwatch) stop(c Copy, _, current *Observation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	due, timed := s.owed[c]
	if !timed || current == nil || current.Hash != due.hash {
		return
	}
	switch current.State {
	case Delivered:
		s.delays.Observe(time.Since(due.since).Seconds())
		delete(s.owed, c)
	case Held, Suspended, Conflict, Refused:
		// From here on it waits for a person.
		delete(s.owed, c)
	}
}
