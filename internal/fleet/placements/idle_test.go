package placements

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

func TestAnOverrideThatMatchesNothingIsToldAndStopsNothing(t *testing.T) {
	s := healthy(1, 2)
	for _, target := range []*fleetv1.ResourceSelector{nil, {Kind: "ConfigMap", Name: "x1"}, {Kind: "Configmap"}, {Kind: "ConfigMap", Name: "x1x"}} {
		s.plan.spec.Overrides = append(s.plan.spec.Overrides, fleetv1.Override{Target: target})
	}
	delivered := meta.FindStatusCondition(summarise(&fleetv1.Placement{}, s).Object.Status.Conditions, fleetv1.PlacementDelivered)
	const want = `2 objects delivered to 1 cluster; overrides[2]: nothing that is delivered matches its target, any Configmap; did you mean "ConfigMap"?; ` +
		`overrides[3]: nothing that is delivered matches its target, ConfigMap x1x; did you mean "x1"?`
	if delivered.Status != metav1.ConditionTrue || delivered.Message != want {
		t.Errorf("Delivered is %s: %s", delivered.Status, delivered.Message)
	}
}

func TestANameOfNoClusterAndAFailoverWithNothingToMoveAreTold(t *testing.T) {
	named := func(name string) fleetv1.ClusterTerms { return fleetv1.ClusterTerms{Names: []string{name}} }
	c := &choice{placement: placement{Placement: &fleetv1.Placement{}}, joined: []*fleetv1.Cluster{{ObjectMeta: metav1.ObjectMeta{Name: "eu-1"}}}}
	expect := func(want ...string) {
		t.Helper()
		if diff := cmp.Diff(want, lines(c.idleClusterTerms(), maxFindings)); diff != "" {
			t.Error(diff)
		}
	}
	c.Spec.Failover = &fleetv1.Failover{}
	expect("failover has nothing to move without clusters.count, clusters.spreadBy or replicas.mode: Divide")

	c.Spec.Overrides = []fleetv1.Override{{Clusters: named("eu-1")}, {Clusters: named("eu1")}}
	c.Spec.Replicas = &fleetv1.ReplicaPolicy{Mode: fleetv1.ReplicasDivide, Weights: []fleetv1.ReplicaWeight{{Clusters: named("antarctica")}}}
	expect(`overrides[1]: no cluster is named "eu1"; did you mean "eu-1"?`, `replicas.weights[0]: no cluster is named "antarctica"`)
}
