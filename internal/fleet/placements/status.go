package placements

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// statusSpacing returns the least time between two looks at one Placement. A look takes time in proportion
// to its clusters, its objects and the copies in trouble, and each copy can ask for one. A hundred clusters cost less than a write a second.
func statusSpacing(placement *fleetv1.Placement) time.Duration {
	last := placement.Status
	if placement.Annotations["meta.helm.sh/release-name"] != "" && meta.IsStatusConditionTrue(last.Conditions, fleetv1.PlacementReady) {
		// Helm reads it right after the writes of an upgrade, so Ready must be taken back at once.
		return 0
	}
	const least, perCluster, perCopy, most = 250 * time.Millisecond, 8 * time.Millisecond, time.Millisecond, 2 * time.Second
	return min(least+(perCluster+perCopy*time.Duration(last.SelectedObjects))*time.Duration(last.SelectedClusters), most)
}

func (f *Feature) registerStatus(r *reconcile.Runtime) {
	reconcile.Manage(f.placements, reconcile.Manager[*fleetv1.Placement]{Name: "placement status", Reconcile: f.updateStatus})
	reconcile.Manage(f.clusterPlacements, reconcile.Manager[*fleetv1.ClusterPlacement]{
		Name: "cluster placement status",
		Reconcile: func(pass *reconcile.Pass, workspace string, whole *fleetv1.ClusterPlacement) error {
			p := spanning(whole)
			err := f.updateStatus(pass, workspace, p.Placement)
			whole.Status = p.Status
			return err
		},
	})
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "placement finalizers", Run: f.keepFinalizer}, f.placements, f.clusterPlacements)
}

// updateStatus edits a Placement's status.
func (f *Feature) updateStatus(pass *reconcile.Pass, workspace string, placement *fleetv1.Placement) error {
	key := keyOf(workspace, placement)
	if !slices.Contains(placement.Finalizers, fleetv1.PlacementFinalizer) || !f.isDue(pass, key, statusSpacing(placement)) {
		return nil
	}
	// Halfway through the derivations, a Placement would seem to select nothing.
	if err := pass.Confirm(workspace); err != nil {
		return err
	}
	p, planned := f.plans.Get(pass, key)
	if !planned || p.uid != placement.UID {
		return nil
	}
	summary := summarise(placement, f.survey(pass, key, p, forStatus))
	status := summary.Object.Status
	if equality.Semantic.DeepEqual(status, placement.Status) || onlyLooking(summary.Findings) {
		return nil
	}
	if meta.IsStatusConditionTrue(status.Conditions, fleetv1.PlacementDelivered) {
		if err := pass.Confirm(workspace); err != nil {
			return err
		}
	}
	placement.Status = status
	return nil
}

// isDue reports whether to look at a Placement now, and otherwise has the pass run when it is time.
func (f *Feature) isDue(pass *reconcile.Pass, key store.Key, spacing time.Duration) bool {
	last, _ := f.evaluated.Peek(key)
	if next := last.Add(spacing); time.Now().Before(next) {
		f.evaluated.Put(pass, key, last)
		pass.RunAgainAt(next)
		return false
	}
	f.evaluated.Put(pass, key, time.Now())
	return true
}

// onlyLooking reports whether every copy matches, and the hub is yet to list some other kind. That
// happens whenever a neighbour sends a new kind, and is over in a moment, so it is worth no write.
func onlyLooking(findings []report.Finding) bool {
	obstacles := atLevel(findings, report.Trouble, report.Waiting)
	return len(obstacles) > 0 && !slices.ContainsFunc(obstacles, func(f report.Finding) bool { return f.Message != stillLooking })
}

// keepFinalizer lets a placement go once the ledgers have its last policy, which may be newer than its last
// copy. It writes only metadata: a whole object would come back normalised, and the hub would own its lists.
func (f *Feature) keepFinalizer(pass *reconcile.Pass, key store.Key) error {
	stored := f.storedAt(pass, key)
	p, exists := f.placementAt(pass, key)
	if !exists || stored == nil {
		return nil
	}
	finalizers := slices.DeleteFunc(slices.Clone(p.Finalizers), func(name string) bool { return name == fleetv1.PlacementFinalizer })
	switch held, deleting := len(finalizers) < len(p.Finalizers), p.DeletionTimestamp != nil; {
	case held != deleting:
		return nil
	case !deleting:
		finalizers = append(finalizers, fleetv1.PlacementFinalizer)
	case !f.delivery.PolicyRecorded(pass, delivery.Source{Workspace: key.Workspace, UID: p.UID}, p.Spec.DeletionPolicy):
		return reconcile.Stall(errors.New("a ledger has another deletionPolicy"))
	}
	return pass.PatchMetadata(resourceOf(key.Namespace), stored, map[string]any{"finalizers": finalizers})
}
