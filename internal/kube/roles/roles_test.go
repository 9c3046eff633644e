package roles

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// role returns a role that is labelled for one aggregating role, and either has a verb or aggregates.
func role(name, into, verb string, aggregates bool) *rbacv1.ClusterRole {
	r := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"into": into}}, Rules: []rbacv1.PolicyRule{{Verbs: []string{verb}}}}
	if aggregates {
		r.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{"into": name}}}}
	}
	return r
}

func TestAggregationFollowsChainsAndKeepsNoRuleAliveInACycle(t *testing.T) {
	all := Aggregated([]*rbacv1.ClusterRole{
		role("a", "b", "stale", true), role("b", "a", "stale", true),
		role("reader", "a", "get", false), role("twin", "b", "get", false), role("writer", "b", "create", false),
	})
	for _, aggregating := range all[:2] {
		var verbs []string
		for _, rule := range aggregating.Rules {
			verbs = append(verbs, rule.Verbs...)
		}
		if slices.Sort(verbs); !slices.Equal(verbs, []string{"create", "get"}) {
			t.Errorf("%s has %v", aggregating.Name, verbs)
		}
	}
}
