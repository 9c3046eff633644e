package credentials

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// wording is how a condition reads while it is true, and once it is false.
type wording struct {
	condition, reason, prefix string
	cleared, allWell          string
	// failure is set if the condition counts against the account.
	failure bool
}

// wordings are OpenShift's, where it has them.
var wordings = []wording{
	{requestv1.ProvisionFailure, "CredentialsProvisionFailure", "failed to grant creds: ", "CredentialsProvisionSuccess", "successfully granted credentials request", true},
	{requestv1.InsufficientCloudCreds, "CloudCredsInsufficient", "", "CloudCredsSufficient", "the root credentials are enough", true},
	{requestv1.MissingTargetNamespace, "NamespaceMissing", "", "NamespaceExists", "the target namespace exists", true},
	{requestv1.DeprovisionFailure, "CloudCredDeprovisionFailure", "failed to deprovision resource: ", "CloudCredDeprovisionSuccess", "nothing is left to remove", true},
	{requestv1.Ignored, "InfrastructureMismatch", "", "InfrastructureMatch", "an account serves the request", false},
	{requestv1.MaintenanceFailure, "CredentialsMaintenanceFailure", "", "CredentialsMaintenanceSuccess", "no check or rotation is failing", false},
}

func isFailing(status requestv1.CredentialsRequestStatus) bool {
	return slices.ContainsFunc(status.Conditions, func(c requestv1.CredentialsRequestCondition) bool {
		return c.Status == corev1.ConditionTrue && slices.ContainsFunc(wordings, func(w wording) bool { return w.failure && w.condition == c.Type })
	})
}

// findings are what a request's status is made of.
type findings struct {
	// standings are by cluster.
	standings map[string]standing
	// unrevoked holds why identities could not be revoked, and revoking is set while any is to be.
	unrevoked []string
	revoking  bool
}

// reportRequest writes a request's finalizer and its status.
func (f *Feature) reportRequest(pass *reconcile.Pass, key store.Key) error {
	request, exists := f.requests.Get(pass, key)
	if !exists {
		return nil
	}
	found, needed := findings{standings: map[string]standing{}}, false
	for at, s := range f.standingsOf.List(pass, key) {
		found.standings[at.cluster] = s
		needed = needed || s.made && request.DeletionTimestamp == nil
	}
	if home, ok := found.standings[""]; !ok || home.generation != request.Generation {
		return nil
	}
	for _, r := range f.records.byRequest.List(pass, key) {
		needed = true
		found.revoking = found.revoking || f.fateOf(pass, key.Workspace, r) == revoke
		if failure := f.revocationFailure(pass, key.Workspace, r); failure != "" {
			found.unrevoked = append(found.unrevoked, on(r.Cluster, failure))
		}
	}
	next, write := request.DeepCopy(), f.requests.Update
	switch held := slices.Contains(request.Finalizers, requestv1.Finalizer); {
	case needed && !held && request.DeletionTimestamp == nil:
		next.Finalizers = append(next.Finalizers, requestv1.Finalizer)
	case !needed && held && request.DeletionTimestamp != nil:
		next.Finalizers = slices.DeleteFunc(next.Finalizers, func(name string) bool { return name == requestv1.Finalizer })
	default:
		if summarise(next, found, metav1.Now()); equality.Semantic.DeepEqual(request.Status, next.Status) {
			return nil
		}
		f.stamp(pass, key.Workspace, next, found.standings[""].account)
		write = f.requests.UpdateStatus
	}
	if err := pass.Confirm(key.Workspace); err != nil {
		return err
	}
	_, err := write(pass, key.Workspace, next)
	return err
}

