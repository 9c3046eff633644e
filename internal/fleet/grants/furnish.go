package grants

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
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
		r.failure = cmp.Or(r.withdraw(lost), r.failure)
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
	return t.name == "" || t.live != nil || slices.Contains(r.delivery.Awaited(r.pass, r.loan.cluster()), t.name)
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

// setUp stops at the first failure, so a team never has its rights without its limits.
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
	for _, x := range write {
		if err := r.writer.put(t.name, x, slices.ContainsFunc(present, x.isNamedAs)); err != nil {
			return err
		}
	}
	return r.writer.remove(t.name, remove)
}

// withdraw takes a team's rights away, and then its copies if the grant says so. The quota and the Pod
// Security level stay, for what goes on running.
func (r *furnishing) withdraw(lost []title) error {
	_, exists := r.team(r.pass, r.loan.workspace)
	rights, doomed := map[string][]fixture{}, map[string]bool{}
	for _, t := range lost {
		present, err := r.present(r.pass, t)
		if err != nil {
			return reconcile.Quiet(err)
		}
		rights[t.name] = slices.DeleteFunc(present, func(x fixture) bool { return x.kind == quotaKind })
		// Deleting a workspace leaves its copies running, here as anywhere.
		doomed[t.name] = exists && (t.name == "" || t.isMarked()) && r.policyOf(t.name) == fleetv1.DeletionPolicyDelete
	}
	if err := r.pass.Confirm(r.loan.lender.Workspace, r.loan.workspace); err != nil {
		return err
	}
	var emptied []string
	for _, t := range lost {
		switch {
		case !r.note(t.name, r.writer.remove(t.name, rights[t.name])):
		case !doomed[t.name]:
			r.done.released = append(r.done.released, t.name)
		case t.live == nil || cmp.Or(t.live.Annotations[fleetv1.HoldAnnotation], "false") == "false":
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
