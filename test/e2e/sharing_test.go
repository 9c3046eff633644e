package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

const clusterAnnotation = `.metadata.annotations.kcp\.io/cluster`

// westernCRD defines a kind in the group wild.west with a string spec.name. Its last version is stored.
func westernCRD(kind string, versions ...string) string {
	plural := strings.ToLower(kind) + "s"
	text := fmt.Sprintf("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: %s.wild.west}\n"+
		"spec:\n  group: wild.west\n  scope: Namespaced\n  names: {kind: %s, plural: %s}\n  versions:\n", plural, kind, plural)
	for i, version := range versions {
		text += fmt.Sprintf("  - {name: %s, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: "+
			"{spec: {type: object, properties: {name: {type: string}}}, status: {type: object, properties: {seen: {type: boolean}}}}}}}\n", version, i == len(versions)-1)
	}
	return text
}

func westerner(kind, name string) string {
	return fmt.Sprintf(`{apiVersion: wild.west/v1, kind: %s, metadata: {name: %s}, spec: {name: %[2]s}}`, kind, name)
}

// export publishes definitions under a name, and returns that with its path.
func (s *shell) export(name, definitions string, flags ...string) string {
	s.t.Helper()
	s.tryExport(name, definitions, flags...).succeeds(s.t)
	return s.path + ":" + name
}

func (s *shell) tryExport(name, definitions string, flags ...string) result {
	return s.tryAtoll(append([]string{"api", "export", name, "-f", writeFile(s.t, "crds.yaml", definitions)}, flags...)...)
}

// consumers returns the same user's shell in an export's virtual workspace.
func (s *shell) consumers(export, cluster string) *shell {
	s.t.Helper()
	return s.through(s.get("apiexport/"+export, ".status.virtualWorkspaces[0].url"), cluster)
}

func (s *shell) clusterName() string { return s.get("logicalcluster/cluster", clusterAnnotation) }

func (s *shell) awaitCondition(object, kind, want string) {
	s.t.Helper()
	condition := fmt.Sprintf(`.status.conditions[?(@.type=="%s")]`, kind)
	s.await(want, "get", object, "-o", "jsonpath={"+condition+".status} {"+condition+".reason}")
}

func bindingYAML(name string, provider *shell, export, claims string) string {
	return fmt.Sprintf(`{apiVersion: apis.kcp.io/v1alpha2, kind: APIBinding, metadata: {name: %s},
		spec: {reference: {export: {path: "%s", name: %s}}, permissionClaims: [%s]}}`, name, provider.path, export, claims)
}

// allow gives a user some verbs on some resources in the shell's workspace, under a role of this name.
func (s *shell) allow(role, user, verbs, group, resources string) {
	s.t.Helper()
	s.apply(documents(
		fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [{verbs: [%s], apiGroups: ["%s"], resources: [%s]}]}`, role, verbs, group, resources),
		fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %s}, roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: "%s"}]}`, role, user),
	))
}

