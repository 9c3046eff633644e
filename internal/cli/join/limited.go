package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// defaultNamespaceRole is bound in each namespace of a limited join.
const defaultNamespaceRole = "admin"

// limitedAccount is an account that has only some namespaces, and lives in the first. In each it has a
// RoleBinding to the role that the user chose, and an upkeep Role with its binding. Nothing of it is cluster-scoped.
type limitedAccount struct {
	account
	namespaces []string
}

// within returns the account as it is with some namespaces, or with the whole member if there are none.
func (a account) within(namespaces []string) (account, setup) {
	if len(namespaces) == 0 {
		return a, a
	}
	a.Namespace = namespaces[0]
	return a, limitedAccount{a, namespaces}
}

func (a limitedAccount) upkeepRoleIn(namespace string) *rbacv1.Role {
	rules := []rbacv1.PolicyRule{
		rule("delete", rbacv1.GroupName, "roles", a.upkeep()),
		rule("delete", rbacv1.GroupName, "rolebindings", a.Name, a.upkeep()),
	}
	if namespace == a.Namespace {
		rules = append(a.ownRules(), rules...)
	}
	return &rbacv1.Role{ObjectMeta: a.meta(namespace, a.upkeep()), Rules: rules}
}

func (a limitedAccount) bindingIn(namespace, name, kind, role string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: a.meta(namespace, name), RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: role}, Subjects: a.subjects(),
	}
}

func (a limitedAccount) setupRights() []right {
	rights := a.ownRights()
	for _, namespace := range a.namespaces {
		rights = append(rights,
			may(rbacv1.GroupName, "roles", namespace, a.upkeep(), "get", "create", "delete"),
			may(rbacv1.GroupName, "rolebindings", namespace, a.Name, "get", "create", "delete"))
	}
	return rights
}

func (a limitedAccount) defaultRole() string { return defaultNamespaceRole }

func (a limitedAccount) currentRole(ctx context.Context, member kubernetes.Interface) (string, error) {
	binding, err := member.RbacV1().RoleBindings(a.Namespace).Get(ctx, a.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return binding.RoleRef.Name, nil
}

func (a limitedAccount) rehearse(ctx context.Context, member kubernetes.Interface, role string) error {
	if err := checkRole(ctx, member, role); err != nil {
		return err
	}
	for _, namespace := range a.namespaces {
		_, err := member.RbacV1().RoleBindings(namespace).Create(ctx, a.bindingIn(namespace, a.Name, "ClusterRole", role), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("cannot bind role %s in namespace %s: %w", role, namespace, err)
		}
	}
	return nil
}

func (a limitedAccount) ensure(ctx context.Context, j *journal, member kubernetes.Interface, role string) error {
	serviceAccount := &corev1.ServiceAccount{ObjectMeta: a.meta(a.Namespace, a.Name)}
	if _, err := ensure(ctx, j, member.CoreV1().ServiceAccounts(a.Namespace), "service account", serviceAccount, func(_, _ *corev1.ServiceAccount) {}); err != nil {
		return err
	}
	// The first comes last: once the hub can read the member's ID there, all are in force.
	for _, namespace := range slices.Backward(a.namespaces) {
		if _, err := ensure(ctx, j, member.RbacV1().Roles(namespace), "role", a.upkeepRoleIn(namespace), func(to, from *rbacv1.Role) { to.Rules = from.Rules }); err != nil {
			return err
		}
		for _, binding := range []*rbacv1.RoleBinding{a.bindingIn(namespace, a.upkeep(), "Role", a.upkeep()), a.bindingIn(namespace, a.Name, "ClusterRole", role)} {
			if err := ensureRoleBinding(ctx, j, member, binding); err != nil {
				return err
			}
		}
	}
	return nil
}

// ensureRoleBinding is ensureBinding within a namespace.
func ensureRoleBinding(ctx context.Context, j *journal, member kubernetes.Interface, want *rbacv1.RoleBinding) error {
	const kind = "role binding"
	bindings := member.RbacV1().RoleBindings(want.Namespace)
	if old, err := bindings.Get(ctx, want.Name, metav1.GetOptions{}); err == nil && old.RoleRef != want.RoleRef {
		if err := discard(ctx, j, bindings, kind, old); err != nil {
			return err
		}
	}
	_, err := ensure(ctx, j, bindings, kind, want, func(to, from *rbacv1.RoleBinding) { to.Subjects = from.Subjects })
	return err
}

// leave takes the account's rights out of one namespace.
func (a account) leave(ctx context.Context, member kubernetes.Interface, namespace string) error {
	bindings := member.RbacV1().RoleBindings(namespace)
	return errors.Join(remove(ctx, bindings, a.Name), remove(ctx, bindings, a.upkeep()), remove(ctx, member.RbacV1().Roles(namespace), a.upkeep()))
}

func (a limitedAccount) paths() []string {
	paths := []string{"/api/v1/namespaces/" + a.Namespace + "/serviceaccounts/" + a.Name}
	for _, namespace := range a.namespaces {
		in := "/apis/rbac.authorization.k8s.io/v1/namespaces/" + namespace
		paths = append(paths, in+"/rolebindings/"+a.Name, in+"/rolebindings/"+a.upkeep(), in+"/roles/"+a.upkeep())
	}
	return paths
}

func (a limitedAccount) removalCommand() string {
	var commands []string
	for _, namespace := range a.namespaces {
		commands = append(commands, fmt.Sprintf("kubectl delete serviceaccounts,roles,rolebindings -n %s -l %s=%s", namespace, accountLabel, a.Name))
	}
	return strings.Join(commands, "\n  ")
}
