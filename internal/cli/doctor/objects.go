package doctor

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

func checkPlacements(ctx context.Context, w *client.Workspace) (checks []Check) {
	var state report.Status
	if err := patiently(ctx, func(ctx context.Context) (err error) {
		state, err = status.Read(ctx, w, status.Scope{})
		return err
	}); err != nil {
		return []Check{unanswered("placements", err)}
	}
	for _, placement := range state.Placements {
		checks = append(checks, judgePlacement(placement))
	}
	return checks
}

func judgePlacement(placement report.Placement) Check {
	if meta.IsStatusConditionTrue(placement.Object.Status.Conditions, fleetv1.PlacementReady) {
		return Check{Result: OK, Subject: placement.Name(), Finding: "it is delivered and ready"}
	}
	name := "clusterplacement/" + placement.Object.Name
	if namespace := placement.Object.Namespace; namespace != "" {
		name = placement.Object.Name + " -n " + namespace
	}
	check := Check{Warning, placement.Name(), "it is not ready", `see "atoll status ` + name + `"`}
	if len(placement.Findings) > 0 {
		gravest := placement.Findings[0]
		if check.Finding = gravest.String(); gravest.Level == report.Trouble {
			check.Result = Trouble
		}
	}
	return check
}

// conditioned are the resources whose objects tell by their conditions alone whether they work.
var conditioned = []schema.GroupVersionResource{
	fleetv1.SchemeGroupVersion.WithResource("clustergrants"),
	apisv1alpha2.APIExports,
	apisv1alpha2.APIBindings,
	{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
	credentialsv1.AccountResource,
}

// object is as much of those as is checked.
type object struct {
	Metadata struct{ Name string }
	Status   struct{ Conditions []metav1.Condition }
}

func checkConditions(ctx context.Context, w *client.Workspace) (checks []Check) {
	for _, resource := range conditioned {
		var list struct{ Items []object }
		if err := patiently(ctx, func(ctx context.Context) error {
			return w.Get(ctx, "/apis/"+resource.GroupVersion().String()+"/"+resource.Resource, &list)
		}); err != nil {
			checks = append(checks, unanswered(resource.Resource, err))
		}
		for _, item := range list.Items {
			checks = append(checks, judgeConditions(strings.TrimSuffix(resource.Resource, "s")+" "+item.Metadata.Name, item.Status.Conditions))
		}
	}
	return checks
}

func judgeConditions(subject string, conditions []metav1.Condition) Check {
	advice := `see "kubectl describe ` + subject + `"`
	if len(conditions) == 0 {
		return Check{Warning, subject, "it has no status yet", advice}
	}
	for _, condition := range conditions {
		good := metav1.ConditionTrue
		if condition.Type == credentialsv1.AccountDegraded {
			good = metav1.ConditionFalse
		}
		if condition.Status != good {
			return Check{Trouble, subject, condition.Type + " is " + string(condition.Status) + ": " + condition.Message, advice}
		}
	}
	return Check{Result: OK, Subject: subject, Finding: "its conditions are good"}
}
