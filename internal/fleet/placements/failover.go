package placements

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/schedule"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// proposeClusters returns the decision that a placement calls for now.
func (f *Feature) proposeClusters(pass *reconcile.Pass, c *choice) (next fleetv1.ClusterDecision) {
	if c.Spec.Failover != nil && c.isStored() {
		next = f.failOver(pass, c)
	}
	c.choose(&next)
	acted := slices.Equal(next.Chosen, c.before.Chosen) && slices.Equal(next.Retiring, c.before.Retiring)
	if acted && len(next.Retiring) > 0 && f.areReplaced(pass, c, next) {
		next.Retiring = nil
	}
	return next
}

// failOver returns a decision that holds only the state of the outage. A cluster's clock is the time at
// which its stored Ready condition turned false, so it runs on through a restart of the hub.
func (f *Feature) failOver(pass *reconcile.Pass, c *choice) fleetv1.ClusterDecision {
	var members []schedule.Member
	for _, cluster := range c.joined {
		row, _ := f.members.Get(pass, store.Key{Workspace: c.workspace, Name: cluster.Name})
		members = append(members, standingOf(cluster, row))
	}
	outage := schedule.Outage{Failed: c.before.Failed, Standstill: c.before.Standstill}
	if c.before.Resumed != nil {
		outage.Resumed = c.before.Resumed.Time
	}
	outage, again := outage.Next(members, c.Spec.Failover.After.Or(5*time.Minute), time.Now())
	if !again.IsZero() {
		pass.RunAgainAt(again)
	}
	next := fleetv1.ClusterDecision{Failed: outage.Failed, Standstill: outage.Standstill}
	if !outage.Resumed.IsZero() {
		next.Resumed = new(metav1.NewTime(outage.Resumed.Truncate(time.Second)))
	}
	return next
}

// standingOf takes a member to be back only once its stored condition says so too. Replicas are divided by that,
// and a failover that came first would give the member none.
func standingOf(cluster *fleetv1.Cluster, row member.Member) schedule.Member {
	m := schedule.Member{Name: cluster.Name, Reachable: row.Reachable && isReady(cluster)}
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, fleetv1.ClusterReady); ready != nil && ready.Status == metav1.ConditionFalse && row.Problem != "" {
		// The stored time is rounded down.
		m.Lost = ready.LastTransitionTime.Add(time.Second)
	}
	return m
}

// areReplaced reports whether the retiring clusters can let go of their copies: every copy on the chosen
// ones is delivered, and healthy too unless the copies that it replaces are known not to be.
func (f *Feature) areReplaced(pass *reconcile.Pass, c *choice, decision fleetv1.ClusterDecision) bool {
	for key, remarks := range f.remarksOn.List(pass, keyOf(c.workspace, c.Placement)) {
		if key.division && len(decision.Chosen) > 0 && len(atLevel(remarks, report.Trouble, report.Waiting)) > 0 {
			return false
		}
	}
	reports := f.delivery.ReportsBy(pass, delivery.Source{Workspace: c.workspace, UID: c.UID})
	working := map[delivery.ObjectID]bool{}
	for _, r := range reports {
		if cluster := r.Key.Copy.Cluster; has(decision.Retiring, cluster.Name) {
			m, _ := f.members.Get(pass, cluster)
			ailing := m.Reachable && r.Observation.State == delivery.Delivered && r.Observation.Lack != ""
			working[r.Key.Copy.Object] = working[r.Key.Copy.Object] || !ailing
		}
	}
	return !slices.ContainsFunc(reports, func(r delivery.Report) bool {
		return has(decision.Chosen, r.Key.Copy.Cluster.Name) &&
			(r.Observation.State != delivery.Delivered || r.Observation.Lack != "" && working[r.Key.Copy.Object])
	})
}
