package status_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

func TestTroubleComesFirstAndClustersThatAreAlikeShareALine(t *testing.T) {
	placement := func(name string, conditions ...metav1.Condition) *fleetv1.Placement {
		return &fleetv1.Placement{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
			Status:     fleetv1.PlacementStatus{SelectedObjects: 2, Conditions: conditions},
		}
	}
	state := report.Status{Placements: []report.Placement{{
		Object:   placement("calm", metav1.Condition{Type: fleetv1.PlacementReady, Status: metav1.ConditionTrue}),
		Clusters: []fleetv1.PlacementCluster{{Name: "eu-1", Delivered: 2, Ready: 2}},
	}, {
		Object:   placement("web"),
		Clusters: []fleetv1.PlacementCluster{{Name: "us-1", Delivered: 1}, {Name: "eu-1", Delivered: 2, Ready: 1}, {Name: "eu-2", Delivered: 2, Ready: 1}},
		Findings: []report.Finding{
			{Level: report.Trouble, Cluster: "us-1", Object: "service shop/web", Message: "is refused there: \x1b[2J"},
			{Level: report.Unhealthy, Cluster: "eu-1", Object: "pod shop/web", Message: "is not ready"},
			{Level: report.Unhealthy, Cluster: "eu-2", Object: "pod shop/web", Message: "is not ready"},
		},
	}}}
	const want = `placement shop/web: not delivered
  trouble    us-1: service shop/web is refused there: ^[[2J
  unhealthy  eu-1, eu-2: pod shop/web is not ready

  CLUSTER      DELIVERED   READY
  us-1         1/2         0/2
  eu-1, eu-2   2/2         1/2

placement shop/calm: delivered and ready

  CLUSTER   DELIVERED   READY
  eu-1      2/2         2/2
`
	var got strings.Builder
	if err := status.Draw(&got, state, false); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("the view differs (-want +got):\n%s", diff)
	}
}
