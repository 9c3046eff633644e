package clusters

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/store"
)

func clusterWithID(name, id string) *fleetv1.Cluster {
	return &fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 1}, Status: fleetv1.ClusterStatus{ID: id}}
}

func answering(id, expected string) facts {
	return facts{link: link{generation: 1, expectedID: expected}, probed: true, health: member.Health{ID: id}, workspaceID: "self"}
}

func TestAClusterIsAMemberOnlyUnderAnIDThatItHasStoredAndStillHears(t *testing.T) {
	duplicate := answering("eu", "")
	duplicate.holder = "first"
	down := answering("", "eu")
	down.health = member.Health{Fault: member.Unreachable, Message: "down"}
	for name, tc := range map[string]struct {
		stored    string
		facts     facts
		reason    string
		statusID  string
		memberID  string
		reachable bool
	}{
		"first contact":                  {"", answering("eu", ""), fleetv1.ReasonReachable, "eu", "", false},
		"the connection has yet to know": {"eu", answering("eu", ""), fleetv1.ReasonReachable, "eu", "eu", false},
		"healthy":                        {"eu", answering("eu", "eu"), fleetv1.ReasonReachable, "eu", "eu", true},
		"down":                           {"eu", down, fleetv1.ReasonUnreachable, "eu", "eu", false},
		"without its token":              {"eu", facts{link: link{invalid: "no secret"}}, fleetv1.ReasonInvalidConnection, "eu", "eu", false},
		"replaced":                       {"eu", answering("us", "eu"), fleetv1.ReasonDifferentCluster, "eu", "eu", false},
		"its own workspace":              {"", answering("self", ""), fleetv1.ReasonSelfJoin, "", "", false},
		"its own workspace, by an edit":  {"self", answering("self", "self"), fleetv1.ReasonSelfJoin, "", "", false},
		"a second name":                  {"", duplicate, fleetv1.ReasonDuplicate, "", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := clusterWithID("eu-1", tc.stored)
			if row := memberOf(cluster, tc.facts); row.ID != tc.memberID || row.Reachable != tc.reachable {
				t.Errorf("the member is %+v, want ID %q and reachable %t", row, tc.memberID, tc.reachable)
			}
			setStatus(cluster, tc.facts, "")
			if ready := meta.FindStatusCondition(cluster.Status.Conditions, fleetv1.ClusterReady); ready.Reason != tc.reason || cluster.Status.ID != tc.statusID {
				t.Errorf("the status is %+v, want reason %s and ID %q", cluster.Status, tc.reason, tc.statusID)
			}
			again := cluster.DeepCopy()
			if setStatus(again, tc.facts, ""); !equality.Semantic.DeepEqual(again, cluster) {
				t.Errorf("the same facts changed the status to %+v", again.Status)
			}
		})
	}
}

func TestStatusWaitsForAProbeOfThePresentSpecAndToken(t *testing.T) {
	cluster := clusterWithID("eu-1", "eu")
	oldSpec, oldToken, unprobed := answering("eu", "eu"), answering("eu", "eu"), answering("", "eu")
	oldSpec.link.generation, oldToken.link.secretVersion, unprobed.probed = 0, "7", false
	for name, f := range map[string]facts{"an older spec": oldSpec, "an older token": oldToken, "no probe": unprobed} {
		if f.current(cluster) {
			t.Errorf("%s counts as current", name)
		}
	}
	if !answering("eu", "eu").current(cluster) {
		t.Error("a probe of the present spec and token does not count")
	}
}

func TestOfTwoClustersThatStoredOneIDTheOlderKeepsIt(t *testing.T) {
	older, newer := clusterWithID("b", "eu"), clusterWithID("a", "eu")
	newer.CreationTimestamp = metav1.NewTime(time.Unix(1, 0))
	stored := map[store.Key]*fleetv1.Cluster{{Name: "b"}: older, {Name: "a"}: newer}
	if holder(older, stored) != "" || holder(newer, stored) != "b" {
		t.Errorf("the holders are %q and %q, want none and b", holder(older, stored), holder(newer, stored))
	}
}
