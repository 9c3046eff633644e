package join

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// accountLabel is on all that joining makes on a member. Its value is the account's name.
const accountLabel = "fleet.atoll.dev/account"

// account is who the hub is on a member, for one Cluster of one workspace. It consists of a service
// account, a binding to the role that the user chose, and a role with its binding for what the hub needs
// whatever that choice: to read the member's ID, to renew its token, and to remove the account.
//
// It lives in kube-system, which every member has, so there is no namespace to share or to clean up. That of
// a limited join is a limitedAccount.
type account types.NamespacedName

// setup is how an account gets its rights and loses them: as an account, or as a limitedAccount.
type setup interface {
	setupRights() []right
	defaultRole() string
	currentRole(context.Context, kubernetes.Interface) (string, error)
	rehearse(ctx context.Context, member kubernetes.Interface, role string) error
	ensure(ctx context.Context, j *journal, member kubernetes.Interface, role string) error
	paths() []string
	removalCommand() string
}

func newAccount(workspaceID, cluster string) account {
	readable := strings.ReplaceAll(cluster[:min(len(cluster), 32)], ".", "-")
	hash := sha256.Sum256([]byte(workspaceID + "/" + cluster))
	return account{Namespace: metav1.NamespaceSystem, Name: fmt.Sprintf("atoll-%s-%x", readable, hash[:6])}
}

func (a account) String() string {
	return types.NamespacedName(a).String()
}

// upkeep is the name of the account's own role, and of the binding to it.
func (a account) upkeep() string {
	return a.Name + "-upkeep"
}

func (a account) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{accountLabel: a.Name}}
}

func rule(verb, group, resource string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: names}
}

// ownRules are about the account's own namespace, by which the member is known, and its service account.
func (a account) ownRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		rule("get", "", "namespaces", a.Namespace),
		rule("create", "", "serviceaccounts/token", a.Name),
		rule("delete", "", "serviceaccounts", a.Name),
	}
}

func (a account) subjects() []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}}
}

func (a account) upkeepRole() *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: a.meta("", a.upkeep()), Rules: append(a.ownRules(),
		rule("delete", rbacv1.GroupName, "clusterroles", a.upkeep()),
		rule("delete", rbacv1.GroupName, "clusterrolebindings", a.Name, a.upkeep()),
	)}
}

func (a account) binding(name, role string) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: a.meta("", name),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		Subjects:   a.subjects(),
	}
}

// ownRights are what the user needs to make the service account, and to take its token.
func (a account) ownRights() []right {
	token := may("", "serviceaccounts", a.Namespace, a.Name, "create")
	token.Subresource = "token"
	return []right{may("", "serviceaccounts", a.Namespace, a.Name, "get", "create", "delete"), token}
}

// setupRights are what the user needs on the member, besides the rights that the account gets.
func (a account) setupRights() []right {
	return append(a.ownRights(),
		may(rbacv1.GroupName, "clusterroles", "", a.upkeep(), "get", "create", "delete"),
		may(rbacv1.GroupName, "clusterrolebindings", "", a.Name, "get", "create", "delete"),
	)
}

func (a account) defaultRole() string { return defaultClusterRole }

// currentRole returns the role that an earlier join gave the account, if any.
func (a account) currentRole(ctx context.Context, member kubernetes.Interface) (string, error) {
	binding, err := member.RbacV1().ClusterRoleBindings().Get(ctx, a.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return binding.RoleRef.Name, nil
}

// checkRole fails if a role is known to be missing.
func checkRole(ctx context.Context, member kubernetes.Interface, role string) error {
	if _, err := member.RbacV1().ClusterRoles().Get(ctx, role, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no cluster role %q; create it there, or name another with --cluster-role", role)
	}
	return nil
}

// rehearse checks that the role exists, and that the user may hand it on.
func (a account) rehearse(ctx context.Context, member kubernetes.Interface, role string) error {
	if err := checkRole(ctx, member, role); err != nil {
		return err
	}
	_, err := member.RbacV1().ClusterRoleBindings().Create(ctx, a.binding(a.Name, role), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("cannot bind cluster role %s: %w", role, err)
	}
	return nil
}

// ensure makes the account, or repairs what is there of it.
func (a account) ensure(ctx context.Context, j *journal, member kubernetes.Interface, role string) error {
	serviceAccount := &corev1.ServiceAccount{ObjectMeta: a.meta(a.Namespace, a.Name)}
	if _, err := ensure(ctx, j, member.CoreV1().ServiceAccounts(a.Namespace), "service account", serviceAccount, func(_, _ *corev1.ServiceAccount) {}); err != nil {
		return err
	}
	if _, err := ensure(ctx, j, member.RbacV1().ClusterRoles(), "cluster role", a.upkeepRole(), func(to, from *rbacv1.ClusterRole) { to.Rules = from.Rules }); err != nil {
		return err
	}
	if err := ensureBinding(ctx, j, member, a.binding(a.Name, role)); err != nil {
		return err
	}
	// This one comes last: once the hub can read the member's ID through it, both are in force.
	return ensureBinding(ctx, j, member, a.binding(a.upkeep(), a.upkeep()))
}

// ensureBinding replaces a binding to another role, since a roleRef cannot change.
func ensureBinding(ctx context.Context, j *journal, member kubernetes.Interface, want *rbacv1.ClusterRoleBinding) error {
	const kind = "cluster role binding"
	bindings := member.RbacV1().ClusterRoleBindings()
	if old, err := bindings.Get(ctx, want.Name, metav1.GetOptions{}); err == nil && old.RoleRef != want.RoleRef {
		if err := discard(ctx, j, bindings, kind, old); err != nil {
			return err
		}
	}
	_, err := ensure(ctx, j, bindings, kind, want, func(to, from *rbacv1.ClusterRoleBinding) { to.Subjects = from.Subjects })
	return err
}

// paths returns the API paths of the account's objects. The member's token controller deletes a token
// Secret along with its service account.
func (a account) paths() []string {
	const rbac = "/apis/rbac.authorization.k8s.io/v1/"
	return []string{
		rbac + "clusterrolebindings/" + a.Name,
		rbac + "clusterrolebindings/" + a.upkeep(),
		rbac + "clusterroles/" + a.upkeep(),
		"/api/v1/namespaces/" + a.Namespace + "/serviceaccounts/" + a.Name,
	}
}

// removalCommand is how someone removes the account by hand.
func (a account) removalCommand() string {
	return fmt.Sprintf("kubectl delete serviceaccounts,clusterroles,clusterrolebindings -n %s -l %s=%s", a.Namespace, accountLabel, a.Name)
}
