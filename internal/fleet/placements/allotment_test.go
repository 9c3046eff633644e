package placements

import (
	"testing"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

func TestSharesAreStaleOnlyIfANewDivisionWouldChangeTheirSum(t *testing.T) {
	p := plan{targets: []target{{cluster: "bounded", chosen: true}, {cluster: "cordoned", chosen: true, cordoned: true}, {cluster: "retiring"}}}
	p.spec.Replicas = &fleetv1.ReplicaPolicy{Weights: []fleetv1.ReplicaWeight{{Clusters: fleetv1.ClusterTerms{Names: []string{"bounded"}}, Max: new(int32(2))}}}
	for _, test := range []struct {
		replicas, bounded int32
		stale             bool
	}{{3, 2, false}, {2, 2, true}, {3, 1, true}, {9, 2, false}} {
		division := &fleetv1.ReplicaDecision{Shares: map[string]int32{"bounded": test.bounded, "cordoned": 1}}
		if allot(p, test.replicas, division).stale != test.stale {
			t.Errorf("%+v does not hold", test)
		}
	}
}
