package status

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/cli-runtime/pkg/printers"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

// AwaitDrain waits until every placement that does not tolerate it has left a drained cluster. It then
// tells progress of what stays there.
func AwaitDrain(ctx context.Context, workspace *client.Workspace, cluster *fleetv1.Cluster, timeout time.Duration, progress io.Writer) error {
	last, err := await(ctx, workspace, Scope{}, timeout, func(status report.Status) error {
		var waits []error
		for _, placement := range status.Placements {
			if !toleratesDrain(placement) {
				waits = append(waits, stillOn(placement, cluster.Name))
			}
		}
		return errors.Join(waits...)
	}, progress)
	if err != nil {
		return fmt.Errorf("cluster %s is still being drained: %w", cluster.Name, err)
	}
	for _, placement := range last.Placements {
		if toleratesDrain(placement) && uses(placement, cluster.Name) {
			fmt.Fprintf(progress, "%s stays, since it tolerates %s\n", placement.Name(), fleetv1.DrainTaint)
		}
		for _, finding := range placement.Findings {
			if finding.Cluster == cluster.Name && finding.Reason != report.ReasonPassedOver && !uses(placement, cluster.Name) {
				fmt.Fprintln(progress, printers.EscapeTerminal(placement.Name()+": "+finding.String()))
			}
		}
	}
	return nil
}

func toleratesDrain(placement report.Placement) bool {
	return slices.ContainsFunc(placement.Object.Spec.Clusters.Tolerations, func(t fleetv1.Toleration) bool {
		return t.Tolerates(fleetv1.Taint{Key: fleetv1.DrainTaint, Effect: fleetv1.TaintNoExecute})
	})
}

func uses(placement report.Placement, cluster string) bool {
	return slices.Contains(placement.Retiring, cluster) || slices.ContainsFunc(placement.Clusters, func(c fleetv1.PlacementCluster) bool { return c.Name == cluster })
}

// stillOn says what a placement has yet to take off a cluster, or is nil.
func stillOn(placement report.Placement, cluster string) error {
	for _, finding := range placement.Findings {
		if finding.Level != report.Note && (finding.Cluster == cluster || finding.Cluster == "" && finding.Level == report.Waiting || uses(placement, cluster)) {
			return fmt.Errorf("%s waits: %s", placement.Name(), printers.EscapeTerminal(finding.String()))
		}
	}
	if uses(placement, cluster) {
		return fmt.Errorf("%s has yet to leave it", placement.Name())
	}
	return nil
}
