package e2e

import (
	"encoding/json"
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
)

func typeYAML(name, spec string) string {
	return "apiVersion: tenancy.kcp.io/v1alpha1\nkind: WorkspaceType\nmetadata: {name: " + name + "}\nspec: {" + spec + "}\n"
}

func workspaceYAML(name, kind string) string {
	return "apiVersion: tenancy.kcp.io/v1alpha1\nkind: Workspace\nmetadata: {name: " + name + "}\nspec: {type: {name: " + kind + "}}\n"
}

func TestTypesDecideWhatMayStandWhere(t *testing.T) {
	t.Parallel()
	org := newWorkspace(t)
	org.has("logicalcluster/cluster", `.metadata.annotations.internal\.tenancy\.kcp\.io/type`, "root:organization")
	org.atoll("workspace", "create", "team", "--type=team")
	plain := org.child("plain")
	org.has("workspace/plain", ".spec.type.name", "universal")
	plain.tryAtoll("workspace", "create", "x", "--type=team").fails(t, "only allows parents of type root:organization or root:team")
	org.tryAtoll("workspace", "create", "x", "--type=root").fails(t, "allows no parents")
	org.tryAtoll("workspace", "create", "x", "--type=tema").fails(t, "tema does not exist")

	org.apply(documents(
		typeYAML("leaf", "limitAllowedChildren: {none: true}, additionalWorkspaceLabels: {tier: leaf}, defaultAPIBindings: [{path: root, export: tenancy.kcp.io}]"),
		typeYAML("app", "extend: {with: [{name: leaf}, {name: universal, path: root}]}"),
	))
	plain.atoll("workspace", "create", "app", "--type=app")
	plain.has("workspace/app", ".spec.type.path", org.path)
	plain.has("workspace/app", ".metadata.labels.tier", "leaf")
	plain.at(plain.path+":app").tryAtoll("workspace", "create", "x").fails(t, "allows no children")
	org.tryApply(typeYAML("leaf", "extend: {with: [{name: app}]}")).fails(t, "cycle")

	plain.makeAdmin(developer)
	org.kubectl("create", "clusterrolebinding", "use", "--clusterrole=use", "--user="+developer)
	org.grant("use", "use", "app")
	plain.as(developer).tryAtoll("workspace", "create", "mine", "--type=app").fails(t, "extends a type", `"use"`)
	org.grant("use", "use", "app, leaf")
	plain.as(developer).atoll("workspace", "create", "mine", "--type=app")
}

// grant makes a ClusterRole with verbs on some WorkspaceTypes.
func (s *shell) grant(role, verbs, types string) {
	s.t.Helper()
	s.apply("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: " + role + "}\n" +
		"rules: [{apiGroups: [tenancy.kcp.io], resources: [workspacetypes], verbs: [" + verbs + "], resourceNames: [" + types + "]}]")
}

// through returns a shell with the same credentials whose server is a URL of a virtual workspace.
func (s *shell) through(url, cluster string) *shell {
	s.t.Helper()
	visitor := s.at(s.path)
	visitor.kubectl("config", "set-cluster", "atoll", "--server="+url+"/clusters/"+cluster)
	return visitor
}

func TestAnInitializerAndATerminatorHoldAWorkspaceUntilTheyAreDone(t *testing.T) {
	t.Parallel()
	org := newWorkspace(t)
	org.apply(typeYAML("managed", "initializer: true, terminator: true, terminatorPermissions: [{apiGroups: [''], resources: [configmaps], verbs: [get]}]"))
	org.awaitField("workspacetype/managed", ".status.virtualWorkspaces[*].type", "initializing terminating")
	initializing, terminating := org.get("workspacetype/managed", ".status.virtualWorkspaces[0].url"), org.get("workspacetype/managed", ".status.virtualWorkspaces[1].url")
	controller := org.asAccount()
	controller.through(initializing, "*").tryKubectl("create", "namespace", "x").fails(t, "may not initialize")
	org.grant("manage", "initialize, terminate", "managed")
	org.kubectl("create", "clusterrolebinding", "manage", "--clusterrole=manage", "--serviceaccount=default:default")
	client, err := dynamic.NewForConfig(controller.through(initializing, "*").config())
	must(t, err)
	waiting, err := client.Resource(corev1alpha1.LogicalClusters).Watch(t.Context(), metav1.ListOptions{})
	must(t, err)
	defer waiting.Stop()

	parent := org.child("parent")
	parent.apply(workspaceYAML("a", "managed"))
	parent.awaitField("workspace/a", ".status.phase", "Initializing")
	id := parent.get("workspace/a", ".spec.cluster")
	event := <-waiting.ResultChan()
	equal(t, "the workspace that appears", event.Object.(metav1.Object).GetAnnotations()[corev1alpha1.ClusterAnnotation], id)

	inside := controller.through(initializing, id)
	inside.kubectl("create", "configmap", "welcome")
	inside.tryKubectl("patch", "logicalcluster/cluster", "--subresource=status", "--type=merge", "-p", `{"status":{"terminators":[]}}`).fails(t, "removes itself")
	inside.patch("logicalcluster/cluster", `{"status":{"initializers":[]}}`, "--subresource=status", "--type=merge")
	parent.awaitField("workspace/a", ".status.phase", "Ready")
	equal(t, "the next event", (<-waiting.ResultChan()).Type, watch.Deleted)
	inside.tryKubectl("create", "configmap", "late").fails(t, "no such workspace is waiting")

	org.kubectl("delete", "workspace/parent", "--wait=false")
	parent.awaitField("workspace/a", ".status.phase", "Terminating")
	org.awaitField("workspace/parent", ".status.phase", "Deleting")
	contains(t, controller.through(terminating, "*").kubectl("get", "logicalclusters"), id)
	inside = controller.through(terminating, id)
	inside.kubectl("get", "configmap/welcome")
	inside.tryKubectl("get", "secrets").fails(t, "forbidden")
	inside.patch("logicalcluster/cluster", `{"status":{"terminators":[]}}`, "--subresource=status", "--type=merge")
	org.awaitGone("workspace/parent")
}

// These are the requests that kcp's "kubectl ws" sends without arguments.
func TestAUserGetsAHomeThatNobodyElseMayEnter(t *testing.T) {
	t.Parallel()
	s := inWorkspace(t, sharedHub(t), "root", "").as(developer)
	code, answer := s.request(http.MethodGet, "/clusters/root/apis/tenancy.kcp.io/v1alpha1/workspaces/~", "")
	equal(t, answer, code, http.StatusOK)
	var home tenancyv1alpha1.Workspace
	must(t, json.Unmarshal([]byte(answer), &home))
	equal(t, "its URL", home.Spec.URL, s.hub.URL+"/clusters/user:"+developer)
	code, _ = s.request(http.MethodGet, "/clusters/user:"+developer+"/apis/apis.kcp.io/v1alpha2/apibindings", "")
	equal(t, "its bindings", code, http.StatusOK)

	s.atoll("workspace", "use", "~")
	name := uniqueName("scratch")
	s.atoll("workspace", "create", name, "--use")
	equal(t, "the child's path", s.atoll("workspace", "use"), "user:"+developer+":"+name)
	s.as(outsider).at("user:"+developer).tryKubectl("create", "namespace", "x").fails(t, "access denied")
}
