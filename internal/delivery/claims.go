package delivery

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// A source has a claim for each selection under which a member may hold copies, and one more that lists
// the copies which it wants besides.

// isRecorded reports whether the ledger has what it takes to find the copy, and to know its policy,
// after everything that wants it has gone. It asks for the entries that are missing.
func (s *sending) isRecorded(bids []bid) bool {
	s.query, _ = s.recorded.kinds.Get(s.pass, kindOn{s.copy.Cluster, s.copy.Object.GroupKind})
	covered := false
	for _, b := range bids {
		if b.want.Manifest != nil && b.want.Hash() == s.want.Hash() && s.isClaimed(b) {
			covered = true
		}
	}
	return s.query.Kind == s.want.Kind && covered
}

func (s *sending) isClaimed(b bid) bool {
	object, labels := s.copy.Object, b.want.Manifest.Labels()
	if !b.order.selects(object, labels) {
		s.unlisted.Put(s.pass, b.key, struct{}{})
		claims, _ := s.recorded.listed.Get(s.pass, s.copy)
		return slices.ContainsFunc(claims, func(claim fleetv1.LedgerClaim) bool { return claim.Source == b.key.Source })
	}
	claims, _ := s.recorded.claims.Get(s.pass, site{s.copy.Cluster, b.order.Namespace})
	return slices.ContainsFunc(claims, func(claim fleetv1.LedgerClaim) bool {
		return claim.Source == b.key.Source && inScope(claim.Namespace, claim.Resources, object, labels)
	})
}

// claimsOn returns the claims that may bear on a copy.
func (e *Engine) claimsOn(pass *reconcile.Pass, c Copy) []fleetv1.LedgerClaim {
	listed, _ := e.recorded.listed.Get(pass, c)
	wide, _ := e.recorded.claims.Get(pass, site{cluster: c.Cluster})
	if c.Object.Home() == "" {
		return slices.Concat(listed, wide)
	}
	local, _ := e.recorded.claims.Get(pass, site{c.Cluster, c.Object.Home()})
	return slices.Concat(listed, wide, local)
}

// nextClaims returns the claims of the present orders, and the earlier ones that still have a use.
func (e *Engine) nextClaims(pass *reconcile.Pass, cluster store.Key, record fleetv1.LedgerSpec) []fleetv1.LedgerClaim {
	var claims []fleetv1.LedgerClaim
	for source, order := range e.ordersFor.List(pass, cluster) {
		if order.Namespace != "" || len(order.Resources) > 0 {
			claims = append(claims, fleetv1.LedgerClaim{
				Source: source.UID, Namespace: order.Namespace, Resources: order.Resources, DeletionPolicy: order.DeletionPolicy,
			})
		}
	}
	for _, claim := range record.Claims {
		if len(claim.Objects) == 0 && !hasClaim(claims, claim) && !e.caughtUp(pass, cluster, record.Kinds, claim) {
			claims = append(claims, claim)
		}
	}
	claims = append(claims, e.nextLists(pass, cluster, record)...)
	slices.SortStableFunc(claims, func(a, b fleetv1.LedgerClaim) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Source, b.Source))
	})
	return claims
}

// caughtUp reports whether a member is known to hold nothing that awaits a claim's policy.
func (e *Engine) caughtUp(pass *reconcile.Pass, cluster store.Key, kinds []fleetv1.LedgerKind, claim fleetv1.LedgerClaim) bool {
	return !e.expectsLateWrites(pass) && !e.creatingIn.Has(pass, site{cluster, claim.Namespace}) &&
		!e.leftovers.awaiting.Has(pass, claimOn{cluster, claim.Source}) &&
		!slices.ContainsFunc(kinds, func(kind fleetv1.LedgerKind) bool { return !e.inSight(pass, cluster, kind) })
}

// lateWrites is how long after a leader has lost its lease one of its requests may still reach a member.
const lateWrites = time.Minute

// expectsLateWrites reports whether an earlier leader may yet create a copy. Claims are kept for that long, so that
// it is found and pruned.
func (e *Engine) expectsLateWrites(pass *reconcile.Pass) bool {
	until := e.runtime.Since().Add(lateWrites)
	if !e.runtime.Store().HasPredecessor() || time.Now().After(until) {
		return false
	}
	pass.RunAgainAt(until)
	return true
}

// nextLists returns the claims that list objects: those that senders ask for, and those that still have a use.
func (e *Engine) nextLists(pass *reconcile.Pass, cluster store.Key, record fleetv1.LedgerSpec) []fleetv1.LedgerClaim {
	lists := map[types.UID]fleetv1.LedgerClaim{}
	for _, claim := range record.Claims {
		claim.Objects = slices.DeleteFunc(slices.Clone(claim.Objects), func(object fleetv1.LedgerObject) bool {
			return !e.needsListing(pass, Copy{cluster, objectID(object)}, claim.Source, record.Kinds)
		})
		if len(claim.Objects) > 0 {
			lists[claim.Source] = claim
		}
	}
	for _, key := range e.unlistedOn.Keys(pass, cluster) {
		order, ordered := e.terms.Get(pass, key.source())
		if !ordered || !e.isWantedBy(pass, key.Copy, key.Source) {
			continue
		}
		id := key.Copy.Object
		object := fleetv1.LedgerObject{Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
		policy := cmp.Or(lists[key.Source].DeletionPolicy, order.DeletionPolicy)
		lists[key.Source] = fleetv1.LedgerClaim{Source: key.Source, DeletionPolicy: policy, Objects: append(lists[key.Source].Objects, object)}
	}
	claims := slices.Collect(maps.Values(lists))
	for i := range claims {
		slices.SortFunc(claims[i].Objects, compareObjects)
		claims[i].Objects = slices.Compact(claims[i].Objects)
	}
	return claims
}

// needsListing reports whether a source wants a copy, or the member may still have it and await the source's policy.
func (e *Engine) needsListing(pass *reconcile.Pass, c Copy, source types.UID, kinds []fleetv1.LedgerKind) bool {
	if e.isWantedBy(pass, c, source) {
		return true
	}
	_, creating := e.creating.Get(pass, c)
	left, isLeft := e.leftovers.rows.Get(pass, c)
	return creating || e.expectsLateWrites(pass) || isLeft && left.fate != Protect || slices.ContainsFunc(kinds, func(kind fleetv1.LedgerKind) bool {
		return memberKind(kind).GroupKind() == c.Object.GroupKind && !e.inSight(pass, c.Cluster, kind)
	})
}

func (e *Engine) isWantedBy(pass *reconcile.Pass, c Copy, source types.UID) bool {
	e.board.wantsChanged.Track(pass, c)
	return slices.ContainsFunc(e.board.peek(c).wants, func(w keptWant) bool { return w.by.source == source })
}

func objectID(object fleetv1.LedgerObject) ObjectID {
	return ObjectID{schema.GroupKind{Group: object.Group, Kind: object.Kind}, object.Namespace, object.Name}
}

func compareObjects(a, b fleetv1.LedgerObject) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// hasClaim reports whether one of the claims is the same source's, and covers all that this one does.
func hasClaim(claims []fleetv1.LedgerClaim, claim fleetv1.LedgerClaim) bool {
	return slices.ContainsFunc(claims, func(other fleetv1.LedgerClaim) bool {
		return other.Source == claim.Source && other.Namespace == claim.Namespace && equality.Semantic.DeepEqual(other.Resources, claim.Resources) &&
			!slices.ContainsFunc(claim.Objects, func(object fleetv1.LedgerObject) bool {
				_, found := slices.BinarySearchFunc(other.Objects, object, compareObjects)
				return !found
			})
	})
}
