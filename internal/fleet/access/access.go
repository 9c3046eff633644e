// Package access gives Kubernetes' default roles their rights on the fleet's kinds.
package access

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const group = "fleet.atoll.dev"

// Roles returns the roles to aggregate into view and admin. A Placement sends everything in its
// namespace to other clusters, so writing one is not among an editor's rights. A ClusterPlacement sends
// anything in the workspace, so only cluster-admin may write one.
func Roles() []rbacv1.ClusterRole {
	return []rbacv1.ClusterRole{
		aggregatedTo("view", rbacv1.PolicyRule{
			APIGroups: []string{group}, Verbs: []string{"get", "list", "watch"},
			Resources: []string{"placements", "placements/status", "clusterplacements", "clusterplacements/status", "placementrollouts", "placementrevisions"},
		}),
		aggregatedTo("admin", rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{"placements"}, Verbs: []string{"create", "delete", "deletecollection", "patch", "update"}}),
	}
}

func aggregatedTo(role string, rule rbacv1.PolicyRule) rbacv1.ClusterRole {
	return rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{
			Name:   "system:atoll:aggregate-to-" + role,
			Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-" + role: "true"},
		},
		Rules: []rbacv1.PolicyRule{rule},
	}
}
