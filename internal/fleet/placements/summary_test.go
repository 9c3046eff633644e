package placements

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/member"
)

func wantOf(hash string) delivery.Want {
	return delivery.Want{Manifest: &manifest.Manifest{Hash: hash}}
}

// edit has other content wanted for a cluster's first copy.
func edit(c *clusterSurvey) {
	first := &c.copies[0]
	first.want = wantOf("next")
	first.observed = first.observed.For(delivery.WantKey{}, first.want)
}

// healthy returns the survey of a Placement whose every copy is delivered and ready.
func healthy(clusters, objects int) survey {
	s := survey{plan: plan{generation: 3, scope: scope{all: true}}}
	for i := range objects {
		s.picks = append(s.picks, pick{object: delivery.ObjectID{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: "shop", Name: fmt.Sprint("x", i)}})
	}
	for i := range clusters {
		cluster := clusterSurvey{name: fmt.Sprint("c", i), selected: true, member: member.Member{Reachable: true}}
		for _, p := range s.picks {
			cluster.copies = append(cluster.copies, copySurvey{p.object, wantOf("now"), delivery.Observation{State: delivery.Delivered, Hash: "now"}})
		}
		s.clusters, s.plan.targets = append(s.clusters, cluster), append(s.plan.targets, target{cluster: cluster.name, chosen: true})
	}
	return s
}

func TestConditionsClaimNoMoreThanWasObserved(t *testing.T) {
	down := member.Member{Problem: "no route"}
	leftover := func(fate delivery.Fate) []delivery.Leftover {
		return []delivery.Leftover{{Fate: fate, Message: "is left over"}}
	}
	tests := map[string]struct {
		change           func(s *survey, c *clusterSurvey)
		delivered, ready string
	}{
		"all is well":            {func(*survey, *clusterSurvey) {}, "True Delivered", "True Healthy"},
		"a copy is not healthy":  {func(_ *survey, c *clusterSurvey) { c.copies[0].observed.Lack = "no pods" }, "True Delivered", "False Unhealthy"},
		"a copy was never seen":  {func(_ *survey, c *clusterSurvey) { c.copies[0].observed = delivery.Observation{} }, "False Progressing", "False Progressing"},
		"older content was seen": {func(_ *survey, c *clusterSurvey) { edit(c) }, "False Progressing", "False Progressing"},
		"a kind is not read yet": {func(_ *survey, c *clusterSurvey) {
			c.unread = map[schema.GroupKind]error{{Kind: "Secret"}: member.ErrUnsynced}
		}, "False Progressing", "False Progressing"},
		"a member is down":       {func(_ *survey, c *clusterSurvey) { c.member = down }, "Unknown Unreachable", "Unknown Unreachable"},
		"and has missed an edit": {func(_ *survey, c *clusterSurvey) { c.member = down; edit(c) }, "False Unreachable", "False Unreachable"},
		"or is not selected":     {func(_ *survey, c *clusterSurvey) { c.member, c.selected, c.copies = down, false, nil }, "True Delivered", "True Healthy"},
		"or is retiring":         {func(_ *survey, c *clusterSurvey) { c.member, c.selected = down, false }, "True Delivered", "True Healthy"},
		"a copy is held":         {func(_ *survey, c *clusterSurvey) { c.copies[0].observed.State = delivery.Held }, "False Held", "False Held"},
		"a copy is yet to go":    {func(s *survey, _ *clusterSurvey) { s.leftovers = leftover(delivery.Delete) }, "False Progressing", "False Progressing"},
		"a claim is left":        {func(s *survey, _ *clusterSurvey) { s.leftovers = leftover(delivery.Protect) }, "True Delivered", "True Healthy"},
		"trouble comes before waiting": {func(s *survey, c *clusterSurvey) {
			edit(&s.clusters[0])
			c.copies[1].observed.State = delivery.Conflict
		}, "False Conflict", "False Conflict"},
		"all that matches stays home": {func(s *survey, _ *clusterSurvey) {
			*s = healthy(2, 0)
			s.picks = []pick{{exclusion: selection.Exclusion{Why: "it is an event", Routine: true}}}
		}, "False NothingSelected", "False NothingSelected"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := healthy(2, 2)
			test.change(&s, &s.clusters[1])
			status := summarise(&fleetv1.Placement{}, s).Object.Status
			for conditionType, want := range map[string]string{fleetv1.PlacementDelivered: test.delivered, fleetv1.PlacementReady: test.ready} {
				got := meta.FindStatusCondition(status.Conditions, conditionType)
				if string(got.Status)+" "+got.Reason != want || got.ObservedGeneration != 3 || got.Message == "" {
					t.Errorf("want %s %s, got %+v", conditionType, want, got)
				}
			}
		})
	}
}

func TestAStatusIsBoundedAndTheSameForTheSameFacts(t *testing.T) {
	s := healthy(80, 40)
	for _, cluster := range s.clusters[30:] {
		for i := range cluster.copies {
			cluster.copies[i].observed = delivery.Observation{State: delivery.Refused, Hash: "now", Message: strings.Repeat("no ", 5000), Notes: []string{"note"}}
		}
	}
	first := summarise(&fleetv1.Placement{}, s).Object
	if size := len(fmt.Sprint(first.Status)); size > 40_000 || first.Status.Clusters[0].Delivered != 0 {
		t.Errorf("the status has %d bytes, and begins with %+v", size, first.Status.Clusters[0])
	}
	for _, cluster := range s.clusters {
		rand.Shuffle(len(cluster.copies), reflect.Swapper(cluster.copies))
	}
	if second := summarise(first, s).Object; !reflect.DeepEqual(first, second) {
		t.Error("another order of copies gives another status")
	}
}

func TestAHundredClustersCostAPlacementLessThanAWriteASecond(t *testing.T) {
	if spacing := statusSpacing(summarise(&fleetv1.Placement{}, healthy(100, 1)).Object); spacing < time.Second {
		t.Errorf("its status may be written every %s", spacing)
	}
}
