// Package planner divides replicas as a ReplicaSchedulingPreference does. Its results are KubeFed's to the replica,
// uneven rounding included, so that moving a workload here moves no pod. Nothing here does I/O.
package planner

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// Unlimited is the capacity of a cluster that has not failed to schedule a pod.
const Unlimited = math.MaxInt64

// Cluster is one that may get replicas.
type Cluster struct {
	Name string
	// Ready counts the workload's pods there, and Capacity is how many it can run.
	Ready, Capacity int64
}

// share is a cluster's part while it is being worked out.
type share struct {
	Cluster

	weight, least, most int64
	// tiebreak orders clusters of one weight, differently for each workload.
	tiebreak uint32
	replicas int64
	// credit is the part of replicas that it only keeps because it runs them. It counts against what it is due.
	credit int64
	// overflow is what it was due beyond its capacity.
	overflow int64
}

// Plan returns each cluster's replicas for the workload with a key, which is its namespace/name. A cluster that
// is out of capacity may get some on top of the total, to find out when it has room again.
func Plan(spec kinds.PreferenceSpec, key string, clusters []Cluster) map[string]int64 {
	shares, left := rank(spec.Clusters, key, clusters), int64(spec.TotalReplicas)
	for _, s := range shares {
		s.replicas = min(s.least, s.Capacity, left)
		left -= s.replicas
	}
	if !spec.Rebalance {
		for _, s := range shares {
			s.credit = max(0, min(min(s.Ready, s.most, s.Capacity)-s.replicas, left))
			s.replicas, left = s.replicas+s.credit, left-s.credit
		}
	}
	for open, moved := shares, true; moved && left > 0; {
		open, left, moved = deal(open, left)
	}
	plan := map[string]int64{}
	for _, cluster := range clusters {
		plan[cluster.Name] = 0
	}
	for _, s := range shares {
		if !spec.Rebalance {
			s.overflow = min(s.overflow, left)
		}
		plan[s.Name] = s.replicas + s.overflow
	}
	return plan
}

// rank returns the clusters that have a preference, in the order in which they are served.
func rank(preferences map[string]kinds.ClusterPreference, key string, clusters []Cluster) []*share {
	if len(preferences) == 0 {
		preferences = map[string]kinds.ClusterPreference{kinds.AnyCluster: {Weight: 1}}
	}
	var shares []*share
	for _, cluster := range clusters {
		preference, has := preferences[cluster.Name]
		if !has {
			preference, has = preferences[kinds.AnyCluster]
		}
		if !has {
			continue
		}
		hash := fnv.New32()
		hash.Write([]byte(cluster.Name + key))
		s := &share{Cluster: cluster, weight: int64(preference.Weight), least: int64(preference.MinReplicas), most: Unlimited, tiebreak: hash.Sum32()}
		if preference.MaxReplicas != nil {
			s.most = int64(*preference.MaxReplicas)
		}
		shares = append(shares, s)
	}
	slices.SortStableFunc(shares, func(a, b *share) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.tiebreak, b.tiebreak))
	})
	return shares
}

// deal offers each open cluster its part of a pot. It returns those that can take more, what is left, and
// whether another round could turn out differently.
func deal(open []*share, pot int64) (stillOpen []*share, left int64, moved bool) {
	var weights int64
	for _, s := range open {
		weights += s.weight
	}
	if weights == 0 {
		return nil, pot, false
	}
	left = pot
	for _, s := range open {
		due := min((pot*s.weight+weights-1)/weights, left)
		paid := min(due, s.credit)
		offered := s.replicas + due - paid
		taken := min(offered, s.most, s.Capacity)
		if s.overflow = min(offered, s.most) - taken; taken == offered {
			stillOpen = append(stillOpen, s)
		}
		moved = moved || paid > 0 || taken > s.replicas
		left -= taken - s.replicas
		s.replicas, s.credit = taken, s.credit-paid
	}
	return stillOpen, left, moved
}