// stamp says when a status changed, and what it was provisioned from. That is a note of the past, so the
// reads subscribe to nothing.
func (f *Feature) stamp(pass *reconcile.Pass, workspace string, request *requestv1.CredentialsRequest, accountName string) {
	status, view := &request.Status, f.runtime.View(pass)
	status.LastSyncTimestamp = new(metav1.Now())
	account, ok := f.accounts.Get(view, store.Key{Workspace: workspace, Name: accountName})
	if !ok || !status.Provisioned {
		return
	}
	status.LastSyncInfrastructureResourceVersion = account.ResourceVersion
	status.LastSyncCloudCredsSecretResourceVersion = f.rootVersion(view, workspace, account)
}

// on says of which member a message is.
func on(cluster, message string) string {
	if cluster == "" {
		return message
	}
	return "cluster " + cluster + ": " + message
}

// summarise edits a request's status to say what was found. The same findings change nothing.
func summarise(request *requestv1.CredentialsRequest, found findings, now metav1.Time) {
	status, home := &request.Status, found.standings[""]
	messages := map[string][]string{requestv1.DeprovisionFailure: slices.Sorted(slices.Values(found.unrevoked))}
	served, provisioned, undecided := false, true, false
	for _, cluster := range slices.Sorted(maps.Keys(found.standings)) {
		s := found.standings[cluster]
		if s.state == report.Ignored {
			continue
		}
		served = true
		provisioned = provisioned && (s.state == report.Provisioned || s.state == report.Supplied)
		undecided = undecided || s.state == report.Pending
		if s.state == report.Failed && (cluster == "" || s.trouble != home.trouble) {
			messages[s.trouble.condition] = append(messages[s.trouble.condition], on(cluster, s.trouble.message))
		}
		if s.upkeep != "" {
			messages[requestv1.MaintenanceFailure] = append(messages[requestv1.MaintenanceFailure], on(cluster, s.upkeep))
		}
	}
	if !served {
		messages[requestv1.Ignored] = []string{home.trouble.message}
	}
	if status.Provisioned = served && provisioned; status.Provisioned {
		status.LastSyncGeneration = request.Generation
	}
	if home.state != report.Revoking && home.state != report.Failed || home.names != nil {
		status.ProviderStatus = providerStatus(request, home.names)
	}
	for _, w := range wordings {
		// A failure lasts until the next try has ended.
		trying := undecided && (w.condition == requestv1.ProvisionFailure || w.condition == requestv1.InsufficientCloudCreds) ||
			found.revoking && w.condition == requestv1.DeprovisionFailure
		if len(messages[w.condition]) > 0 {
			setCondition(status, w.condition, corev1.ConditionTrue, w.reason, w.prefix+some(messages[w.condition], "; "), now)
		} else if !trying {
			setCondition(status, w.condition, corev1.ConditionFalse, w.cleared, w.allWell, now)
		}
	}
}

// providerStatus returns the status of a request's platform in the form in which it is stored, or nil.
func providerStatus(request *requestv1.CredentialsRequest, names map[string]string) *runtime.RawExtension {
	if names == nil {
		return nil
	}
	fields := map[string]string{"apiVersion": requestv1.SchemeGroupVersion.String(), "kind": string(platformOf(request.Spec)) + "ProviderStatus"}
	maps.Copy(fields, names)
	// Text always encodes.
	raw, _ := json.Marshal(fields)
	return &runtime.RawExtension{Raw: raw}
}

// setCondition adds a condition only if it is true, and moves its times only if it changes.
func setCondition(status *requestv1.CredentialsRequestStatus, kind string, value corev1.ConditionStatus, reason, message string, now metav1.Time) {
	i := slices.IndexFunc(status.Conditions, func(c requestv1.CredentialsRequestCondition) bool { return c.Type == kind })
	if i < 0 && value != corev1.ConditionTrue {
		return
	}
	if i < 0 {
		i, status.Conditions = len(status.Conditions), append(status.Conditions, requestv1.CredentialsRequestCondition{Type: kind})
	}
	c := &status.Conditions[i]
	if c.Status != value {
		c.LastTransitionTime = now
	}
	if c.Status != value || c.Message != message {
		c.Status, c.Reason, c.Message, c.LastProbeTime = value, reason, message, now
	}
}
