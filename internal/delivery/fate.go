package delivery

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

// Fate is what becomes of a copy that nothing wants.
type Fate int

// Where claims disagree, the fate that is listed later wins.
const (
	// Unclaimed leaves a copy whose policy is not known, such as one from before its cluster was unjoined.
	Unclaimed Fate = iota
	// Delete removes the copy.
	Delete
	// Protect leaves a copy that holds data which the hub never sent.
	Protect
	// Orphan takes our labels off the copy.
	Orphan
	// Withheld leaves a copy that would be deleted or orphaned, during a suspension, a pause or a hold.
	Withheld
	// Hold leaves the copy for as long as its source cannot be understood.
	Hold
	// Undefined leaves a copy whose kind the workspace has lost, for as long as its source exists.
	Undefined
)

type verdict struct {
	fate Fate
	// sources are those whose claims decided, sorted.
	sources []types.UID
	// cause and why tell what withholds it.
	cause State
	why   string
}

// judge decides the fate of an unwanted copy from the claims that may bear on it. orders holds those of
// their sources that still exist, which know better than the ledger.
func judge(c Copy, live metav1.Object, claims []fleetv1.LedgerClaim, orders map[types.UID]Order) verdict {
	var v verdict
	for _, claim := range bearingOn(c.Object, live, claims) {
		order, exists := orders[claim.Source]
		if exists {
			claim.DeletionPolicy = order.DeletionPolicy
		}
		switch {
		case order.lostDefinition(c.Object.GroupKind, live):
			v.fate = Undefined
		case order.UnsureOfClusters && !order.covers(c.Cluster) && !slices.Contains(order.Leaving, c.Cluster.Name),
			order.UnsureOfObjects && (c.Object.IsNamespace() || !order.selects(c.Object, live.GetLabels())):
			v.fate = max(v.fate, Hold)
		case order.Suspend:
			v.fate, v.cause, v.why = max(v.fate, Withheld), Suspended, order.Name+" is suspended"
		case claim.DeletionPolicy == fleetv1.DeletionPolicyOrphan:
			v.fate = max(v.fate, Orphan)
		default:
			v.fate = max(v.fate, Delete)
		}
		v.sources = append(v.sources, claim.Source)
	}
	if v.fate <= Delete && stamp.Protected(c.Object.GroupKind, live) {
		v.fate = Protect
	}
	slices.Sort(v.sources)
	v.sources = slices.Compact(v.sources)
	return v
}

// bearingOn returns the claims that a copy can have been sent under. If none selects it, as after an
// edit of its labels on the member, that is those which select its kind by label.
func bearingOn(object ObjectID, live metav1.Object, claims []fleetv1.LedgerClaim) []fleetv1.LedgerClaim {
	selecting := slices.DeleteFunc(slices.Clone(claims), func(claim fleetv1.LedgerClaim) bool {
		return len(claim.Objects) == 0 && !inScope(claim.Namespace, claim.Resources, object, live.GetLabels())
	})
	if len(selecting) > 0 {
		return selecting
	}
	return slices.DeleteFunc(slices.Clone(claims), func(claim fleetv1.LedgerClaim) bool {
		return !slices.ContainsFunc(claim.Resources, func(selector fleetv1.ResourceSelector) bool {
			byLabel := selector.LabelSelector != nil
			selector.LabelSelector = nil
			return byLabel && Matches(selector, object, nil)
		})
	})
}
