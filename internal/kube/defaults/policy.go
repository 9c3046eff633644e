package defaults

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"

	"github.com/atoll-dev/atoll/internal/kube/roles"
	"github.com/atoll-dev/atoll/internal/store"
)

// accessRole lets its subjects enter a workspace and do nothing else. The name is kcp's.
func accessRole() rbacv1.ClusterRole {
	return rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "system:kcp:workspace:access"},
		Rules:      []rbacv1.PolicyRule{{Verbs: []string{"access"}, NonResourceURLs: []string{"/"}}},
	}
}

func clusterPolicy(featureRoles []rbacv1.ClusterRole) []store.Default {
	var all []*rbacv1.ClusterRole
	for _, role := range slices.Concat(bootstrappolicy.ClusterRoles(), featureRoles, []rbacv1.ClusterRole{accessRole()}) {
		all = append(all, &role)
	}
	var objects []store.Default
	for _, role := range roles.Aggregated(all) {
		objects = append(objects, as(rbacv1.SchemeGroupVersion, "ClusterRole", "clusterroles", role))
	}
	for _, binding := range bootstrappolicy.ClusterRoleBindings() {
		objects = append(objects, as(rbacv1.SchemeGroupVersion, "ClusterRoleBinding", "clusterrolebindings", &binding))
	}
	return objects
}

func namespacePolicy() []store.Default {
	var objects []store.Default
	for _, inNamespace := range bootstrappolicy.NamespaceRoles() {
		for _, role := range inNamespace {
			objects = append(objects, as(rbacv1.SchemeGroupVersion, "Role", "roles", &role))
		}
	}
	for _, inNamespace := range bootstrappolicy.NamespaceRoleBindings() {
		for _, binding := range inNamespace {
			objects = append(objects, as(rbacv1.SchemeGroupVersion, "RoleBinding", "rolebindings", &binding))
		}
	}
	return objects
}
