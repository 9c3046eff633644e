package delivery

import (
	"cmp"
	"slices"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// withPartingClaims returns the claims of a member that cannot be reached, with those of parting orders added.
func (e *Engine) withPartingClaims(pass *reconcile.Pass, cluster store.Key, claims []fleetv1.LedgerClaim) []fleetv1.LedgerClaim {
	var added []fleetv1.LedgerClaim
	for source, order := range e.ordersFor.List(pass, cluster) {
		claim := fleetv1.LedgerClaim{Source: source.UID, Namespace: order.Namespace, Resources: order.Resources, DeletionPolicy: order.DeletionPolicy}
		if order.Parting && !hasClaim(claims, claim) {
			added = append(added, claim)
		}
	}
	slices.SortFunc(added, func(a, b fleetv1.LedgerClaim) int { return cmp.Compare(a.Source, b.Source) })
	return append(claims, added...)
}
