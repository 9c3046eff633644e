// Package load has the loads that both tests and benchmarks put on a hub: a tenant's flood of requests, and the churn
// of workspaces. The tests count what comes of them, and the benchmarks time and weigh it.
package load

import "time"

// patience bounds each wait for a hub.
const patience = 5 * time.Minute