func TestAClaimingProviderIsCappedByTheOwnersPolicy(t *testing.T) {
	t.Parallel()
	one, two, tenant, shadowed := newWorkspace(t), newWorkspace(t), newWorkspace(t), newWorkspace(t)
	sheriffs := one.export("sheriffs", westernCRD("Sheriff", "v1"))
	one.patch("apiexport/sheriffs", `{"spec":{"maximalPermissionPolicy":{"local":{}}}}`, "--type=merge")
	cowboys := two.export("cowboys", westernCRD("Cowboy", "v1"), "--claim", "sheriffs.wild.west@"+one.get("apiexport/sheriffs", ".status.identityHash")+"=*")
	two.makeAdmin(developer)
	tenant.makeAdmin(outsider)
	user := tenant.as(outsider)

	user.tryAtoll("api", "bind", sheriffs).fails(t, "no permission to bind to export "+sheriffs)
	one.allow("bind", outsider, "bind", "apis.kcp.io", "apiexports")
	two.allow("bind", outsider, "bind", "apis.kcp.io", "apiexports")
	user.atoll("api", "bind", sheriffs)
	user.tryAtoll("api", "bind", cowboys).fails(t, "sheriffs.wild.west", "Accept?", "--accept-claims", "nothing was bound")
	user.lacks("apibinding/cowboys")
	answered := theRig.Atoll(t.Context(), user.kubeconfig, "api", "bind", cowboys)
	answered.Stdin = strings.NewReader("y\n")
	contains(t, run(answered).succeeds(t), "cowboys.wild.west", "1 of 1")

	user.tryApply(westerner("Sheriff", "wyatt")).fails(t, "maximal permission policy", "apis.kcp.io:binding:"+outsider)
	one.allow("tenants", "apis.kcp.io:binding:"+outsider, "get, create", "wild.west", "sheriffs")
	user.apply(documents(westerner("Sheriff", "wyatt"), westerner("Cowboy", "billy")))
	user.tryKubectl("delete", "sheriff/wyatt").fails(t, "maximal permission policy")

	all, names := two.as(developer).consumers("cowboys", "*"), "jsonpath={range .items[*]}{.metadata.name}@{"+clusterAnnotation+"}{end}"
	id := tenant.clusterName()
	equal(t, "the provider's kinds", all.kubectl("api-resources", "-o", "name"), "apibindings.apis.kcp.io\ncowboys.wild.west\nsheriffs.wild.west")
	all.tryKubectl("get", "sheriffs", "-A").fails(t, "maximal permission policy", "access denied")
	one.allow("two", "apis.kcp.io:binding:"+developer, "list, watch", "wild.west", "sheriffs")
	watching := all.watch("wild.west", "sheriffs")
	watching.next("ADDED wyatt " + id)
	equal(t, "the sheriffs", all.kubectl("get", "sheriffs", "-A", "-o", names), "wyatt@"+id)
	one.kubectl("delete", "clusterrolebinding/two")
	watching.ends()
	all.tryKubectl("get", "sheriffs", "-A").fails(t, "maximal permission policy")

	shadowed.apply(westernCRD("Cowboy", "v1"))
	shadowed.kubectl("wait", "--for=condition=Established", "crd/cowboys.wild.west")
	shadowed.apply(documents(westerner("Cowboy", "own"), bindingYAML("cowboys", two, "cowboys", "")))
	shadowed.awaitCondition("apibinding/cowboys", "BindingUpToDate", "False NamingConflicts")
	equal(t, "the cowboys", all.kubectl("get", "cowboys", "-A", "-o", names), "billy@"+id)
	two.as(developer).consumers("cowboys", shadowed.clusterName()).tryKubectl("get", "cowboys").fails(t, "Forbidden")
	contains(t, two.atoll("api", "list"), tenant.path, shadowed.path, "taken by customresourcedefinition cowboys.wild.west")
	shadowed.kubectl("delete", "apibinding/cowboys")
	shadowed.has("cowboy/own", ".spec.name", "own")
	tenant.tryApply(westernCRD("Cowboy", "v1")).fails(t, "bound by apibinding cowboys")
}

// events follows a watch, and tells each event as its type, the object's name and its workspace.
type events struct {
	t     *testing.T
	watch watch.Interface
}

func (s *shell) watch(group, resource string) events {
	s.t.Helper()
	client, err := dynamic.NewForConfig(s.config())
	must(s.t, err)
	w, err := client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}).Watch(s.t.Context(), metav1.ListOptions{TimeoutSeconds: new(int64(2 * patience.Seconds()))})
	must(s.t, err)
	s.t.Cleanup(w.Stop)
	return events{s.t, w}
}

