package rollouts

import (
	"errors"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/stepping"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// restFactor is how many times as long as a look at all copies took the controller rests before the
// next. Each copy can ask for one, so a large rollout would otherwise keep a core busy.
const restFactor = 3

// clock is what the controller remembers between runs. After a restart, edits settle anew.
type clock struct {
	// digest is the candidate's, which it has had since edited.
	digest string
	edited time.Time
	rested time.Time
}

// run advances a rollout. A write that the workspace refuses, as by a quota or a policy, goes into the status.
func (f *Feature) run(pass *reconcile.Pass, key Key) error {
	err := f.advance(pass, key)
	var refusal apierrors.APIStatus
	if errors.As(err, &refusal) && !lostRace(err) {
		f.refusals.Put(pass, key, refusal.Status().Message)
		return reconcile.Quiet(err)
	}
	if last, refused := f.refusals.Peek(key); refused && err != nil {
		f.refusals.Put(pass, key, last)
	}
	return err
}

func lostRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// advance takes a rollout one step further, or removes all trace of one that has no placement.
func (f *Feature) advance(pass *reconcile.Pass, key Key) error {
	c, _ := f.clocks.Peek(key)
	defer func() { f.clocks.Put(pass, key, c) }()
	if time.Now().Before(c.rested) {
		pass.RunAgainAt(c.rested)
		return reconcile.Stall(errors.New("resting"))
	}
	stored, recorded := f.records.Get(pass, key)
	subject, placed := f.Subjects.Get(pass, key)
	// From here on the wants are those of this record, so what is observed of them is about it.
	if err := pass.Confirm(key.Workspace); err != nil {
		return err
	}
	switch {
	case !placed && recorded:
		return f.remove(pass, key, stored)
	case !placed:
		return nil
	case !recorded:
		_, err := f.records.Create(pass, key.Workspace, newRecord(key, subject))
		return err
	}

	next := stored.DeepCopy()
	var err error
	if next.Spec, err = f.follow(pass, key, subject, next.Spec, &c); err != nil {
		return err
	}
	fleet := f.fleet(subject)
	if stepping.Moving(next.Spec) {
		fleet.Clusters = f.standings(pass, key, subject, next.Spec)
		c.rested = time.Now().Add(restFactor * time.Since(fleet.Now))
	}
	var wake time.Time
	if next.Spec, wake = stepping.Step(next.Spec, fleet); !wake.IsZero() {
		pass.RunAgainAt(wake)
	}
	if equality.Semantic.DeepEqual(next.Spec, stored.Spec) {
		return f.sweep(pass, key, stored.Spec)
	}
	if len(next.Spec.History) < len(stored.Spec.History) || next.Spec.Target != stored.Spec.Target {
		f.forgetReplicas(pass, key, &next.Spec)
	}
	_, err = f.records.Update(pass, key.Workspace, next)
	return err
}

func newRecord(key Key, subject Subject) *fleetv1.PlacementRollout {
	return &fleetv1.PlacementRollout{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Spec:       fleetv1.RolloutRecord{Placement: subject.Placement.Name},
	}
}

// isSettling reports whether the workspace has edits that are in no revision yet. A placement that has
// never selected anything has nothing to roll out.
func isSettling(record fleetv1.RolloutRecord, now *candidate) bool {
	return now != nil && now.Digest != stepping.Latest(record).Digest && (now.objects > 0 || len(record.History) > 0)
}

// follow brings the workspace's objects into the record: their replicas at once, and the rest as a
// revision once it has settled.
func (f *Feature) follow(pass *reconcile.Pass, key Key, subject Subject, record fleetv1.RolloutRecord, c *clock) (fleetv1.RolloutRecord, error) {
	now, ok := f.candidates.Get(pass, key)
	if !ok {
		return record, nil
	}
	if record.Replicas == nil {
		record.Replicas = map[string]int32{}
	}
	maps.Copy(record.Replicas, now.replicas)

	// What a placement has delivered already is cut at once, so that the next edit has it to fall back on.
	if delivered := c.digest == "" && subject.Edited && len(record.History) == 0; c.digest != now.Digest && !delivered {
		c.edited = time.Now()
	}
	c.digest = now.Digest
	if !isSettling(record, now) || subject.Unsure {
		return record, nil
	}
	if settled := c.edited.Add(subject.Strategy.Settle.Or(stepping.DefaultSettle)); time.Now().Before(settled) {
		pass.RunAgainAt(settled)
		return record, nil
	}
	// Halfway through the derivations, the candidate would lack objects.
	if err := pass.Confirm(key.Workspace); err != nil {
		return record, err
	}
	return f.cut(pass, key, record, now)
}

// forgetReplicas drops the counts of workloads that neither the workspace nor any revision has.
func (f *Feature) forgetReplicas(pass *reconcile.Pass, key Key, record *fleetv1.RolloutRecord) {
	gone := maps.Clone(record.Replicas)
	if now, ok := f.candidates.Get(pass, key); ok {
		maps.DeleteFunc(gone, func(name string, _ int32) bool { _, has := now.replicas[name]; return has })
	}
	for i := 0; i < len(record.History) && len(gone) > 0; i++ {
		items, err := f.shelf(key).Index(record.History[i].Digest)
		if err != nil {
			return
		}
		maps.DeleteFunc(gone, func(name string, _ int32) bool { _, has := items[name]; return has })
	}
	for name := range gone {
		delete(record.Replicas, name)
	}
}
