package placements

import (
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/schedule"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// ceilingLife is how long a cluster that failed to schedule replicas is given no more. Without it, a
// replica could pass between two full clusters for ever.
const ceilingLife = 30 * time.Minute

func (f *Feature) registerDivisions(r *reconcile.Runtime) {
	scalable := indexPicks(f.picks, func(key pickKey, p pick) (pickKey, bool) { return key, p.replicas != nil })
	reconcile.Derive(r, "replica divisions", workspaceOfPick, f.deriveDivision, scalable, f.dividedFor)
}

func divisionKey(plan plan, object delivery.ObjectID) store.Key {
	return decisionKey(plan.key.Workspace, "replicas", plan.uid, object.Group, object.Kind, object.Namespace, object.Name)
}

// replicasOf returns an object's replicas, and whether a plan divides them.
func replicasOf(plan plan, p pick, c content) (int32, bool) {
	if !plan.spec.Replicas.Divides() || p.replicas == nil || c.manifest == nil {
		return 0, false
	}
	replicas, found, _ := unstructured.NestedInt64(c.manifest.Body, p.replicas...)
	return int32(min(max(replicas, 0), schedule.Unlimited)), found
}

// weigh returns a cluster's weight and bounds.
func weigh(policy *fleetv1.ReplicaPolicy, t target) schedule.Target {
	weighed := schedule.Target{Name: t.cluster, Weight: 1, Max: schedule.Unlimited, Room: schedule.Unlimited}
	if i := slices.IndexFunc(policy.Weights, func(w fleetv1.ReplicaWeight) bool { return w.Clusters.Matches(t.cluster, t.labels) }); i >= 0 {
		entry := policy.Weights[i]
		weighed.Weight, weighed.Min, weighed.Max = ptr.Deref(entry.Weight, 1), entry.Min, ptr.Deref(entry.Max, schedule.Unlimited)
	}
	return weighed
}

// deriveDivision proposes the shares of one workload. They are dropped once this no longer does.
func (f *Feature) deriveDivision(pass *reconcile.Pass, key pickKey) error {
	p, c, picked := f.workloadAt(pass, key)
	plan, _ := f.plans.Get(pass, key.placement)
	if !picked || !plan.spec.Replicas.Divides() {
		return nil
	}
	at := divisionKey(plan, p.object)
	spec := f.decided(pass, at)
	replicas, divided := replicasOf(plan, p, c)
	if !divided {
		if c.manifest == nil && spec.Replicas != nil {
			f.propose(pass, at, spec)
		}
		return nil
	}

	d := f.dividing(pass, plan, p, c, spec.Replicas)
	next, unread := d.divide(replicas)
	if unread != "" {
		f.remarks.Put(pass, remarkKey{key.placement, p.object, true}, []report.Finding{waitingFor(p.object.String(), "waits for the free capacity of cluster "+unread+" to be read")})
		if spec.Replicas != nil {
			f.propose(pass, at, spec)
		}
		return nil
	}
	remarks := d.remarks(next, replicas)
	if !f.propose(pass, at, fleetv1.DecisionSpec{About: "the replicas of " + p.object.String() + " under " + plan.name(), Replicas: next}) {
		remarks = []report.Finding{waitingFor(p.object.String(), awaitsDivision)}
	}
	f.remarks.Put(pass, remarkKey{key.placement, p.object, true}, remarks)
	return nil
}

// dividing is one division of one workload.
type dividing struct {
	capacity
	plan   plan
	before fleetv1.ReplicaDecision
	// hurried takes the capacity that has not been read to be unlimited.
	hurried bool
}

func (f *Feature) dividing(pass *reconcile.Pass, plan plan, p pick, c content, before *fleetv1.ReplicaDecision) dividing {
	return dividing{capacity: f.capacityFor(pass, plan, p, c), plan: plan, before: ptr.Deref(before, fleetv1.ReplicaDecision{})}
}

// divide returns the shares that the workload should have now, unless it names a cluster that has yet to be read.
func (d dividing) divide(replicas int32) (next *fleetv1.ReplicaDecision, unread string) {
	next = &fleetv1.ReplicaDecision{Basis: d.plan.basis, Skipped: d.before.Skipped, Shares: map[string]int32{}, Retiring: d.retiring(), Ceilings: map[string]fleetv1.Ceiling{}}
	problem := schedule.Division{Workload: d.object.String(), Replicas: replicas, Afresh: d.before.Basis != d.plan.basis}
	closed := slices.Clone(d.plan.failed)
	var chosen []target
	for _, t := range d.plan.targets {
		if !t.chosen {
			continue
		}
		chosen, problem.Targets = append(chosen, t), append(problem.Targets, d.bound(t, next))
		if t.cordoned || t.unreachable {
			closed = append(closed, t.cluster)
		} else if has(d.before.Skipped, t.cluster) {
			problem.Afresh = true
		}
	}
	if problem.Afresh {
		next.Skipped = slices.Sorted(slices.Values(closed))
	}

	shares := problem.Shares()
	// Capacity only limits growth, and costs a list of all a member's pods, so it is read only for that.
	if grows(problem.Targets, shares) {
		for i, t := range chosen {
			room, known := d.room(t)
			if !known && !d.hurried {
				unread = t.cluster
			}
			problem.Targets[i].Room = min(problem.Targets[i].Room, max(room, problem.Targets[i].Current))
		}
		shares = problem.Shares()
	}
	for i, share := range shares {
		if share > 0 {
			next.Shares[chosen[i].cluster] = share
		}
	}
	return next, unread
}

// bound returns a cluster as the division sees it, free capacity aside, and enters its ceiling in next.
func (d dividing) bound(t target, next *fleetv1.ReplicaDecision) schedule.Target {
	bounded := weigh(d.plan.spec.Replicas, t)
	bounded.Current = d.before.Shares[t.cluster]
	if t.cordoned {
		bounded.Max = min(bounded.Max, bounded.Current)
	}
	if t.unreachable {
		bounded.Room = bounded.Current
	}
	ceiling := d.before.Ceilings[t.cluster]
	census := d.census(t)
	able := census.Bound + census.Waiting
	if census.Stuck > 0 && able < bounded.Current {
		ceiling.Replicas, bounded.Room = able, able
		if !time.Now().Before(ceiling.Until.Time) {
			ceiling.Until = metav1.NewTime(time.Now().Add(ceilingLife).Truncate(time.Minute))
		}
	}
	if time.Now().Before(ceiling.Until.Time) {
		next.Ceilings[t.cluster] = ceiling
		// What it has come to run after all is not taken from it.
		if census.Stuck == 0 || able >= bounded.Current {
			bounded.Room = min(bounded.Room, max(ceiling.Replicas, bounded.Current))
		}
		d.pass.RunAgainAt(ceiling.Until.Time)
	}
	return bounded
}

// retiring returns the replicas that the retiring clusters keep: those that they had when they were ousted.
func (d dividing) retiring() map[string]int32 {
	kept := map[string]int32{}
	for _, t := range d.plan.targets {
		share := d.before.Retiring[t.cluster]
		if !t.chosen {
			share = max(share, d.before.Shares[t.cluster])
		}
		if t.retiring && share > 0 {
			kept[t.cluster] = share
		}
	}
	return kept
}

func grows(targets []schedule.Target, shares []int32) bool {
	for i, t := range targets {
		if shares[i] > t.Current {
			return true
		}
	}
	return false
}

func (d dividing) remarks(division *fleetv1.ReplicaDecision, replicas int32) []report.Finding {
	var found []report.Finding
	if unplaced := replicas - sum(division.Shares); unplaced > 0 && len(d.plan.targets) > 0 {
		found = append(found, report.Finding{
			Level: report.Trouble, Reason: fleetv1.ReasonUnschedulable, Object: d.object.String(),
			Message: fmt.Sprintf("has no place for %d of its %d replicas: every cluster is at its max, or cordoned", unplaced, replicas),
		})
	}
	for _, cluster := range slices.Sorted(maps.Keys(division.Ceilings)) {
		found = append(found, report.Finding{
			Level: report.Note, Cluster: cluster, Object: d.object.String(),
			Message: fmt.Sprintf("could not schedule more than %s there, so the others go wherever there is room", plural(int(division.Ceilings[cluster].Replicas), "replica")),
		})
	}
	return found
}
