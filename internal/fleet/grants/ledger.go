package grants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// ledgerOf holds the watches on a member that is lent.
type ledgerOf store.Key

// keepLedger writes the loans in the ledger of an owner's Cluster. Delivery writes the rest.
func (f *Feature) keepLedger(pass *reconcile.Pass, lender store.Key) error {
	m, _ := f.members.Get(pass, lender)
	ledger, stored := f.ledgers.Get(pass, lender)
	if !stored {
		ledger = &fleetv1.Ledger{ObjectMeta: metav1.ObjectMeta{Name: lender.Name}, Spec: fleetv1.LedgerSpec{Member: m.ID}}
	}
	next := ledger.DeepCopy()
	// Of a member that has left, only the marks on its namespaces remain.
	next.Spec.Loans = nil
	if _, joined := f.clusters.Get(pass, lender); joined {
		for _, query := range append(f.queries(lender), rolesQuery(lender)) {
			f.delivery.Objects().Need(pass, query, ledgerOf(lender))
		}
		b := bookOf(ledger.Spec.Loans)
		if m.Reachable && m.ID == ledger.Spec.Member {
			f.allot(pass, lender, b)
		}
		f.notePolicies(pass, lender.Workspace, b)
		next.Spec.Loans = b.loans()
	}
	if equality.Semantic.DeepEqual(ledger.Spec, next.Spec) {
		return nil
	}
	return f.writeLedger(pass, lender, next, stored)
}

func (f *Feature) writeLedger(pass *reconcile.Pass, lender store.Key, ledger *fleetv1.Ledger, stored bool) (err error) {
	switch {
	case !stored:
		_, err = f.ledgers.Create(pass, lender.Workspace, ledger)
	case ledger.Spec.IsEmpty():
		err = f.ledgers.Delete(pass, lender.Workspace, ledger)
	default:
		_, err = f.ledgers.Update(pass, lender.Workspace, ledger)
	}
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		f.troubles.Put(pass, trouble{subject{"cluster", lender}, fmt.Sprintf("cluster %s: %v", lender.Name, err)}, struct{}{})
	}
	return err
}

// notePolicies keeps each grant's latest deletionPolicy, also while it is being deleted.
func (f *Feature) notePolicies(pass *reconcile.Pass, owner string, b book) {
	for h, by := range b {
		if grant := f.grantOf(pass, owner, by); grant != nil {
			by.deletionPolicy = grant.Spec.DeletionPolicy
			b[h] = by
		}
	}
}

// grantOf returns the grant of a basis, or nil if it is gone.
func (f *Feature) grantOf(pass *reconcile.Pass, owner string, by basis) *fleetv1.ClusterGrant {
	if grant, exists := f.grants.Get(pass, store.Key{Workspace: owner, Name: by.grant}); exists && grant.UID == by.uid {
		return grant
	}
	return nil
}

// allot strikes out what the member has let go of, and enters what teams ask for and may have.
func (f *Feature) allot(pass *reconcile.Pass, lender store.Key, b book) {
	type byGrant struct {
		workspace string
		grant     types.UID
	}
	holders, counts := map[string]string{}, map[byGrant]int{}
	enter := func(h holding, by basis) {
		if b[h] = by; h.namespace != "" {
			holders[h.namespace] = h.workspace
			counts[byGrant{h.workspace, by.uid}]++
		}
	}
	for h, by := range maps.Clone(b) {
		delete(b, h)
		if by, stays := f.review(pass, tenant{lender, h.workspace}, h.namespace, by); stays {
			enter(h, by)
		}
	}
	loans := slices.SortedFunc(maps.Values(f.loansOf.List(pass, lender)), func(x, y loan) int { return cmp.Compare(x.path, y.path) })
	for _, l := range loans {
		for _, namespace := range append(f.delivery.Awaited(pass, l.cluster()), "") {
			h := holding{l.workspace, namespace}
			if _, has := b[h]; has {
				continue
			}
			t, err := f.title(pass, l, namespace)
			t.holder = holders[namespace]
			on, obstacle := t.judge()
			if err == nil && obstacle == nil && !f.isStillOthers(pass, t) && (namespace == "" || counts[byGrant{l.workspace, on.uid}] < on.maxNamespaces) {
				enter(h, l.basis(on))
			}
		}
	}
}

// review returns the grant that a holding now rests on, and whether it stays in the ledger.
func (f *Feature) review(pass *reconcile.Pass, who tenant, namespace string, by basis) (basis, bool) {
	t, err := f.title(pass, f.loanOf(pass, who), namespace)
	if err != nil {
		return by, true
	}
	// An outcome may be from before the team got it back.
	on, obstacle := t.judge()
	if done, _ := f.outcomes.Get(pass, who); slices.Contains(done.released, namespace) && (obstacle != nil || t.isAbsent()) {
		return by, f.isReserved(pass, t, by)
	}
	if obstacle == nil {
		return t.loan.basis(on), true
	}
	return by, true
}

// isReserved reports whether a deleted workspace keeps its place in the ledger. A namespace that is named in full
// would otherwise pass, with all in it, to a new workspace of the same name.
func (f *Feature) isReserved(pass *reconcile.Pass, t title, by basis) bool {
	if _, exists := f.team(pass, t.loan.workspace); exists || !t.isMarked() {
		return false
	}
	grant := f.grantOf(pass, t.loan.lender.Workspace, by)
	cluster, joined := f.clusters.Get(pass, t.loan.lender)
	return joined && !cluster.Leaving() && grant != nil && grant.DeletionTimestamp == nil && slices.Contains(grant.Spec.Namespaces, t.name)
}

// isStillOthers reports whether the team that last had a namespace may have it yet. It is not in the
// ledger after the cluster has been unjoined and joined again.
func (f *Feature) isStillOthers(pass *reconcile.Pass, t title) bool {
	_, last := t.lastGrant()
	if last == "" || t.isMarked() {
		return false
	}
	if _, exists := f.team(pass, last); !exists {
		return false
	}
	// Its loan may be yet to be derived. If this pass is stale, there is another.
	if pass.Settle(t.loan.lender.Workspace) != nil || pass.Settle(last) != nil {
		return true
	}
	t.loan, t.holder = f.loanOf(pass, tenant{t.loan.lender, last}), ""
	_, obstacle := t.judge()
	return obstacle == nil
}

// readLedger cuts a ledger's loans into rows, so that a write wakes only the teams that it concerns.
func (f *Feature) readLedger(pass *reconcile.Pass, lender store.Key) error {
	loans := f.recordedOn(pass, lender)
	for _, l := range loans {
		f.recorded.Put(pass, tenant{lender, l.Workspace}, loansTo(l.Workspace, loans))
		for _, namespace := range l.Namespaces {
			f.holders.Put(pass, site{lender, namespace}, l.Workspace)
		}
	}
	return nil
}

// recordedOn returns the stored loans of an owner's Cluster, unless they are about an earlier member of that name.
func (f *Feature) recordedOn(pass *reconcile.Pass, lender store.Key) []fleetv1.LedgerLoan {
	ledger, stored := f.ledgers.Get(pass, lender)
	if cluster, joined := f.clusters.Get(pass, lender); !stored || !joined || cluster.Status.ID != ledger.Spec.Member {
		return nil
	}
	return ledger.Spec.Loans
}
