package credentials

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// probe is what the cloud said of one root.
type probe struct {
	root    string
	mode    credentialsv1.Mode
	failure string
	retry   retry
}

// probe asks the cloud for an account's mode, once for each root.
func (f *Feature) probe(pass *reconcile.Pass, key store.Key) error {
	account, exists := f.accounts.Get(pass, key)
	s, opened := f.sessions.Get(pass, key)
	if !exists || !opened || !isProbed(account.Spec) || s.clientErr != nil || s.client == nil || account.Status.Probed == s.fingerprint {
		return nil
	}
	found, _ := f.probes.Peek(key)
	if found.root != s.fingerprint {
		found = probe{root: s.fingerprint}
	}
	if found.mode == "" && !time.Now().Before(found.retry.at) {
		switch mints, err := s.client.CanMint(pass); {
		case err != nil:
			found.failure = fmt.Sprintf("the mode of cloudaccount %s could not be probed; correct that, or set spec.mode: %v", key.Name, err)
			found.retry = found.retry.next(time.Now())
		case mints:
			found = probe{root: found.root, mode: credentialsv1.Mint}
		default:
			found = probe{root: found.root, mode: credentialsv1.Passthrough}
		}
	}
	if found.mode == "" {
		pass.RunAgainAt(found.retry.at)
	}
	f.probes.Put(pass, key, found)
	return nil
}

// tally is one request's place among those that an account serves. Its row tells whether it is failing there.
type tally struct {
	request store.Key
	account string
}

// count names an account's requests, or its failing ones.
type count struct {
	account store.Key
	failing bool
}

func countedIn(t tally, failing bool) []count {
	account := store.Key{Workspace: t.request.Workspace, Name: t.account}
	if failing {
		return []count{{account, false}, {account, true}}
	}
	return []count{{account, false}}
}

func (f *Feature) deriveTallies(pass *reconcile.Pass, key store.Key) error {
	request, ok := f.requests.Get(pass, key)
	if !ok {
		return nil
	}
	failing := map[string]bool{}
	for _, s := range f.standingsOf.List(pass, key) {
		// What failed before and is being tried again, as after a restart, has not succeeded yet.
		failed := s.state == report.Failed || s.state == report.Pending && isFailing(request.Status)
		failing[s.account] = failing[s.account] || failed
	}
	for _, r := range f.records.byRequest.List(pass, key) {
		failing[r.Account] = failing[r.Account] || f.revocationFailure(pass, key.Workspace, r) != ""
	}
	for account, failed := range failing {
		f.tallies.Put(pass, tally{key, account}, failed)
	}
	return nil
}

func (f *Feature) reportAccount(pass *reconcile.Pass, workspace string, account *credentialsv1.CloudAccount) error {
	key := store.Key{Workspace: workspace, Name: account.Name}
	before := account.Status.DeepCopy()
	s, opened := f.sessions.Get(pass, key)
	if !opened {
		return nil
	}
	found, _ := f.probes.Get(pass, key)
	if found.root != s.fingerprint {
		found = probe{}
	}
	if !isProbed(account.Spec) {
		account.Status.Probed = ""
	} else if found.mode != "" {
		account.Status.Mode, account.Status.Probed = found.mode, found.root
	}
	account.Status.Mode, account.Status.ObservedSecretVersion = modeOf(account, s.fingerprint), f.rootVersion(pass, workspace, account)

	all, failing := f.talliesOf.Keys(pass, count{key, false}), f.talliesOf.Keys(pass, count{key, true})
	for _, condition := range []metav1.Condition{f.readiness(pass, key, account, s, found), degradation(len(failing), len(all))} {
		condition.ObservedGeneration = account.Generation
		meta.SetStatusCondition(&account.Status.Conditions, condition)
	}
	if equality.Semantic.DeepEqual(before, &account.Status) {
		return nil
	}
	return pass.Confirm(workspace)
}

// rootVersion returns the resourceVersion of an account's root Secret, or "" if it has none.
func (f *Feature) rootVersion(pass *reconcile.Pass, workspace string, account *credentialsv1.CloudAccount) string {
	for _, key := range rootOf(workspace, account.Spec) {
		if root, ok := f.secrets.Get(pass, key); ok {
			return root.ResourceVersion
		}
	}
	return ""
}

func (f *Feature) readiness(pass *reconcile.Pass, key store.Key, account *credentialsv1.CloudAccount, s *session, found probe) metav1.Condition {
	condition := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		return metav1.Condition{Type: credentialsv1.AccountReady, Status: status, Reason: reason, Message: message}
	}
	spec, mode := account.Spec, account.Status.Mode
	if older, ok := serving(f.accountsFor(pass, key.Workspace, ""), spec.Platform); ok && spec.Clusters == nil && older.name != key.Name {
		return condition(metav1.ConditionFalse, credentialsv1.ReasonSuperseded,
			fmt.Sprintf("the older cloudaccount %s serves this workspace for %s; give one of them spec.clusters", older.name, spec.Platform))
	}
	switch err := rootError(spec, mode, s); {
	case err != nil:
		return condition(metav1.ConditionFalse, credentialsv1.ReasonInvalidRootSecret, err.Error())
	case !isProbed(spec):
		return condition(metav1.ConditionTrue, credentialsv1.ReasonConfigured, "the mode is "+string(mode))
	case account.Status.Probed == s.fingerprint:
		return condition(metav1.ConditionTrue, credentialsv1.ReasonProbed, "the root credentials allow the mode "+string(mode))
	case found.failure != "":
		return condition(metav1.ConditionFalse, credentialsv1.ReasonProbeFailed, found.failure)
	default:
		return condition(metav1.ConditionUnknown, credentialsv1.ReasonProbing, "the cloud is being asked what the root credentials may do")
	}
}

func degradation(failing, all int) metav1.Condition {
	condition := metav1.Condition{
		Type: credentialsv1.AccountDegraded, Status: metav1.ConditionFalse, Reason: credentialsv1.ReasonAsExpected,
		Message: fmt.Sprintf("%d of %d credentials requests are failing to sync.", failing, all),
	}
	if failing > 0 {
		condition.Status, condition.Reason = metav1.ConditionTrue, credentialsv1.ReasonCredentialsFailing
	}
	return condition
}
