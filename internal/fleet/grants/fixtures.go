package grants

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"
	podsecurity "k8s.io/pod-security-admission/api"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// fixtureName is that of the quota, and of the role for offered kinds and its binding. The others begin with it.
const fixtureName = "atoll-grant"

// fixture is an object on a member that confines a team, or gives it its rights.
type fixture struct {
	kind    member.Kind
	name    string
	content map[string]any
	// uid is set for one that the member has.
	uid types.UID
}

// userOf returns whom the hub impersonates for a workspace. A new workspace of the same name is another user.
func userOf(hub, workspace string) string { return "atoll:" + hub + ":" + workspace }

func (t title) clusterBindingPrefix() string {
	return strings.Join([]string{fixtureName, t.hub, t.loan.lender.Workspace, t.loan.workspace, ""}, ":")
}

func (t title) namesClusterBinding(name string) bool {
	return strings.HasPrefix(name, t.clusterBindingPrefix())
}

// fixtures returns what the member should have for a title, limits before rights. A binding is named for
// its role, which cannot change.
func (t title) fixtures(on terms) []fixture {
	team := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: userOf(t.hub, t.loan.workspace)}}
	to := func(kind, name string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
	}
	var all []fixture
	if t.name == "" {
		for _, on := range t.loan.terms {
			name := t.clusterBindingPrefix() + on.clusterRole
			if on.clusterRole != "" && !slices.ContainsFunc(all, func(x fixture) bool { return x.name == name }) {
				all = append(all, t.fixture(clusterBindingKind, name, &rbacv1.ClusterRoleBinding{Subjects: team, RoleRef: to("ClusterRole", on.clusterRole)}))
			}
		}
		return all
	}
	if len(on.quota) > 0 {
		hard := on.quota.DeepCopy()
		corev1defaults.SetDefaults_ResourceList(&hard)
		all = append(all, t.fixture(quotaKind, fixtureName, &corev1.ResourceQuota{Spec: corev1.ResourceQuotaSpec{Hard: hard}}))
	}
	if rules := t.loan.offeredRules(); len(rules) > 0 {
		all = append(all,
			t.fixture(roleKind, fixtureName, &rbacv1.Role{Rules: rules}),
			t.fixture(bindingKind, fixtureName, &rbacv1.RoleBinding{Subjects: team, RoleRef: to("Role", fixtureName)}))
	}
	return append(all, t.fixture(bindingKind, fixtureName+":"+on.namespaceRole, &rbacv1.RoleBinding{Subjects: team, RoleRef: to("ClusterRole", on.namespaceRole)}))
}

// offeredRules allow the kinds that any of the loan's grants offers.
func (l loan) offeredRules() []rbacv1.PolicyRule {
	var names []string
	for _, t := range l.terms {
		names = append(names, t.definitions...)
	}
	slices.Sort(names)
	var rules []rbacv1.PolicyRule
	for _, name := range slices.Compact(names) {
		resource := schema.ParseGroupResource(name)
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{resource.Group}, Resources: []string{resource.Resource},
			Verbs: []string{"get", "list", "watch", "create", "update", "patch", "delete"},
		})
	}
	return rules
}

func (t title) fixture(kind member.Kind, name string, object metav1.Object) fixture {
	object.SetName(name)
	object.SetLabels(map[string]string{stamp.HubLabel: t.hub, fleetv1.GrantedByLabel: t.loan.lender.Workspace})
	// Kubernetes' own types always convert.
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	content["apiVersion"], content["kind"] = kind.ToAPIVersionAndKind()
	return fixture{kind: kind, name: name, content: content}
}

func (x fixture) isNamedAs(other fixture) bool { return x.kind == other.kind && x.name == other.name }

func (x fixture) equals(other fixture) bool {
	return x.isNamedAs(other) && !slices.ContainsFunc([]string{"spec", "rules", "subjects", "roleRef"}, func(field string) bool {
		return !reflect.DeepEqual(x.content[field], other.content[field])
	})
}

// isIdle is true of a quota that the member's controller has yet to take up. Until then it limits nothing.
func (x fixture) isIdle() bool {
	asked, _, _ := unstructured.NestedFieldNoCopy(x.content, "spec", "hard")
	enforced, _, _ := unstructured.NestedFieldNoCopy(x.content, "status", "hard")
	return !reflect.DeepEqual(asked, enforced)
}

// difference returns the wanted fixtures that are absent or differ, and the present ones that are not wanted.
func difference(wanted, present []fixture) (write, remove []fixture) {
	write = slices.DeleteFunc(slices.Clone(wanted), func(x fixture) bool { return slices.ContainsFunc(present, x.equals) })
	remove = slices.DeleteFunc(slices.Clone(present), func(x fixture) bool { return slices.ContainsFunc(wanted, x.isNamedAs) })
	return write, remove
}

// namespace returns the name, labels and annotations that the title's namespace should have among its own.
// One that was there before keeps a stricter Pod Security level.
func (t title) namespace(on terms) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:        t.name,
		Labels:      map[string]string{podsecurity.EnforceLevelLabel: on.podSecurity},
		Annotations: map[string]string{fleetv1.GrantedToAnnotation: t.grantedTo()},
	}
	if t.live == nil {
		meta.Annotations[fleetv1.MadeForAnnotation] = t.madeFor()
	} else if own, err := podsecurity.ParseLevel(t.live.Labels[podsecurity.EnforceLevelLabel]); err == nil && !t.wasMadeForTeam() &&
		podsecurity.CompareLevels(own, podsecurity.Level(on.podSecurity)) > 0 {
		meta.Labels[podsecurity.EnforceLevelLabel] = string(own)
	}
	return meta
}

// isPrepared reports whether the title's namespace, if it is one, exists with its marks and its level.
func (t title) isPrepared(on terms) bool {
	return t.name == "" || t.isLentHere() && t.live.Labels[podsecurity.EnforceLevelLabel] == t.namespace(on).Labels[podsecurity.EnforceLevelLabel]
}
