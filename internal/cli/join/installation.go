package join

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/kubernetes"

	"github.com/atoll-dev/atoll/internal/agent"
)

// nobody is the user that the agent runs as, so that its image need not name one.
const nobody = 65532

// installation is an agent on a member: a Deployment that runs as the account, its Secret, and a Role
// with its binding by which it keeps that Secret and removes all four. They share one name.
type installation struct {
	metav1.ObjectMeta
	account string
}

func (a account) installation() installation {
	return installation{ObjectMeta: a.meta(a.Namespace, a.Name+"-agent"), account: a.Name}
}

func (i installation) String() string { return i.Namespace + "/" + i.Name }

func (i installation) setupRights() []right {
	return []right{
		may("", "secrets", i.Namespace, i.Name, "get", "create", "update", "delete"),
		may(appsv1.GroupName, "deployments", i.Namespace, i.Name, "get", "create", "delete"),
		may(rbacv1.GroupName, "roles", i.Namespace, i.Name, "get", "create", "delete"),
		may(rbacv1.GroupName, "rolebindings", i.Namespace, i.Name, "get", "create", "delete"),
	}
}

func (i installation) role() *rbacv1.Role {
	rule := func(group string, resources []string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, ResourceNames: []string{i.Name}, Verbs: verbs}
	}
	return &rbacv1.Role{ObjectMeta: i.ObjectMeta, Rules: []rbacv1.PolicyRule{
		rule("", []string{"secrets"}, "get", "update", "delete"),
		rule(appsv1.GroupName, []string{"deployments"}, "delete"),
		rule(rbacv1.GroupName, []string{"roles", "rolebindings"}, "delete"),
	}}
}

func (i installation) deployment(image string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: i.ObjectMeta, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: i.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: i.Labels}, Spec: corev1.PodSpec{
			ServiceAccountName: i.account,
			NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(nobody)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{
				Name: "agent", Image: image, Args: []string{"agent", "--secret", i.String()},
				Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
					corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("128Mi"),
				}},
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
					Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}},
		}},
	}}
}

// ensure installs the agent. Of a Deployment that exists it changes only the image and the arguments.
func (i installation) ensure(ctx context.Context, j *journal, member kubernetes.Interface, settings agent.Settings, image string) error {
	if _, err := ensure(ctx, j, member.RbacV1().Roles(i.Namespace), "role", i.role(), func(to, from *rbacv1.Role) { to.Rules = from.Rules }); err != nil {
		return err
	}
	binding := &rbacv1.RoleBinding{
		ObjectMeta: i.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: i.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: i.Namespace, Name: i.account}},
	}
	if _, err := ensure(ctx, j, member.RbacV1().RoleBindings(i.Namespace), "role binding", binding, func(to, from *rbacv1.RoleBinding) { to.Subjects = from.Subjects }); err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: i.ObjectMeta, Type: agent.SecretType, Data: settings.Data()}
	if _, err := ensure(ctx, j, member.CoreV1().Secrets(i.Namespace), "secret", secret, func(to, from *corev1.Secret) { to.Data = from.Data }); err != nil {
		return err
	}
	_, err := ensure(ctx, j, member.AppsV1().Deployments(i.Namespace), "deployment", i.deployment(image), func(to, from *appsv1.Deployment) {
		own, wanted := &to.Spec.Template.Spec.Containers[0], from.Spec.Template.Spec.Containers[0]
		own.Image, own.Args = wanted.Image, wanted.Args
	})
	return err
}

// exists looks for the Role, which is made first and removed last.
func (i installation) exists(ctx context.Context, member kubernetes.Interface) bool {
	_, err := member.RbacV1().Roles(i.Namespace).Get(ctx, i.Name, metav1.GetOptions{})
	return err == nil
}

func (i installation) paths() []string {
	path := func(api, resource string) string {
		return api + "/v1/namespaces/" + i.Namespace + "/" + resource + "/" + i.Name
	}
	const rbac = "/apis/" + rbacv1.GroupName
	return []string{path("/apis/apps", "deployments"), path("/api", "secrets"), path(rbac, "rolebindings"), path(rbac, "roles")}
}

// uninstall removes the agent and leaves the account.
func (i installation) uninstall(ctx context.Context, member kubernetes.Interface) error {
	for _, api := range []deleter{
		member.AppsV1().Deployments(i.Namespace), member.CoreV1().Secrets(i.Namespace),
		member.RbacV1().RoleBindings(i.Namespace), member.RbacV1().Roles(i.Namespace),
	} {
		if err := remove(ctx, api, i.Name); err != nil {
			return err
		}
	}
	return nil
}

func (i installation) removalCommand() string {
	return fmt.Sprintf("kubectl delete deployments,secrets,roles,rolebindings -n %s -l %s", i.Namespace, labels.Set(i.Labels))
}

// trouble returns what the member shows of why an agent has not connected, or "".
func (i installation) trouble(ctx context.Context, member kubernetes.Interface) string {
	pods := member.CoreV1().Pods(i.Namespace)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: labels.Set(i.Labels).String()})
	if err != nil {
		return ""
	}
	if len(list.Items) == 0 {
		return fmt.Sprintf("Deployment %s has no pod", i)
	}
	pod := slices.MaxFunc(list.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, status := range pod.Status.ContainerStatuses {
		if waiting := status.State.Waiting; waiting != nil && strings.Contains(waiting.Reason, "Image") {
			return fmt.Sprintf("The member cannot pull %s (%s); name another image with --agent-image", status.Image, waiting.Reason)
		}
	}
	if log, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(1))}).DoRaw(ctx); err == nil && len(log) > 0 {
		return "The agent's log ends: " + printers.EscapeTerminal(strings.TrimSpace(string(log)))
	}
	return fmt.Sprintf("The agent's pod %s is %s", pod.Name, pod.Status.Phase)
}
