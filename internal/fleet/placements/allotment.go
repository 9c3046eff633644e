package placements

import (
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// allotment is what the scheduler has stored about one picked object. The zero value sends it whole to
// every cluster.
type allotment struct {
	// undecided says what all copies wait for.
	undecided string
	// only is the one cluster of a Job that runs once.
	only string
	// division holds the shares of a divided workload. It is stale while they do not add up to its replicas,
	// and outdated while they were made for other clusters or weights.
	division        *fleetv1.ReplicaDecision
	stale, outdated bool
	// phases order its delivery on the clusters that have yet to run a release's install hooks.
	phases map[string]int
}

const awaitsDivision = "waits for its replicas to be divided"

// allotmentOf reads what is stored about an object.
func (f *Feature) allotmentOf(pass *reconcile.Pass, plan plan, address reconcile.Address, p pick, c content) (a allotment) {
	if replicas, divided := replicasOf(plan, p, c); divided {
		a = allot(plan, replicas, f.decided(pass, divisionKey(plan, p.object)).Replicas)
	}
	if p.once {
		if job := f.decided(pass, f.jobKey(pass, address)).Job; job != nil {
			a.only = job.Cluster
		} else {
			a.undecided = "waits for one cluster to be chosen for it"
		}
	}
	a.phases = f.phasesOf(pass, plan, p)
	return a
}

func allot(plan plan, replicas int32, division *fleetv1.ReplicaDecision) allotment {
	if division == nil {
		return allotment{undecided: awaitsDivision}
	}
	return allotment{division: division, stale: sum(division.Shares) != replicas, outdated: division.Basis != plan.basis}
}

// share returns a cluster's replicas, or nil if they are not divided.
func (a allotment) share(cluster string) *int32 {
	if a.division == nil {
		return nil
	}
	return new(max(a.division.Shares[cluster], a.division.Retiring[cluster]))
}

// waiting says what a cluster's copy waits for, or is "". A new cluster is not first sent a share of 0.
func (a allotment) waiting(cluster string) string {
	if a.outdated && *a.share(cluster) == 0 {
		return awaitsDivision
	}
	return a.undecided
}

func sum(shares map[string]int32) (total int32) {
	for _, share := range shares {
		total += share
	}
	return total
}
