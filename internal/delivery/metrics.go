package delivery

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

// Metrics has the engine measure its copies, and returns the metrics. It is called once, before the runtime runs.
func (e *Engine) Metrics() []prometheus.Collector {
	m := &meter{
		runtime: e.runtime,
		delays: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "atoll_delivery_delay_seconds",
			Help:    "The time from new content being wanted on a member to the hub seeing it there.",
			Buckets: []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800},
		}),
		states: map[State]prometheus.Gauge{},
	}
	copies := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "atoll_copies", Help: "Wanted copies on all members, by how far they have come."}, []string{"state"})
	for _, state := range []State{Delivered, Pending, Unknown, Conflict, Refused, Suspended, Held, Drifted} {
		m.states[state] = copies.WithLabelValues(string(state))
	}
	e.board.meter = m
	return []prometheus.Collector{m.delays, copies}
}

// meter counts the copies by state, and times each from a change of its want to its delivery.
type meter struct {
	runtime *reconcile.Runtime
	delays  prometheus.Histogram
	states  map[State]prometheus.Gauge
}

// note takes in the change of an entry. A nil meter does nothing.
func (m *meter) note(before entry, after *entry) {
	if m == nil {
		return
	}
	seen := after.sighting()
	if was := before.sighting().State; was != seen.State {
		m.count(seen.State, 1)
		m.count(was, -1)
	}
	for _, w := range after.wants {
		if !before.isWantedWith(w.Hash()) {
			after.owedSince = m.owedSince(before, w)
		}
	}
	if after.owedSince == 0 || !after.isWantedWith(seen.Hash) || before.seen == after.seen {
		return
	}
	switch seen.State {
	case Delivered:
		m.delays.Observe(time.Since(time.Unix(0, after.owedSince)).Seconds())
		after.owedSince = 0
	case Held, Suspended, Conflict, Refused:
		// From here on it waits for a person.
		after.owedSince = 0
	}
}

func (m *meter) count(state State, by float64) {
	if state != "" {
		m.states[state].Add(by)
	}
}

// owedSince returns from when new content is timed, or 0 if it is not.
func (m *meter) owedSince(before entry, w keptWant) int64 {
	seen, started := before.sighting(), m.runtime.Since()
	if w.Manifest == nil || seen.State == Delivered && seen.Hash == w.Hash() {
		return 0
	}
	// A hub that starts finds again what was wanted, and mostly delivered, long ago. Since is in whole seconds.
	if len(before.wants) == 0 && time.UnixMilli(w.since).Add(time.Second).Before(started) && time.Since(started) < time.Minute {
		return 0
	}
	return time.Now().UnixNano()
}

func (e entry) isWantedWith(hash string) bool {
	return slices.ContainsFunc(e.wants, func(w keptWant) bool { return w.Hash() == hash })
}