func (e events) next(want ...string) {
	e.t.Helper()
	for _, each := range want {
		event, open := <-e.watch.ResultChan()
		object, ok := event.Object.(metav1.Object)
		if !open || !ok {
			e.t.Fatalf("want %s, got %v", each, event)
		}
		equal(e.t, "the next event", fmt.Sprint(event.Type, " ", object.GetName(), " ", object.GetAnnotations()["kcp.io/cluster"]), each)
	}
}

// ends waits until the hub ends the watch, long before its time is up.
func (e events) ends() {
	e.t.Helper()
	eventually(e.t, func() error {
		select {
		case _, open := <-e.watch.ResultChan():
			if !open {
				return nil
			}
		default:
		}
		return errors.New("the watch is open")
	})
}

func TestAProviderHasWhatWasAcceptedAndSeesItGo(t *testing.T) {
	t.Parallel()
	provider, a, b := newWorkspace(t), newWorkspace(t), newWorkspace(t)
	export := provider.export("west", westernCRD("Cowboy", "v1"), "--claim=configmaps=*", "--claim=secrets=get", "--claim=workspaces.tenancy.kcp.io=list")
	const claim = `{resource: configmaps, verbs: [get, list, watch, create, patch], selector: {matchLabels: {for: west}}, state: %s}`
	labelled := func(name string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {for: west}, annotations: {kcp.io/cluster: forged}}}`, name)
	}
	a.apply(documents(labelled("shared"), configMapYAML("private", "a: b"), bindingYAML("west", provider, "west", fmt.Sprintf(claim, "Accepted"))))
	a.awaitCondition("apibinding/west", "PermissionClaimsApplied", "True AsExpected")
	b.atoll("api", "bind", export, "--accept-claims")
	b.child("inner")
	b.patch("apibinding/west", `[{"op": "replace", "path": "/spec/permissionClaims/0/selector", "value": {"matchLabels": {"for": "west"}}}]`, "--type=json")
	idA, idB := a.clusterName(), b.clusterName()
	provider.allow("content", "system:serviceaccount:default:default", "'*'", "apis.kcp.io", "apiexports, apiexports/content")
	controller := provider.asAccount()
	all, inA := controller.consumers("west", "*"), controller.consumers("west", idA)
	provider.as(outsider).through(provider.get("apiexportendpointslice/west", ".status.endpoints[0].url"), "*").tryKubectl("get", "--raw=/apis").fails(t, "Forbidden")

	equal(t, "the workspaces", all.kubectl("get", "workspaces", "-o", "name"), "workspace.tenancy.kcp.io/inner")
	equal(t, "the bindings", all.kubectl("get", "apibindings.v1alpha1.apis.kcp.io", "-o", "jsonpath={.items[*].status.phase}"), "Bound Bound")
	everywhere, one := all.watch("", "configmaps"), inA.watch("", "configmaps")
	both := func(want ...string) {
		t.Helper()
		everywhere.next(want...)
		one.next(want...)
	}
	both("ADDED shared " + idA)
	inA.kubectl("create", "configmap", "made")
	both("ADDED made " + idA)
	a.has("configmap/made", ".metadata.labels.for", "west")
	inA.has("configmap/made", clusterAnnotation, idA)
	inA.lacks("configmap/private")
	inA.tryKubectl("patch", "configmap/made", "-p", `{"metadata":{"labels":{"for":"east"}}}`).fails(t, "only objects with the labels")
	inA.tryApply(configMapYAML("private", "a: c"), "--server-side", "--force-conflicts").fails(t, "only objects with the labels")
	inA.tryKubectl("delete", "configmap/made").fails(t, "has not given export west the verb delete")
	inA.tryKubectl("get", "secret/any").fails(t, "has not given export west")
	all.tryKubectl("get", "secrets", "-A").fails(t, "claims only the verbs get")
	for _, path := range []string{"/api/v1/serviceaccounts", "/api/v1/namespaces/default/configmaps/made/log", "/atoll/v1/status"} {
		code, body := send(t, inA.config(), "GET", inA.config().Host+path, "")
		equal(t, path+" gave "+body, code, 403)
	}

	a.apply(bindingYAML("west", provider, "west", fmt.Sprintf(claim, "Rejected")))
	both("DELETED made "+idA, "DELETED shared "+idA)
	a.apply(labelled("unseen"))
	b.apply(labelled("other"))
	everywhere.next("ADDED other " + idB)
	inA.tryKubectl("get", "configmap/made").fails(t, "Forbidden")

	cowboys := all.watch("wild.west", "cowboys")
	b.apply(`{apiVersion: wild.west/v1, kind: Cowboy, metadata: {name: billy, finalizers: [wild.west/horse]}}`)
	b.kubectl("delete", "apibinding/west", "--wait=false")
	cowboys.next("ADDED billy "+idB, "MODIFIED billy "+idB)
	b.awaitCondition("apibinding/west", "BindingResourceDeleteSuccess", "False SomeFinalizersRemain")
	controller.consumers("west", idB).patch("cowboy/billy", `{"metadata":{"finalizers":null}}`, "--type=merge")
	cowboys.next("DELETED billy " + idB)
	everywhere.next("DELETED other " + idB)
	b.apply(labelled("late"))
	a.apply(bindingYAML("west", provider, "west", fmt.Sprintf(claim, "Accepted")))
	both("ADDED made " + idA)
	a.tryKubectl("patch", "apibinding/west", "--subresource=status", "--type=merge", "-p", `{"status":{"phase":"Binding"}}`).fails(t, "only the hub")
	a.tryApply(strings.Replace(bindingYAML("west", provider, "west", ""), "name: west", "name: west, annotations: {pad: "+strings.Repeat("x", 200<<10)+"}", 1),
		"--server-side", "--force-conflicts").fails(t, "its annotations and claims take")

	// What is accepted is what was shown, whatever was rejected before.
	a.atoll("api", "bind", export, "--reject-claims")
	inA.tryKubectl("get", "configmap/made").fails(t, "Forbidden")
	provider.patch("apiexport/west", `[{"op": "add", "path": "/spec/permissionClaims/1/defaultSelector", "value": {"matchLabels": {"app": "s"}}}]`, "--type=json")
	a.awaitField("apibinding/west", ".status.exportPermissionClaims[1].defaultSelector.matchLabels.app", "s")
	contains(t, a.tryAtoll("api", "bind", export, "--accept-claims").stderr, "app=s")
	a.has("apibinding/west", `.spec.permissionClaims[?(@.resource=="secrets")].selector`, `{"matchLabels":{"app":"s"}}`)

	provider.kubectl("delete", "apiexport/west")
	everywhere.ends()
	one.ends()
}

func TestASchemaChangeReachesConsumersAndNoLossTakesTheirData(t *testing.T) {
	t.Parallel()
	org := newWorkspace(t)
	provider, full, empty := org.child("provider"), org.child("full"), org.child("empty")
	cowboys, horses := westernCRD("Cowboy", "v1"), westernCRD("Horse", "v1")
	export := provider.export("west", documents(cowboys, horses))
	full.atoll("api", "bind", export)
	empty.atoll("api", "bind", export)
	full.apply(documents(westerner("Cowboy", "billy"), westerner("Horse", "silver")))
	provider.tryKubectl("patch", provider.kubectl("get", "apiresourceschemas", "-o", "jsonpath=apiresourceschema/{.items[0].metadata.name}"), "--type=merge", "-p", `{"spec":{"scope":"Cluster"}}`).fails(t, "immutable")

	for change, refusal := range map[string]string{
		cowboys: "horses.wild.west: default/silver in " + full.path + " would be left without its provider",
		documents(westernCRD("Cowboy", "v2"), horses):                                   "may be stored in version v1",
		documents(strings.Replace(cowboys, "{name: {", "{nick: {", 1), horses):          "would lose spec.name",
		documents(strings.Replace(cowboys, "string", "text", 1), horses):                "spec.versions[*].schema.properties[spec].properties[name].type",
		documents(strings.Replace(cowboys, "string", "integer", 1), horses):             "the type of spec.name would change",
		documents(strings.Replace(cowboys, "served: true", "served: false", 1), horses): "no version would be served",
	} {
		provider.tryExport("west", change).fails(t, refusal)
	}
	equal(t, "the schemas after refusals", len(strings.Fields(provider.kubectl("get", "apiresourceschemas", "-o", "name"))), 2)
	provider.export("west", documents(westernCRD("Cowboy", "v1", "v2"), horses))
	full.awaitField("cowboys.v2.wild.west/billy", ".spec.name", "billy")

	provider.export("west", westernCRD("Cowboy", "v3"), "--force")
	empty.await("", "get", "cowboys.v3.wild.west", "-o", "name")
	full.awaitCondition("apibinding/west", "BindingUpToDate", "False APIResourceSchemaInvalid")
	equal(t, "the provider's list", provider.consumers("west", "*").kubectl("get", "cowboys", "-A", "-o", "name"), "cowboy.wild.west/billy")

	renamed := strings.Replace(horses, "{name: {", "{nick: {", 1)
	provider.tryExport("west", documents(westernCRD("Cowboy", "v3"), renamed)).fails(t, "horses.wild.west would be stranded", "not served now")
	provider.kubectl("delete", "apiexport/west")
	provider.tryExport("west", renamed).fails(t, "not served now")

	org.apply(typeYAML("western", `defaultAPIBindings: [{path: "`+provider.path+`", export: west}]`))
	org.atoll("workspace", "delete", "provider")
	full.awaitCondition("apibinding/west", "APIExportValid", "False APIExportNotFound")
	impostor := org.child("provider")
	impostor.export("west", cowboys)
	full.awaitCondition("apibinding/west", "APIExportValid", "False APIExportInvalidReference")
	org.apply(workspaceYAML("late", "western"))
	org.kubectl("wait", "workspace/late", `--for=jsonpath={.status.conditions[?(@.type=="APIBindingsInitialized")].message}`)
	contains(t, org.get("workspace/late", ".status.conditions[*].message"), "is not the one that the type was allowed to bind from")
	equal(t, "another identity's list", impostor.consumers("west", "*").kubectl("get", "cowboys", "-A", "-o", "name"), "")
	full.has("cowboy/billy", ".spec.name", "billy")
	full.kubectl("delete", "horse/silver")
	full.kubectl("delete", "apibinding/west")
	full.atoll("api", "bind", export)
	equal(t, "the cowboys under another identity", full.kubectl("get", "cowboys.v1.wild.west", "-o", "name"), "")
}

func TestAnotherBindingOfTheSameIdentityTakesTheObjectsOver(t *testing.T) {
	t.Parallel()
	provider, s := newWorkspace(t), newWorkspace(t)
	export := provider.export("west", westernCRD("Cowboy", "v1"))
	s.atoll("api", "bind", export)
	s.apply(documents(westerner("Cowboy", "billy"), bindingYAML("second", provider, "west", "")))
	s.awaitCondition("apibinding/second", "Ready", "False NamingConflicts")
	s.kubectl("delete", "apibinding/west")
	s.awaitField("apibinding/second", ".status.phase", "Bound")
	s.has("cowboy/billy", ".spec.name", "billy")
}

func TestAProvidersWebhooksAndPoliciesGovernItsKindsAlone(t *testing.T) {
	t.Parallel()
	h, provider, s := newHooks(t), newWorkspace(t), newWorkspace(t)
	s.atoll("api", "bind", provider.export("west", westernCRD("Cowboy", "v1")))
	western := strings.NewReplacer("apiGroups: [apps]", "apiGroups: [wild.west]", "deployments", "cowboys")
	provider.apply(documents(
		hooksService,
		western.Replace(policyYAML("Validating", `validations: [{expression: "object.spec.name != 'bad' || 'lawless' in namespaceObject.metadata.labels",
			messageExpression: "'no outlaws in ' + object.metadata.annotations['kcp.io/cluster']"}]`, "validationActions: [Deny]")),
		western.Replace(policyYAML("Mutating", `reinvocationPolicy: Never, mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{metadata: Object.metadata{annotations: {'hat': 'white', 'for': string(object.metadata.annotations['kcp.io/cluster'])}}}"}}]`, "")),
		webhookYAML("Mutating", h.behindService("/label"), "*", ""),
	))
	s.apply(western.Replace(policyYAML("Mutating", `reinvocationPolicy: Never, mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{metadata: Object.metadata{annotations: {'kcp.io/cluster': 'forged'}}}"}}]`, "")))
	s.apply(documents(westerner("Cowboy", "good"), configMapYAML("a", "a: b")))
	s.has("cowboy/good", ".metadata.annotations.for", s.clusterName())
	s.has("cowboy/good", ".metadata.labels.seen} {.metadata.annotations.hat", "yes white")
	s.has("configmap/a", ".metadata.labels", "")
	s.tryApply(westerner("Cowboy", "bad")).fails(t, "no outlaws in "+s.clusterName())
	s.kubectl("label", "namespace/default", "lawless=yes")
	s.apply(westerner("Cowboy", "bad"))
}

