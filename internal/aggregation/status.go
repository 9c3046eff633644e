package aggregation

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/backend"
)

// servedHere is the condition of an APIService whose Service selects pods, and has had endpoints in the workspace all
// the same. Its server may hold objects, so losing them makes it unavailable and not inert.
const servedHere apiregistrationv1.APIServiceConditionType = "ServedHere"

func (a *Aggregation) isInert(pass *reconcile.Pass, workspace string, service *apiService) bool {
	return !helper.IsAPIServiceConditionTrue(service, servedHere) && a.backends.IsInert(pass, serviceKey(workspace, service))
}

// report sets the condition Available, with Kubernetes' reasons. It does no I/O, so a probe that hangs does not
// delay what a Service and its endpoints show.
func (a *Aggregation) report(pass *reconcile.Pass, workspace string, service *apiService) error {
	set := func(status apiregistrationv1.ConditionStatus, reason, message string) error {
		helper.SetAPIServiceCondition(service, apiregistrationv1.APIServiceCondition{
			Type: apiregistrationv1.Available, Status: status, Reason: reason, Message: message, LastTransitionTime: metav1.Now().Rfc3339Copy(),
		})
		return nil
	}
	if service.Spec.Service == nil {
		return set(apiregistrationv1.ConditionTrue, "Local", "Local APIServices are always available")
	}
	t := targetOf(workspace, service)
	if a.backends.SelectsPods(pass, t.service) && !a.backends.IsInert(pass, t.service) && len(service.Status.Conditions) > 0 {
		helper.SetAPIServiceCondition(service, apiregistrationv1.APIServiceCondition{
			Type: servedHere, Status: apiregistrationv1.ConditionTrue, Reason: "HasHadEndpoints", LastTransitionTime: metav1.Now().Rfc3339Copy(),
		})
	}
	if _, missing := a.backends.Addresses(pass, t.service, t.port); missing != nil {
		if a.isInert(pass, workspace, service) {
			return set(apiregistrationv1.ConditionFalse, missing.Reason, backend.WhyInert(t.service))
		}
		return set(apiregistrationv1.ConditionFalse, missing.Reason, missing.Error())
	}
	switch found, probed := a.finding(pass, workspace, service); {
	case probed && found.unavailable != "":
		return set(apiregistrationv1.ConditionFalse, "FailedDiscoveryCheck", found.unavailable)
	case probed:
		return set(apiregistrationv1.ConditionTrue, "Passed", cmp.Or(found.undiscovered, "all checks passed"))
	case found.target.uid == service.UID:
		return set(apiregistrationv1.ConditionFalse, "FailedDiscoveryCheck", "the server that it now names has not answered yet")
	}
	// The first probe is under way, and ends within its time limit.
	return nil
}
