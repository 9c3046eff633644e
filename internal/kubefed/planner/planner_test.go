package planner_test

import (
	"cmp"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/planner"
)

type (
	preferences = map[string]kinds.ClusterPreference
	counts      = map[string]int64
)

func TestEachOfKubeFedsWorkedExamplesGivesItsResult(t *testing.T) {
	even, limited := preferences{"*": {Weight: 1}}, preferences{"*": {Weight: 1}, "C": {Weight: 1, MaxReplicas: new(int32(20))}}
	for name, c := range map[string]struct {
		total           int32
		preferences     preferences
		rebalance       bool
		ready, capacity counts
		// want has the clusters that are up.
		want counts
	}{
		"no preferences": {total: 9, want: counts{"A": 3, "B": 3, "C": 3}},
		"weights":        {total: 9, preferences: preferences{"A": {Weight: 1}, "B": {Weight: 2}}, want: counts{"A": 3, "B": 6, "C": 0}},
		"bounds": {
			total: 9, want: counts{"A": 4, "B": 5, "C": 0},
			preferences: preferences{"A": {Weight: 1, MinReplicas: 4, MaxReplicas: new(int32(6))}, "B": {Weight: 2, MinReplicas: 4, MaxReplicas: new(int32(8))}},
		},
		"one limited":          {total: 50, preferences: limited, want: counts{"A": 16, "B": 17, "C": 17}},
		"one down":             {total: 50, preferences: limited, want: counts{"A": 30, "C": 20}},
		"two down":             {total: 50, preferences: limited, want: counts{"C": 20}},
		"minimums too large":   {total: 50, preferences: preferences{"*": {MinReplicas: 20}}, want: counts{"A": 10, "B": 20, "C": 20}},
		"minimums alone":       {total: 50, preferences: preferences{"*": {MinReplicas: 2}}, want: counts{"A": 2, "B": 2, "C": 2}},
		"running pods stay":    {total: 50, preferences: even, ready: counts{"C": 30}, want: counts{"A": 10, "B": 10, "C": 30}},
		"rebalancing moves":    {total: 9, preferences: even, rebalance: true, ready: counts{"C": 9}, want: counts{"A": 3, "B": 3, "C": 3}},
		"a full one is probed": {total: 50, preferences: even, rebalance: true, capacity: counts{"C": 10}, want: counts{"A": 20, "B": 20, "C": 17}},
		"a full one is passed": {total: 60, preferences: preferences{"A": {Weight: 1}, "B": {Weight: 5}}, capacity: counts{"B": 10}, want: counts{"A": 50, "B": 10, "C": 0}},
		"rounding is lumpy":    {total: 4, want: counts{"A": 0, "B": 2, "C": 2}},
	} {
		var clusters []planner.Cluster
		for cluster := range c.want {
			clusters = append(clusters, planner.Cluster{Name: cluster, Ready: c.ready[cluster], Capacity: cmp.Or(c.capacity[cluster], planner.Unlimited)})
		}
		got := planner.Plan(kinds.PreferenceSpec{TotalReplicas: c.total, Clusters: c.preferences, Rebalance: c.rebalance}, "", clusters)
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWithRoomEverywhereAllReplicasArePlacedAndRunningThemMovesNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := kinds.PreferenceSpec{TotalReplicas: rapid.Int32Range(0, 100).Draw(t, "total"), Clusters: preferences{}}
		var clusters []planner.Cluster
		for _, name := range []string{"A", "B", "C", "D"} {
			spec.Clusters[name] = kinds.ClusterPreference{Weight: rapid.Int32Range(1, 5).Draw(t, "weight"), MinReplicas: rapid.Int32Range(0, 5).Draw(t, "min")}
			clusters = append(clusters, planner.Cluster{Name: name, Ready: rapid.Int64Range(0, 30).Draw(t, "ready"), Capacity: planner.Unlimited})
		}
		plan, sum := planner.Plan(spec, "shop/web", clusters), int64(0)
		for i := range clusters {
			clusters[i].Ready = plan[clusters[i].Name]
			sum += clusters[i].Ready
		}
		if again := planner.Plan(spec, "shop/web", clusters); sum != int64(spec.TotalReplicas) || !maps.Equal(again, plan) {
			t.Fatalf("%d replicas became %v, and then %v", spec.TotalReplicas, plan, again)
		}
	})
}
