package grants

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// outcome is what the last run for a tenant came to, by namespace. "" is its role across the cluster.
type outcome struct {
	// released are those that the team has lost, and where nothing is left to do.
	released []string
	// refusals are the member's own words.
	refusals map[string]string
}

// furnish makes the member match a tenant's holdings: set up where the team may have them, and withdrawn elsewhere.
func (f *Feature) furnish(pass *reconcile.Pass, who tenant) error {
	recorded, _ := f.recorded.Get(pass, who)
	m, _ := f.members.Get(pass, who.lender)
	if cluster, joined := f.clusters.Get(pass, who.lender); !joined || cluster.Spec.Paused || !m.Reachable || f.unseen(pass, who.lender) != nil {
		return nil
	}
	r := &furnishing{Feature: f, pass: pass, writer: writer{f, pass, who.lender, m.Connection}, loan: f.loanOf(pass, who), book: bookOf(recorded)}
	r.done.refusals = map[string]string{}
	var lost []title
	for _, h := range r.book.holdings() {
		t, err := f.title(pass, r.loan, h.namespace)
		if err != nil {
			return reconcile.Quiet(err)
		}
		if on, obstacle := t.judge(); obstacle == nil && r.isOfUse(t) {
			r.note(t.name, r.setUp(t, on))
		} else {
			lost = append(lost, t)
		}
	}
	if len(lost) > 0 {
		if err := r.withdraw(lost); err != nil {
			r.failure = err
		}
	}
	f.outcomes.Put(pass, who, r.done)
	return r.failure
}

// furnishing is one run for one tenant.
type furnishing struct {
	*Feature
	pass   *reconcile.Pass
	writer writer
	loan   loan
	book   book

	done    outcome
	failure error
}

// isOfUse is false for a namespace that has been deleted, and that nothing waits for.
func (r *furnishing) isOfUse(t title) bool {
	return !t.isAbsent() || slices.Contains(r.delivery.Awaited(r.pass, r.loan.cluster()), t.name)
}

// note takes in how the work on one holding ended, and reports whether it succeeded.
func (r *furnishing) note(namespace string, err error) bool {
	if err == nil {
		return true
	}
	r.failure = reconcile.Quiet(err)
	var answer apierrors.APIStatus
	if errors.As(err, &answer) && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && !apierrors.IsTooManyRequests(err) {
		r.done.refusals[namespace] = fmt.Sprintf("%.400s", answer.Status().Message)
		message := fmt.Sprintf("cluster %s, %s of workspace %s: %s", r.loan.lender.Name, describe(namespace), r.book[holding{r.loan.workspace, namespace}].path, r.done.refusals[namespace])
		r.troubles.Put(r.pass, trouble{subject{"cluster", r.loan.lender}, message}, struct{}{})
	}
	return false
}

func describe(namespace string) string {
	if namespace == "" {
		return "the cluster role"
	}
	return "namespace " + namespace
}

// setUp stops at the first failure, and at a quota that is not in force, so a team gets no right without its limits.
func (r *furnishing) setUp(t title, on terms) error {
	if t.live != nil && t.live.DeletionTimestamp != nil {
		return nil
	}
	if !t.isPrepared(on) {
		if err := r.writer.prepare(t.live, t.namespace(on)); err != nil {
			return err
		}
	}
	present, err := r.present(r.pass, t)
	if err != nil {
		return err
	}
	write, remove := difference(t.fixtures(on), present)
	if err := r.writer.remove(t.name, remove); err != nil {
		return err
	}
	for _, x := range write {
		if x.kind != quotaKind && slices.ContainsFunc(present, fixture.isIdle) {
			return nil
		}
		if err := r.writer.put(t.name, x, slices.ContainsFunc(present, x.isNamedAs)); err != nil || x.kind == quotaKind {
			return err
		}
	}
	return nil
}

// withdraw takes a team's rights away, and then its copies if the grant says so. The quota and the Pod
// Security level stay, for what goes on running.
func (r *furnishing) withdraw(lost []title) error {
	// Deleting a workspace leaves its copies running, here as anywhere.
	team, _ := r.team(r.pass, r.loan.workspace)
	mayDelete := slices.Contains(team.ancestors, r.loan.lender.Workspace)
	rights, doomed := map[string][]fixture{}, map[string]bool{}
	for _, t := range lost {
		present, err := r.present(r.pass, t)
		if err != nil {
			return reconcile.Quiet(err)
		}
		rights[t.name] = slices.DeleteFunc(present, func(x fixture) bool { return x.kind == quotaKind })
		doomed[t.name] = mayDelete && (t.name == "" || t.isLentHere()) && r.policyOf(t.name) == fleetv1.DeletionPolicyDelete
	}
	if err := r.pass.Confirm(r.loan.lender.Workspace, r.loan.workspace); err != nil {
		return err
	}
	var emptied []string
	for _, t := range lost {
		switch {
		case !r.note(t.name, r.writer.remove(t.name, rights[t.name])):
		case t.isLentHere() && !r.note(t.name, r.writer.unbind(t.name, userOf(r.hub, r.loan.workspace))):
		case !doomed[t.name]:
			r.done.released = append(r.done.released, t.name)
		case !delivery.IsHeld(t.live):
			emptied = append(emptied, t.name)
		}
	}
	if len(emptied) > 0 && r.note(emptied[0], r.writer.deleteCopies(r.delivery.Owner(r.loan.workspace), emptied)) {
		r.done.released = append(r.done.released, emptied...)
	}
	return nil
}

// policyOf asks the grant while there is one, since the ledger may lag behind it.
func (r *furnishing) policyOf(namespace string) fleetv1.DeletionPolicy {
	by := r.book[holding{r.loan.workspace, namespace}]
	if grant := r.grantOf(r.pass, r.loan.lender.Workspace, by); grant != nil {
		return grant.Spec.DeletionPolicy
	}
	return by.deletionPolicy
}