func TestATypeBindsByDefaultAndTheExampleProviderServesItsWorkspaces(t *testing.T) {
	t.Parallel()
	org, example := newWorkspace(t), filepath.Join(theRig.Programs.Module, "examples", "provider")
	org.apply(documents(typeYAML("greeted", "defaultAPIBindings: [{export: greetings}], defaultAPIBindingLifecycle: Maintain"), workspaceYAML("one", "greeted")))
	org.awaitCondition("workspace/one", "APIBindingsInitialized", "False WaitingOnAPIBindings")
	org.makeAdmin(developer)
	org.as(developer).tryApply(typeYAML("stolen", "defaultAPIBindings: [{path: root, export: private}]")).fails(t, "no permission to bind")
	org.atoll("api", "export", "greetings", "-f", filepath.Join(example, "greetings.yaml"), "--claim", "configmaps=create,patch")
	org.awaitField("workspace/one", ".status.phase", "Ready")
	org.atoll("workspace", "create", "two", "--type=greeted")
	wary := org.child("wary")
	wary.atoll("api", "bind", org.path+":greetings", "--reject-claims")

	program := filepath.Join(theRig.Programs.Module, "bin", "provider")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, example)
	run(build).succeeds(t)
	controller := theRig.Command(t.Context(), program, org.as(developer).kubeconfig)
	controller.Stderr = t.Output()
	must(t, controller.Start())
	t.Cleanup(func() { _ = controller.Wait() })
	for _, name := range []string{"one", "two", "wary"} {
		org.at(org.path + ":" + name).apply(`{apiVersion: example.atoll.dev/v1, kind: Greeting, metadata: {name: hello}, spec: {to: ` + name + `}}`)
	}
	for _, name := range []string{"one", "two"} {
		org.at(org.path+":"+name).awaitField("configmap/hello", ".data.text", "Hello, "+name)
	}
	wary.awaitField("greeting/hello", ".status.result", "Waiting for the claim on configmaps to be accepted")
	wary.atoll("api", "bind", org.path+":greetings", "--accept-claims")
	wary.awaitField("configmap/hello", ".data.text", "Hello, wary")

	org.atoll("api", "export", "greetings", "-f", filepath.Join(example, "greetings.yaml"), "--claim", "events=create")
	org.at(org.path+":one").await("events", "get", "apibindings", "-o", "jsonpath={.items[*].status.appliedPermissionClaims[*].resource}")
}
