package delivery

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Leftover is a copy that a member holds and nothing wants.
type Leftover struct {
	Copy Copy
	Fate Fate
	// Sources are those under whose policies it falls.
	Sources []types.UID
	// Message says what becomes of it. Stuck is set if that is the member's refusal.
	Message string
	Stuck   bool
	// Cause is Suspended or Held for one that is Withheld.
	Cause State
}

type leftovers struct {
	rows        *reconcile.Table[Copy, leftover]
	inWorkspace *reconcile.Index[store.Key, Copy, leftover]
	ofKind      *reconcile.Index[kindOn, Copy, leftover]
	// awaiting finds those for which a claim is still needed.
	awaiting *reconcile.Index[claimOn, Copy, leftover]
	// keptIn finds those that deleting their namespace would take with it, against what was decided.
	keptIn *reconcile.Index[site, Copy, leftover]
	// refusals are the pruner's.
	refusals *reconcile.Table[Copy, string]
}

type leftover struct {
	verdict
	kind member.Kind
	live *member.Object
}

type claimOn struct {
	cluster store.Key
	source  types.UID
}

func newLeftovers(r *reconcile.Runtime) leftovers {
	rows := reconcile.NewTable[Copy](r, func(a, b leftover) bool {
		same := a.kind == b.kind && a.live.UID == b.live.UID && a.live.ResourceVersion == b.live.ResourceVersion
		return same && a.fate == b.fate && a.why == b.why && slices.Equal(a.sources, b.sources)
	})
	return leftovers{
		rows: rows,
		inWorkspace: reconcile.NewIndex(rows, func(c Copy, _ leftover) []store.Key {
			return []store.Key{{Workspace: c.Cluster.Workspace}, {Workspace: c.Cluster.Workspace, Namespace: c.Object.Home()}}
		}),
		ofKind: reconcile.NewIndex(rows, func(c Copy, _ leftover) []kindOn { return []kindOn{{c.Cluster, c.Object.GroupKind}} }),
		awaiting: reconcile.NewIndex(rows, func(c Copy, l leftover) []claimOn {
			var claims []claimOn
			for _, source := range l.sources {
				if l.fate != Protect {
					claims = append(claims, claimOn{c.Cluster, source})
				}
			}
			return claims
		}),
		keptIn: reconcile.NewIndex(rows, func(c Copy, l leftover) []site {
			if l.fate < Withheld || c.Object.Namespace == "" {
				return nil
			}
			return siteOf(c, l)
		}),
		refusals: reconcile.NewTable[Copy, string](r, nil),
	}
}

// findLeftover puts a row for an object with our labels, if it is our copy and nothing wants it.
func (e *Engine) findLeftover(pass *reconcile.Pass, c Copy) error {
	if e.board.isWanted(pass, c) {
		return nil
	}
	query, recorded := e.recorded.kinds.Get(pass, kindOn{c.Cluster, c.Object.GroupKind})
	if !recorded {
		return nil
	}
	// One that is unknown is no leftover, so it is not pruned.
	live, _ := e.objects.Get(pass, c.under(query))
	if live == nil || !e.Owner(c.Cluster.Workspace).Made(c.Object.GroupKind, live) {
		return nil
	}
	e.noteAhead(pass, aheadKey{c, false}, live)
	v := e.verdict(pass, c, live)
	if v.fate == Delete || v.fate == Orphan {
		// The pruner waits while the hub cannot tell.
		why, _ := e.heldBecause(pass, c, live)
		if why == "" && v.fate == Delete && c.Object.IsNamespace() && e.leftovers.keptIn.Has(pass, site{c.Cluster, c.Object.Name}) {
			why = "a copy in it is left there"
		}
		if why != "" {
			v.fate, v.cause, v.why = Withheld, Held, why
		}
	}
	e.leftovers.rows.Put(pass, c, leftover{v, query.Kind, live})
	return nil
}

// verdict decides what would become of a copy if nothing wanted it.
func (e *Engine) verdict(pass *reconcile.Pass, c Copy, live *member.Object) verdict {
	claims := e.claimsOn(pass, c)
	orders := map[types.UID]Order{}
	for _, claim := range claims {
		if order, ok := e.Orders.Get(pass, Source{c.Cluster.Workspace, claim.Source}); ok {
			orders[claim.Source] = order
		}
	}
	return judge(c, live, claims, orders)
}

// Leftovers returns those of one namespace of a workspace, or of all if it is empty, in a stable order.
func (e *Engine) Leftovers(pass *reconcile.Pass, workspace, namespace string) []Leftover {
	var list []Leftover
	for c, l := range e.leftovers.inWorkspace.List(pass, store.Key{Workspace: workspace, Namespace: namespace}) {
		list = append(list, e.tellOf(pass, c, l))
	}
	slices.SortFunc(list, func(a, b Leftover) int {
		return cmp.Or(
			cmp.Compare(a.Copy.Cluster.Name, b.Copy.Cluster.Name), cmp.Compare(a.Copy.Object.Kind, b.Copy.Object.Kind),
			cmp.Compare(a.Copy.Object.Namespace, b.Copy.Object.Namespace), cmp.Compare(a.Copy.Object.Name, b.Copy.Object.Name),
		)
	})
	return list
}

// Leftover returns one copy as a leftover, and whether it is one.
func (e *Engine) Leftover(pass *reconcile.Pass, c Copy) (Leftover, bool) {
	if l, ok := e.leftovers.rows.Get(pass, c); ok {
		return e.tellOf(pass, c, l), true
	}
	return Leftover{}, false
}

func (e *Engine) tellOf(pass *reconcile.Pass, c Copy, l leftover) Leftover {
	refusal, stuck := e.leftovers.refusals.Get(pass, c)
	return Leftover{Copy: c, Fate: l.fate, Sources: l.sources, Message: cmp.Or(refusal, l.describe()), Stuck: stuck, Cause: l.cause}
}

func (l leftover) describe() string {
	switch l.fate {
	case Delete:
		return "is no longer wanted, and is being deleted" + heldBy(l.live)
	case Orphan:
		return "is no longer wanted, and is being orphaned"
	case Protect:
		return "is no longer wanted, but is left there because it may hold data; only one annotated " + fleetv1.PruneAnnotation + "=true is deleted"
	case Withheld:
		return "is no longer wanted, but is left there because " + l.why
	case Hold:
		return "is no longer selected, but is left there until the placement's mistake is corrected"
	case Undefined:
		return "is left there, because it went with its kind's definition and not by itself"
	default:
		return "is no longer wanted, but is left there because no placement's deletionPolicy covers it"
	}
}
