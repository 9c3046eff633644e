package rollouts

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/stepping"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// cut stores a revision, and returns the record that has it. The PlacementRevision is written before
// its content, so that whatever a failure leaves behind is found by sweep.
func (f *Feature) cut(pass *reconcile.Pass, key Key, record fleetv1.RolloutRecord, now *candidate) (fleetv1.RolloutRecord, error) {
	for {
		name := stepping.Name(record, now.Digest)
		ours, err := f.claim(pass, key, name, now)
		if err != nil {
			return record, err
		}
		if ours {
			return stepping.Cut(record, name, now.Digest, time.Now()), f.shelf(key).Save(pass, now.Snapshot)
		}
		// The count is stored with the revision that it names, so it rises once however often this is tried.
		record.CollisionCount++
	}
}

// claim makes the revision of a name, or takes up one that has the same content. It reports false, and
// leaves the object as it is, if the name is taken by other content or by another placement.
func (f *Feature) claim(pass *reconcile.Pass, key Key, name string, now *candidate) (bool, error) {
	revision, exists := f.revisions.Get(pass, Key{Workspace: key.Workspace, Namespace: key.Namespace, Name: name})
	if !exists {
		_, err := f.revisions.Create(pass, key.Workspace, &fleetv1.PlacementRevision{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name, Labels: map[string]string{fleetv1.RolloutLabel: key.Name}},
			Spec:       fleetv1.PlacementRevisionSpec{Digest: now.Digest, Objects: now.objects},
		})
		return true, err
	}
	if owner := revision.Labels[fleetv1.RolloutLabel]; revision.Spec.Digest != now.Digest || owner != "" && owner != key.Name {
		return false, nil
	}
	revision = revision.DeepCopy()
	metav1.SetMetaDataLabel(&revision.ObjectMeta, fleetv1.RolloutLabel, key.Name)
	_, err := f.revisions.Update(pass, key.Workspace, revision)
	return true, err
}

// sweep deletes the revisions that a stored record does not have, and first the content that only they had.
func (f *Feature) sweep(pass *reconcile.Pass, key Key, record fleetv1.RolloutRecord) error {
	dropped := slices.DeleteFunc(f.revisions.List(pass, key.Workspace, key.Namespace), func(revision *fleetv1.PlacementRevision) bool {
		return revision.Labels[fleetv1.RolloutLabel] != key.Name || stepping.Entry(record, revision.Name).Name != ""
	})
	if len(dropped) == 0 {
		return nil
	}
	var kept []string
	for _, entry := range record.History {
		kept = append(kept, entry.Digest)
	}
	if err := f.shelf(key).Keep(pass, kept...); err != nil {
		return err
	}
	for _, revision := range dropped {
		if err := f.revisions.Delete(pass, key.Workspace, revision); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes a rollout. Its history goes first, since the placement may get a rollout again before
// the rest has gone.
func (f *Feature) remove(pass *reconcile.Pass, key Key, stored *fleetv1.PlacementRollout) error {
	if len(stored.Spec.History) > 0 {
		emptied := stored.DeepCopy()
		emptied.Spec = fleetv1.RolloutRecord{Placement: stored.Spec.Placement}
		_, err := f.records.Update(pass, key.Workspace, emptied)
		return err
	}
	if err := f.sweep(pass, key, stored.Spec); err != nil {
		return err
	}
	return f.records.Delete(pass, key.Workspace, stored)
}
