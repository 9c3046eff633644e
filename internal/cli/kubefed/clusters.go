package kubefed

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// termsOf returns those that select a placement's clusters, or nil if it selects none.
func termsOf(placement kinds.Placement) *fleetv1.ClusterTerms {
	var names []string
	for _, cluster := range placement.Clusters {
		names = append(names, cluster.Name)
	}
	switch selector := placement.ClusterSelector; {
	case len(names) > 0:
		return &fleetv1.ClusterTerms{Names: slices.Compact(slices.Sorted(slices.Values(names)))}
	case placement.Clusters != nil || selector == nil:
		return nil
	case len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		return &fleetv1.ClusterTerms{}
	default:
		return &fleetv1.ClusterTerms{LabelSelector: selector}
	}
}

// intersect returns the terms of the clusters that both select. nil is none.
func intersect(a, b *fleetv1.ClusterTerms) *fleetv1.ClusterTerms {
	if a == nil || b == nil {
		return nil
	}
	both := &fleetv1.ClusterTerms{Names: slices.Concat(a.Names, b.Names), LabelSelector: bothSelectors(a.LabelSelector, b.LabelSelector)}
	if len(a.Names) > 0 && len(b.Names) > 0 {
		if both.Names = slices.DeleteFunc(slices.Clone(a.Names), func(name string) bool { return !slices.Contains(b.Names, name) }); len(both.Names) == 0 {
			return nil
		}
	}
	return both
}

func bothSelectors(a, b *metav1.LabelSelector) *metav1.LabelSelector {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	both := a.DeepCopy()
	both.MatchExpressions = append(both.MatchExpressions, b.MatchExpressions...)
	for _, key := range slices.Sorted(maps.Keys(b.MatchLabels)) {
		if value, has := a.MatchLabels[key]; !has || value != b.MatchLabels[key] {
			both.MatchExpressions = append(both.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{b.MatchLabels[key]}})
		}
	}
	return both
}

// divisionOf returns the policy of a preference, and the clusters that it may give replicas.
func divisionOf(spec kinds.PreferenceSpec, placement kinds.Placement) (*fleetv1.ReplicaPolicy, *fleetv1.ClusterTerms) {
	policy, terms := &fleetv1.ReplicaPolicy{Mode: fleetv1.ReplicasDivide}, &fleetv1.ClusterTerms{}
	weigh := func(name string, clusters ...string) {
		preference := spec.Clusters[name]
		policy.Weights = append(policy.Weights, fleetv1.ReplicaWeight{
			Clusters: fleetv1.ClusterTerms{Names: clusters}, Weight: &preference.Weight, Min: preference.MinReplicas, Max: preference.MaxReplicas,
		})
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Clusters)) {
		if name != kinds.AnyCluster {
			weigh(name, name)
			terms.Names = append(terms.Names, name)
		}
	}
	if _, forAny := spec.Clusters[kinds.AnyCluster]; forAny {
		weigh(kinds.AnyCluster)
		terms.Names = nil
	}
	if !spec.IntersectWithClusterSelector {
		return policy, terms
	}
	if placement.ClusterSelector != nil {
		placement.Clusters = nil
	}
	return policy, intersect(terms, termsOf(placement))
}
