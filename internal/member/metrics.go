package member

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Metrics returns the metrics of a table that is still empty.
func Metrics(members *Table) prometheus.Collector {
	const reachable, unreachable, connecting = "reachable", "unreachable", "connecting"
	return reconcile.Census(members, "atoll_members", "Clusters of all workspaces, by whether the hub reaches them.",
		[]string{reachable, unreachable, connecting}, func(_ store.Key, m Member) string {
			switch {
			case m.Reachable:
				return reachable
			case m.Problem != "":
				return unreachable
			default:
				return connecting
			}
		})
}
