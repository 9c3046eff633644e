package view

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// The states of a cluster, besides the reasons for which it is not ready.
const (
	ClusterReady      = "Ready"
	ClusterConnecting = "Connecting"
	ClusterLeaving    = "Leaving"
)

// ClusterState returns one word for a cluster's health.
func ClusterState(cluster fleetv1.Cluster) string {
	switch ready := meta.FindStatusCondition(cluster.Status.Conditions, fleetv1.ClusterReady); {
	case cluster.Leaving():
		return ClusterLeaving
	case ready == nil || ready.ObservedGeneration != cluster.Generation:
		return ClusterConnecting
	case ready.Status == metav1.ConditionTrue:
		return ClusterReady
	default:
		return ready.Reason
	}
}

// ClusterMarks returns what an admin has done to a cluster.
func ClusterMarks(cluster fleetv1.Cluster) (marks []string) {
	if HasTaint(&cluster, fleetv1.DrainTaint) {
		marks = []string{"Drained"}
	} else if HasTaint(&cluster, fleetv1.CordonTaint) {
		marks = []string{"Cordoned"}
	}
	if cluster.Spec.Paused {
		marks = append(marks, "Paused")
	}
	return marks
}

// HasTaint reports whether a cluster has a taint with this key.
func HasTaint(cluster *fleetv1.Cluster, key string) bool {
	return slices.ContainsFunc(cluster.Spec.Taints, func(t fleetv1.Taint) bool { return t.Key == key })
}

// ClusterEndpoint says how the hub reaches a cluster.
func ClusterEndpoint(cluster fleetv1.Cluster) string {
	if cluster.Spec.Agent != nil {
		return "<agent>"
	}
	if cluster.Spec.GrantedBy != "" {
		return "<granted by " + cluster.Spec.GrantedBy + ">"
	}
	return cluster.Spec.Connection.Endpoint
}

// ClusterTroubles returns the messages of the conditions that need someone's attention.
func ClusterTroubles(clusters ...fleetv1.Cluster) []string {
	var messages []string
	for _, cluster := range clusters {
		for _, condition := range cluster.Status.Conditions {
			if condition.Reason != fleetv1.ReasonReachable && condition.ObservedGeneration == cluster.Generation {
				messages = append(messages, condition.Message)
			}
		}
	}
	return messages
}
