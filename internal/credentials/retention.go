package credentials

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// A member that is no longer selected keeps its identity whenever delivery leaves its Secret there.

// orphans reports whether one of a record's Placements leaves its copies running. Those that exist know
// better than the record.
func (f *Feature) orphans(pass *reconcile.Pass, workspace string, r *record) bool {
	var policies []fleetv1.DeletionPolicy
	for _, uid := range r.Sources {
		if order, exists := f.delivery.Orders.Get(pass, delivery.Source{Workspace: workspace, UID: uid}); exists {
			policies = append(policies, order.DeletionPolicy)
		}
	}
	return len(policies) == 0 && r.Orphan || slices.Contains(policies, fleetv1.DeletionPolicyOrphan)
}

// isWithheld reports whether nothing is pruned for now, on a record's member or by one of its Placements.
func (f *Feature) isWithheld(pass *reconcile.Pass, workspace string, r *record) bool {
	return f.delivery.IsPaused(pass, store.Key{Workspace: workspace, Name: r.Cluster}) || slices.ContainsFunc(r.Sources, func(uid types.UID) bool {
		order, _ := f.delivery.Orders.Get(pass, delivery.Source{Workspace: workspace, UID: uid})
		return order.UnsureOfClusters || order.UnsureOfObjects || order.Suspend
	})
}

// notePlacements stores what has to outlast the Placements of a member's record.
func (f *Feature) notePlacements(pass *reconcile.Pass, workspace string, stored *record) error {
	r := *stored
	p, selected := f.plans.Get(pass, r.seat(workspace))
	if selected {
		r.Sources = p.sources
	}
	if r.Orphan = f.orphans(pass, workspace, &r); r.Orphan && !selected && !f.isWithheld(pass, workspace, &r) {
		// The Secret has been let go, which no later policy undoes.
		r.Sources = nil
	}
	if r.Orphan == stored.Orphan && slices.Equal(r.Sources, stored.Sources) {
		return nil
	}
	if err := pass.Confirm(workspace); err != nil {
		return err
	}
	return reconcile.Quiet(f.records.save(pass, workspace, &r))
}
