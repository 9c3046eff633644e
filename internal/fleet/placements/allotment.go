package placements

import (
	"slices"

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
	// spared are the clusters, sorted, on which a hook that has had its turn does not start.
	spared []string
	// division holds the shares of a divided workload. It is stale while they were made for other replicas,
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
	a.phases, a.spared = f.phasesOf(pass, plan, p), f.sparedOf(pass, plan, address, p)
	return a
}

func allot(plan plan, replicas int32, division *fleetv1.ReplicaDecision) allotment {
	if division == nil {
		return allotment{undecided: awaitsDivision}
	}
	given := sum(division.Shares)
	stale := given > replicas || given < replicas && plan.takesMoreThan(division.Shares)
	return allotment{division: division, stale: stale, outdated: division.Basis != plan.basis}
}

// takesMoreThan reports whether some cluster may be given more than its share.
func (p plan) takesMoreThan(shares map[string]int32) bool {
	return slices.ContainsFunc(p.targets, func(t target) bool {
		return t.chosen && !t.cordoned && shares[t.cluster] < weigh(p.spec.Replicas, t).Max
	})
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
