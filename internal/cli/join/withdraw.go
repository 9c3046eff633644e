package join

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

// withdrawCopies has the hub take back what it delivered. It deletes nothing itself: once no Placement
// selects the cluster, the hub's own rules decide what goes and what stays.
func (d *departure) withdrawCopies(ctx context.Context) error {
	if ready := meta.FindStatusCondition(d.cluster.Status.Conditions, fleetv1.ClusterReady); ready != nil && ready.Status != metav1.ConditionTrue {
		return errors.New(ready.Message)
	}
	if err := d.markLeaving(ctx, true); err != nil {
		return err
	}
	say(d.progress, "Waiting for the hub to delete its copies; namespaces, claims and those under deletionPolicy Orphan stay")
	var pending []string
	err := wait.PollUntilContextTimeout(ctx, pollInterval, d.Timeout, true, func(ctx context.Context) (bool, error) {
		claimed, err := d.claimed(ctx)
		if err != nil {
			return false, err
		}
		pending = claimed
		return len(pending) == 0, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("after %s there are still copies %s; \"atoll status\" tells why", d.Timeout, strings.Join(pending, " and "))
	}
	return err
}

// claimed tells of which copies the member has yet to catch up with the deletionPolicy, as in "in namespace shop".
func (d *departure) claimed(ctx context.Context) ([]string, error) {
	ledger, err := d.ledger(ctx)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	places := sets.New[string]()
	for _, claim := range ledger.Spec.Claims {
		if claim.Namespace != "" {
			places.Insert("in namespace " + claim.Namespace)
		} else if len(claim.Objects) == 0 {
			places.Insert("of a ClusterPlacement")
		}
		for _, object := range claim.Objects {
			if object.Namespace != "" {
				places.Insert("in namespace " + object.Namespace)
			} else {
				places.Insert("of cluster-scoped kinds")
			}
		}
	}
	for _, loan := range ledger.Spec.Loans {
		places.Insert("of workspace " + loan.Path)
	}
	return sets.List(places), nil
}

func (d *departure) ledger(ctx context.Context) (*fleetv1.Ledger, error) {
	return client.Typed[fleetv1.Ledger, fleetv1.LedgerList](d.workspace, fleetv1.LedgerResource, "").Get(ctx, d.Name, metav1.GetOptions{})
}

// warnOfLoans tells what grants leave on the member, to a user who may read the ledger.
func (d *departure) warnOfLoans(ctx context.Context) {
	if ledger, err := d.ledger(ctx); err == nil && len(ledger.Spec.Loans) > 0 {
		say(d.progress, "Warning: the workspaces that were granted the cluster, such as %s, lose it. Their copies keep running, and their bindings, labelled %s, stay on the member",
			ledger.Spec.Loans[0].Path, fleetv1.GrantedByLabel)
	}
}

func (d *departure) markLeaving(ctx context.Context, leaving bool) error {
	return uninterrupted(ctx, func(ctx context.Context) error {
		_, err := update(ctx, d.workspace.Clusters(), d.Name, func(cluster *fleetv1.Cluster) { setLeaving(cluster, leaving) }, nil)
		return err
	})
}

func setLeaving(cluster *fleetv1.Cluster, leaving bool) {
	if leaving {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, fleetv1.LeavingAnnotation, "true")
	} else {
		delete(cluster.Annotations, fleetv1.LeavingAnnotation)
	}
}
