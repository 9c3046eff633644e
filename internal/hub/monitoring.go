package hub

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/atoll-dev/atoll/internal/member"
)

// addMonitoring publishes the metrics of the engines.
func (w *wiring) addMonitoring() {
	publish(w.Runtime.Metrics(), member.Metrics(w.members))
	publish(w.delivery.Metrics()...)
}

// publish adds metrics to /metrics, which upstream keeps for the whole process. They take the place of any
// with the same names, from controllers that have stopped.
func publish(collectors ...prometheus.Collector) {
	for _, collector := range collectors {
		legacyregistry.Registerer().Unregister(collector)
		legacyregistry.Registerer().MustRegister(collector)
	}
}
