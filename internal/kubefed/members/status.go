package members

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// keepStatus repeats a Cluster's status, in KubeFed's form, on all objects of its name. The Cluster may be nil.
func (c *controller) keepStatus(pass *reconcile.Pass, key store.Key, cluster *fleetv1.Cluster, problem string, current []*kinds.KubeFedCluster, legacy []*kinds.FederatedCluster) error {
	place, _ := c.places.Of(pass, key, reconcile.Address{Resource: c.clusters.Resource(), Key: key})
	statusAfter := func(earlier kinds.MemberStatus) kinds.MemberStatus {
		status := earlier
		if status.Conditions = kinds.Timed(earlier.Conditions, conditionsOf(cluster, problem)...); cluster != nil {
			status.KubernetesVersion = cluster.Status.KubernetesVersion
		}
		if place != nil {
			status.Region, status.Zones, status.Zone = place.Region, place.Zones, ""
		}
		return status
	}
	var failures error
	for _, object := range current {
		object = object.DeepCopy()
		object.Status = statusAfter(object.Status)
		_, err := c.current.UpdateStatus(pass, key.Workspace, object)
		failures = errors.Join(failures, err)
	}
	for _, object := range legacy {
		object = object.DeepCopy()
		object.Status = statusAfter(object.Status)
		object.Status.Zone, object.Status.Zones = cmp.Or(object.Status.Zone, cmp.Or(object.Status.Zones...)), nil
		_, err := c.legacy.UpdateStatus(pass, key.Workspace, object)
		failures = errors.Join(failures, err)
	}
	return failures
}

func conditionsOf(cluster *fleetv1.Cluster, problem string) []kinds.Condition {
	if problem != "" {
		return []kinds.Condition{kinds.NewCondition(kinds.Ready, false, "ClusterConfigMalformed", problem)}
	}
	var ready *metav1.Condition
	if cluster != nil {
		ready = meta.FindStatusCondition(cluster.Status.Conditions, fleetv1.ClusterReady)
	}
	switch {
	case ready == nil || ready.ObservedGeneration != cluster.Generation:
		return []kinds.Condition{{Type: kinds.Ready, Status: metav1.ConditionUnknown, Message: "the hub is connecting"}}
	case ready.Status == metav1.ConditionTrue:
		return []kinds.Condition{kinds.NewCondition(kinds.Ready, true, "ClusterReady", ready.Message)}
	}
	return []kinds.Condition{
		kinds.NewCondition(kinds.Ready, false, "ClusterNotReady", ready.Message),
		kinds.NewCondition("Offline", ready.Reason == fleetv1.ReasonUnreachable, ready.Reason, ready.Message),
	}
}
