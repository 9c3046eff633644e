package federated

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// Cluster is what a placement may know of a member.
type Cluster struct {
	Name   string
	Labels map[string]string
}

// Select returns those of the clusters that a placement selects, in their order.
func Select(placement kinds.Placement, clusters []Cluster) ([]Cluster, error) {
	selects := func(c Cluster) bool { return slices.Contains(placement.Clusters, kinds.Reference{Name: c.Name}) }
	if placement.Clusters == nil {
		selector, err := metav1.LabelSelectorAsSelector(placement.ClusterSelector)
		if err != nil {
			return nil, fmt.Errorf("placement.clusterSelector: %w", err)
		}
		selects = func(c Cluster) bool { return selector.Matches(labels.Set(c.Labels)) }
	}
	return slices.DeleteFunc(slices.Clone(clusters), func(c Cluster) bool { return !selects(c) }), nil
}

// Names returns those of some clusters.
func Names(clusters []Cluster) []string {
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
	}
	return names
}

// FollowsNamespace reports whether the object goes only where its FederatedNamespace does.
func (o Object) FollowsNamespace() bool { return !o.Type.Legacy() && o.Namespace != "" }
