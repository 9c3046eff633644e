package hub

import (
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/component-base/metrics/legacyregistry"
)

// reported is the process whose state the gauges show. Like all metrics, they are the whole program's.
var reported atomic.Pointer[process]

var registerGauges = sync.OnceFunc(func() {
	gauge := func(name, help string, holds func(*process) bool) {
		legacyregistry.Registerer().MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			if p := reported.Load(); p != nil && holds(p) {
				return 1
			}
			return 0
		}))
	}
	gauge("atoll_leader", "1 in the replica that runs the controllers.", func(p *process) bool { return p.leads.Load() })
	gauge("atoll_storage_full", "1 while writes are refused for lack of room.", func(p *process) bool { return p.backend.Shortage() != "" })
})

// report has the gauges show this process, until stop is called.
func (p *process) report() (stop func()) {
	registerGauges()
	reported.Store(p)
	return func() { reported.Store(nil) }
}
