package reconcile

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var errPanic = errors.New("panic")

// How a run can end, as the label "result" has it.
const (
	resultDone     = "done"
	resultStalled  = "stalled"
	resultOutdated = "outdated"
	resultRetry    = "retry"
	resultPanic    = "panic"
)

// metrics are labelled by controller, and never by key or lane, which tenants choose.
type metrics struct {
	runtime          *Runtime
	waiting, running *prometheus.Desc
	runs             *prometheus.CounterVec
	durations        *prometheus.HistogramVec
}

// Metrics has the runtime measure its controllers, and returns the metrics. It is called once, before Run.
func (r *Runtime) Metrics() prometheus.Collector {
	byController := []string{"controller"}
	r.metrics = &metrics{
		runtime: r,
		waiting: prometheus.NewDesc("atoll_controller_waiting_keys", "Keys that are ready to run and wait for their turn.", byController, nil),
		running: prometheus.NewDesc("atoll_controller_running_keys", "Keys that are running.", byController, nil),
		runs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "atoll_controller_runs_total", Help: "Runs of one key, by how they ended.",
		}, []string{"controller", "result"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "atoll_controller_run_duration_seconds", Help: "How long runs of one key took.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, byController),
	}
	return r.metrics
}

func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- m.waiting
	descriptions <- m.running
	m.runs.Describe(descriptions)
	m.durations.Describe(descriptions)
}

func (m *metrics) Collect(samples chan<- prometheus.Metric) {
	for name, load := range m.runtime.loads() {
		samples <- prometheus.MustNewConstMetric(m.waiting, prometheus.GaugeValue, float64(load.waiting), name)
		samples <- prometheus.MustNewConstMetric(m.running, prometheus.GaugeValue, float64(load.running), name)
		// An alert sees no increase in a counter that begins at 1.
		m.runs.WithLabelValues(name, resultPanic)
	}
	m.runs.Collect(samples)
	m.durations.Collect(samples)
}

type queueLoad struct{ waiting, running int }

func (r *Runtime) loads() map[string]queueLoad {
	r.mu.Lock()
	defer r.mu.Unlock()
	loads := map[string]queueLoad{}
	for _, q := range r.queues {
		load := loads[q.name]
		for _, l := range q.lanes {
			load.waiting, load.running = load.waiting+len(l.waiting), load.running+l.running
		}
		loads[q.name] = load
	}
	return loads
}

// measure is run, counted and timed.
func (r *Runtime) measure(pass *Pass) error {
	began := time.Now()
	err := r.run(pass)
	if m, name := r.metrics, pass.task.queue.name; m != nil {
		m.durations.WithLabelValues(name).Observe(time.Since(began).Seconds())
		m.runs.WithLabelValues(name, resultOf(err)).Inc()
	}
	return err
}

func resultOf(err error) string {
	switch {
	case err == nil:
		return resultDone
	case errors.Is(err, errPanic):
		return resultPanic
	case isStalled(err):
		return resultStalled
	case isStale(err), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return resultOutdated
	default:
		return resultRetry
	}
}

// Census returns a gauge of the rows of a table that is still empty, with the label "state". Each of states is
// shown from the start, and a row whose state is "" is not counted. Reading it costs nothing per row.
func Census[K comparable, V any, S ~string](table *Table[K, V], name, help string, states []S, stateOf func(K, V) S) prometheus.Collector {
	rows := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"state"})
	for _, state := range states {
		rows.WithLabelValues(string(state))
	}
	count := func(key K, row *V, by float64) {
		if row == nil {
			return
		}
		if state := stateOf(key, *row); state != "" {
			rows.WithLabelValues(string(state)).Add(by)
		}
	}
	table.Tap(func(key K, old, current *V) {
		count(key, current, 1)
		count(key, old, -1)
	})
	return rows
}
