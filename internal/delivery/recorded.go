package delivery

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// recorded is the stored ledgers of joined members, cut into rows, so that a write to a ledger wakes
// only the copies that it concerns.
type recorded struct {
	kinds   *reconcile.Table[kindOn, member.Query]
	kindsOn *reconcile.Index[store.Key, kindOn, member.Query]
	claims  *reconcile.Table[site, []fleetv1.LedgerClaim]
	// listed has the claims that name a copy, each with that one object.
	listed   *reconcile.Table[Copy, []fleetv1.LedgerClaim]
	claimsBy *reconcile.Index[Source, site, []fleetv1.LedgerClaim]
	// keptRuns goes the other way: it has the Jobs that features ask the ledgers to keep.
	keptRuns   *reconcile.Table[Run, struct{}]
	keptRunsOf *reconcile.Index[types.UID, Run, struct{}]
}

type kindOn struct {
	cluster store.Key
	kind    schema.GroupKind
}

func newRecorded(r *reconcile.Runtime) recorded {
	kinds := reconcile.NewTable[kindOn, member.Query](r, nil)
	claims := reconcile.NewTable[site, []fleetv1.LedgerClaim](r, nil)
	runs := reconcile.NewTable[Run, struct{}](r, nil)
	return recorded{
		kinds:   kinds,
		kindsOn: reconcile.NewIndex(kinds, func(key kindOn, _ member.Query) []store.Key { return []store.Key{key.cluster} }),
		claims:  claims,
		listed:  reconcile.NewTable[Copy, []fleetv1.LedgerClaim](r, nil),
		claimsBy: reconcile.NewIndex(claims, func(at site, claims []fleetv1.LedgerClaim) []Source {
			var sources []Source
			for _, claim := range claims {
				sources = append(sources, Source{at.cluster.Workspace, claim.Source})
			}
			return sources
		}),
		keptRuns:   runs,
		keptRunsOf: reconcile.NewIndex(runs, func(run Run, _ struct{}) []types.UID { return []types.UID{run.Job} }),
	}
}

// readLedger puts a ledger's rows, and has its kinds watched. A member that has left has no rows, so
// nothing is sent to it or pruned there.
func (e *Engine) readLedger(pass *reconcile.Pass, cluster store.Key) error {
	ledger, stored := e.ledgers.Get(pass, cluster)
	m, _ := e.members.Get(pass, cluster)
	if !stored || m.ID != ledger.Spec.Member {
		return nil
	}
	for _, kind := range ledger.Spec.Kinds {
		query := e.copiesQuery(cluster, memberKind(kind))
		e.recorded.kinds.Put(pass, kindOn{cluster, query.Kind.GroupKind()}, query)
		e.objects.Need(pass, query, cluster)
	}
	if len(ledger.Spec.Claims) > 0 && !m.Scope.Limited() {
		e.objects.Need(pass, NamespacesQuery(cluster), cluster)
	}
	claims, listed := map[string][]fleetv1.LedgerClaim{}, map[ObjectID][]fleetv1.LedgerClaim{}
	for _, claim := range ledger.Spec.Claims {
		objects := claim.Objects
		for i, object := range objects {
			claim.Objects = objects[i : i+1]
			listed[objectID(object)] = append(listed[objectID(object)], claim)
		}
		claim.Objects = nil
		claims[claim.Namespace] = append(claims[claim.Namespace], claim)
	}
	for object, naming := range listed {
		e.recorded.listed.Put(pass, Copy{cluster, object}, naming)
	}
	for namespace, in := range claims {
		e.recorded.claims.Put(pass, site{cluster, namespace}, in)
	}
	return nil
}

func memberKind(kind fleetv1.LedgerKind) member.Kind {
	return member.Kind{GroupVersionKind: schema.GroupVersionKind(kind.GroupVersionKind), Resource: kind.Resource}
}

// Claimed returns the clusters that may hold copies of a source, sorted by name.
func (e *Engine) Claimed(pass *reconcile.Pass, source Source) []string {
	var names []string
	for _, at := range e.recorded.claimsBy.Keys(pass, source) {
		names = append(names, at.cluster.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// PolicyRecorded reports whether every ledger that knows a source has this policy for it. The source
// can then go, whatever its members have yet to do.
func (e *Engine) PolicyRecorded(pass *reconcile.Pass, source Source, policy fleetv1.DeletionPolicy) bool {
	return !slices.ContainsFunc(e.ledgers.List(pass, source.Workspace, ""), func(ledger *fleetv1.Ledger) bool {
		return slices.ContainsFunc(ledger.Spec.Claims, func(claim fleetv1.LedgerClaim) bool {
			return claim.Source == source.UID && claim.DeletionPolicy != policy
		})
	})
}

// Unread returns the kinds that a member may hold copies of and the hub cannot see now, with the reasons.
// While there are any, there may be more leftovers than it knows.
func (e *Engine) Unread(pass *reconcile.Pass, cluster store.Key) map[schema.GroupKind]error {
	unread := map[schema.GroupKind]error{}
	for key, query := range e.recorded.kindsOn.List(pass, cluster) {
		if err := e.objects.Known(pass, query); err != nil && !errors.Is(err, member.ErrNotServed) {
			unread[key.kind] = err
		}
	}
	return unread
}
