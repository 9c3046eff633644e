package placements

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/schedule"
	"github.com/atoll-dev/atoll/internal/member"
)

func TestAStandstillLastsUntilTheReturnOfAMemberIsStored(t *testing.T) {
	now := time.Now()
	standing := func(name string, stored metav1.ConditionStatus, row member.Member) schedule.Member {
		cluster := &fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
		cluster.Status.Conditions = []metav1.Condition{{Type: fleetv1.ClusterReady, Status: stored, LastTransitionTime: metav1.NewTime(now.Add(-time.Hour))}}
		return standingOf(cluster, row)
	}
	up, down := member.Member{Reachable: true}, member.Member{Problem: "no route"}
	for stored, failed := range map[metav1.ConditionStatus][]string{metav1.ConditionFalse: nil, metav1.ConditionTrue: {"a"}} {
		members := []schedule.Member{standing("a", metav1.ConditionFalse, down), standing("b", stored, up), standing("c", metav1.ConditionTrue, up)}
		if next, _ := (schedule.Outage{Standstill: true}).Next(members, 0, now); !slices.Equal(next.Failed, failed) {
			t.Errorf("while b answers and its Ready is %s, %v have failed, want %v", stored, next.Failed, failed)
		}
	}
}
