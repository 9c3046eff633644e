// Package roles aggregates ClusterRoles. A workspace that has stored none of its own costs nothing,
// because the default roles are aggregated before the hub starts.
package roles

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Register adds the controller that keeps each workspace's aggregated roles current.
func Register(runtime *reconcile.Runtime) {
	table := reconcile.NewStored[*rbacv1.ClusterRole](runtime, rbacv1.SchemeGroupVersion.WithResource("clusterroles"))
	run := func(pass *reconcile.Pass, workspace store.Key) error {
		for _, role := range Aggregated(table.List(pass, workspace.Workspace, "")) {
			if role.AggregationRule == nil {
				continue
			}
			if _, err := table.Update(pass, workspace.Workspace, role); err != nil {
				return err
			}
		}
		return nil
	}
	workspaces := reconcile.MapKeys(table, func(key store.Key) (store.Key, bool) { return store.Key{Workspace: key.Workspace}, true })
	reconcile.Register(runtime, reconcile.Controller[store.Key]{Name: "role aggregation", Run: run}, workspaces)
}

// Aggregated returns the roles, by name, with the rules of each aggregating one filled in. It follows
// roles that aggregate each other down to the plain ones, so a cycle keeps no rule alive.
func Aggregated(all []*rbacv1.ClusterRole) []*rbacv1.ClusterRole {
	all = slices.SortedFunc(slices.Values(all), func(a, b *rbacv1.ClusterRole) int { return cmp.Compare(a.Name, b.Name) })
	result := slices.Clone(all)
	for i, role := range all {
		if role.AggregationRule != nil {
			result[i] = role.DeepCopy()
			result[i].Rules = gather(nil, role, all, map[string]bool{role.Name: true})
		}
	}
	return result
}

func gather(rules []rbacv1.PolicyRule, role *rbacv1.ClusterRole, all []*rbacv1.ClusterRole, seen map[string]bool) []rbacv1.PolicyRule {
	if role.AggregationRule == nil {
		for _, rule := range role.Rules {
			if !slices.ContainsFunc(rules, func(have rbacv1.PolicyRule) bool { return equality.Semantic.DeepEqual(have, rule) }) {
				rules = append(rules, rule)
			}
		}
		return rules
	}
	for _, term := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&term)
		for _, other := range all {
			if err == nil && !seen[other.Name] && selector.Matches(labels.Set(other.Labels)) {
				seen[other.Name] = true
				rules = gather(rules, other, all, seen)
			}
		}
	}
	return rules
}
