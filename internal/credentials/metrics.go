package credentials

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// upkeepFailing is the state of credentials that work, and whose check or rotation fails.
const upkeepFailing report.State = "UpkeepFailing"

// Metrics returns the metrics of credentials. It is called once, before the runtime runs.
func (f *Feature) Metrics() prometheus.Collector {
	states := []report.State{report.Provisioned, report.Supplied, report.Pending, report.Failed, report.Ignored, report.Revoking, upkeepFailing}
	return reconcile.Census(f.standings, "atoll_credentials", "Credentials requests, once for the workspace and once for each member that they are placed on, by state.",
		states, func(_ seat, s standing) report.State {
			if s.state == report.Provisioned && s.upkeep != "" {
				return upkeepFailing
			}
			return s.state
		})
}
