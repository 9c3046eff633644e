package credentials

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/store"
)

// preview lists what would change in the cloud if a request were as proposed. It runs the code that makes
// those changes, which then only reads. That uses the root credentials, so it needs the right to make a request.
func (v view) preview(proposal *requestv1.CredentialsRequest) (report.Plan, error) {
	var result report.Plan
	if err := cmp.Or(v.check("create", proposal.Namespace), validateRequest(proposal.Name, proposal.Spec)); err != nil {
		return result, err
	}
	key := store.Key{Workspace: v.workspace, Namespace: proposal.Namespace, Name: proposal.Name}
	proposal.CreationTimestamp, proposal.DeletionTimestamp, proposal.Finalizers = metav1.Now(), nil, []string{requestv1.Finalizer}
	if stored, ok := v.requests.Get(v.pass, key); ok {
		proposal.CreationTimestamp, proposal.DeletionTimestamp = stored.CreationTimestamp, stored.DeletionTimestamp
	}
	// replaced has the clusters whose present identities give way, each with the one that stays.
	replaced := map[string]string{}
	for _, b := range v.bidsOf(v.pass, key, proposal) {
		p := decide(b, v.circumstancesOf(v.pass, b))
		if p.active() {
			replaced[b.seat.cluster] = p.identity.Owner
		}
		if !b.deleting {
			result.Steps = append(result.Steps, v.stepFor(p))
		}
	}
	for _, r := range v.records.byRequest.List(v.pass, key) {
		if stays, ok := replaced[r.Cluster]; stays != r.Name && (ok || v.fateOf(v.pass, v.workspace, r) == revoke) {
			changes := &cloud.Changes{Plan: true}
			err := revokeWith(v.pass, changes, v.sessionFor(v.pass, v.workspace, r), r)
			result.Steps = append(result.Steps, report.Step{Cluster: r.Cluster, Account: r.Account, Changes: changes.Listed, Problem: textOf(err)})
		}
	}
	slices.SortStableFunc(result.Steps, func(a, b report.Step) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return result, nil
}

func (v view) stepFor(p plan) report.Step {
	step := report.Step{Cluster: p.seat.cluster, Account: p.account, Note: cmp.Or(p.unserved, p.waiting)}
	switch {
	case p.trouble.condition == requestv1.MissingTargetNamespace:
		step.Note = "waits for the namespace " + p.slot.secret.Namespace
	case p.trouble != trouble{}:
		step.Problem = p.trouble.message
		return step
	case p.supply != "" && p.terms.mode != credentialsv1.Manual && !p.taken:
		step.Problem = p.supply
	}
	if p.method == "" || p.waiting != "" {
		return step
	}
	stored, _ := v.records.Get(v.pass, p.key().stored())
	r := recordFor(p, stored, time.Now())
	changes := &cloud.Changes{Plan: true}
	_, err := v.grantWith(v.pass, changes, v.sessionFor(v.pass, v.workspace, r), p, r)
	step.Changes, step.Problem = changes.Listed, textOf(err)
	if p.method != byKey || err != nil {
		return step
	}
	due := rotationDue(p, r)
	rotates := !due.IsZero() && due.Before(time.Now())
	if r.Next == nil && (r.Key == nil || r.Lost || rotates) {
		step.Changes = append(step.Changes, "create a key for "+r.Identity.Name)
	}
	if r.Old != nil || rotates {
		step.Changes = append(step.Changes, "delete the old key of "+r.Identity.Name+", once the new one is in use")
	}
	return step
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
