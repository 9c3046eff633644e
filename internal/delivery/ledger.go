package delivery

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// keepLedger writes a member's ledger, but for its loans.
func (e *Engine) keepLedger(pass *reconcile.Pass, cluster store.Key) error {
	ledger, stored := e.ledgers.Get(pass, cluster)
	if !stored {
		ledger = &fleetv1.Ledger{ObjectMeta: metav1.ObjectMeta{Name: cluster.Name}}
	}
	jobs := e.seenJobs(pass, cluster)
	next := ledger.DeepCopy()
	next.Spec = e.nextRecord(pass, cluster, next.Spec, jobs)

	empty := next.Spec.IsEmpty()
	if equality.Semantic.DeepEqual(ledger.Spec, next.Spec) || empty && !stored {
		jobs.forgetDeleted(e.objects)
		return nil
	}
	// What is dropped needs the proof. What is added gains by the wait: it all fits one write.
	if err := pass.Confirm(cluster.Workspace); err != nil && (drops(ledger.Spec, next.Spec) || !errors.Is(err, reconcile.ErrStale)) {
		return err
	}
	var err error
	switch {
	case empty:
		err = e.ledgers.Delete(pass, cluster.Workspace, ledger)
	case stored:
		_, err = e.ledgers.Update(pass, cluster.Workspace, next)
	default:
		_, err = e.ledgers.Create(pass, cluster.Workspace, next)
	}
	if err != nil && !apierrors.IsConflict(err) {
		e.unwritten.Put(pass, cluster, clip(err.Error()))
	}
	return err
}

// nextRecord returns what a member's ledger should hold. It may change the record that it is given.
func (e *Engine) nextRecord(pass *reconcile.Pass, cluster store.Key, record fleetv1.LedgerSpec, jobs seenJobs) fleetv1.LedgerSpec {
	m, joined := e.members.Get(pass, cluster)
	switch {
	case !joined:
		// Its copies stay as they are. If it joins again, its Jobs must still not run twice, and no other
		// source may delete what was to be orphaned.
		record.Claims = slices.DeleteFunc(record.Claims, func(claim fleetv1.LedgerClaim) bool { return claim.DeletionPolicy != fleetv1.DeletionPolicyOrphan })
		if len(record.Claims) == 0 {
			record.Kinds = nil
		}
	case m.ID != "" && m.ID != record.Member:
		record = fleetv1.LedgerSpec{Member: m.ID}
	}
	for i, claim := range record.Claims {
		if order, ok := e.Orders.Get(pass, Source{cluster.Workspace, claim.Source}); ok {
			record.Claims[i].DeletionPolicy = order.DeletionPolicy
		}
	}
	record.Jobs = slices.DeleteFunc(jobs.update(record.Jobs), func(job fleetv1.LedgerJob) bool { return !e.mayComeAgain(pass, cluster, job) })
	if m.Reachable {
		record.Claims = e.nextClaims(pass, cluster, record)
		record.Kinds = e.nextKinds(pass, cluster, m.Scope, record)
	} else if joined {
		record.Claims = e.withPartingClaims(pass, cluster, record.Claims)
	}
	return record
}

// inSight reports whether the hub knows all its copies of a kind on a member.
func (e *Engine) inSight(pass *reconcile.Pass, cluster store.Key, kind fleetv1.LedgerKind) bool {
	err := e.objects.Known(pass, e.copiesQuery(cluster, memberKind(kind)))
	return err == nil || errors.Is(err, member.ErrNotServed)
}

// wanter holds the watches of the kinds that are wanted on a cluster, before its ledger has them.
type wanter store.Key

// nextKinds returns the kinds that are wanted, and those that were. A kind enters once the hub has read
// it there, since nothing is sent before that. Once no claim is left, only the kinds of which a copy
// remains are worth a watch.
func (e *Engine) nextKinds(pass *reconcile.Pass, cluster store.Key, scope *member.Scope, record fleetv1.LedgerSpec) []fleetv1.LedgerKind {
	var kinds []fleetv1.LedgerKind
	for _, wanted := range e.board.kinds.values(pass, cluster) {
		if !mayHold(scope, wanted) {
			continue
		}
		kind := fleetv1.LedgerKind{GroupVersionKind: metav1.GroupVersionKind(wanted.kind.GroupVersionKind), Resource: wanted.kind.Resource}
		query := e.copiesQuery(cluster, wanted.kind)
		e.objects.Need(pass, query, wanter(cluster))
		if slices.Contains(record.Kinds, kind) || e.objects.Known(pass, query) == nil {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range record.Kinds {
		if hasKind(kinds, kind) {
			continue
		}
		if len(record.Claims) > 0 || !e.inSight(pass, cluster, kind) || e.leftovers.ofKind.Has(pass, kindOn{cluster, memberKind(kind).GroupKind()}) {
			kinds = append(kinds, kind)
		}
	}
	slices.SortFunc(kinds, func(a, b fleetv1.LedgerKind) int { return cmp.Compare(a.String(), b.String()) })
	return kinds
}

// drops reports whether next forgets something that record holds.
func drops(record, next fleetv1.LedgerSpec) bool {
	return slices.ContainsFunc(record.Kinds, func(kind fleetv1.LedgerKind) bool { return !hasKind(next.Kinds, kind) }) ||
		slices.ContainsFunc(record.Claims, func(claim fleetv1.LedgerClaim) bool {
			return !hasClaim(next.Claims, claim) || slices.ContainsFunc(next.Claims, func(other fleetv1.LedgerClaim) bool {
				return other.Source == claim.Source && other.DeletionPolicy != claim.DeletionPolicy
			})
		}) ||
		slices.ContainsFunc(record.Jobs, func(job fleetv1.LedgerJob) bool { return findJob(next.Jobs, job.UID) < 0 })
}

func hasKind(kinds []fleetv1.LedgerKind, kind fleetv1.LedgerKind) bool {
	return slices.ContainsFunc(kinds, func(other fleetv1.LedgerKind) bool { return other.Group == kind.Group && other.Kind == kind.Kind })
}

type wantedKind struct {
	kind          member.Kind
	clusterScoped bool
}
