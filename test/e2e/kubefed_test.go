package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

const (
	lastRelease = "types.kubefed.io/v1beta1"
	legacy      = "core.federation.k8s.io/v1alpha1"
	onBoth      = "placement: {clusterSelector: {}}"
)

// newFederation makes an empty workspace of the type kubefed.
func newFederation(t *testing.T) *shell {
	t.Helper()
	root, name := inWorkspace(t, sharedHub(t), "root", ""), uniqueName("fed")
	root.atoll("workspace", "create", name, "--type", "kubefed")
	return inWorkspace(t, root.hub, "root:"+name, "")
}

// newFederated is newPlaced in a federation, with a way to make us-1 fail.
func newFederated(t *testing.T) (placed, *gateway) {
	t.Helper()
	workspace := newFederation(t)
	workspace.join(euMember(t), "--label", "region=eu")
	us := workspace.joinThrough(usMember(t))
	return workspace.withNamespace(uniqueName("app")), us
}

func objectYAML(apiVersion, kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", apiVersion, kind, name, spec)
}

func deploymentTemplate(replicas int) string {
	return fmt.Sprintf(`template: {spec: {replicas: %d, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`, replicas)
}

// awaitPropagation waits for the status and reason of an object's condition, followed by its clusters' codes, and returns its status.
func (s *shell) awaitPropagation(object, want string) string {
	s.t.Helper()
	eventually(s.t, func() error {
		r := s.tryKubectl("get", object, "-o", "jsonpath={.metadata.generation} {.status.observedGeneration} {.status.conditions[0].status} {.status.conditions[0].reason} {.status.clusters[*].status}")
		if fields := strings.Fields(r.stdout); len(fields) < 3 || fields[0] != fields[1] || strings.Join(fields[2:], " ") != want {
			return fmt.Errorf("want %q of this generation from %s\n%s", want, r, s.tryKubectl("get", object, "-o", "jsonpath={.status}").stdout)
		}
		return nil
	})
	return s.get(object, ".status")
}

func TestObjectsOfKubeFedsLastReleaseFollowTheirNamespaceAndHarmNothingElse(t *testing.T) {
	t.Parallel()
	p, us := newFederated(t)
	p.apply(objectYAML(lastRelease, "FederatedConfigMap", "settings", onBoth+`, template: {metadata: {annotations: {note: kept}}, data: {a: one}},
  overrides: [{clusterName: us-1, clusterOverrides: [{path: /data/a, value: two}]}]`))
	p.awaitPropagation("fcm/settings", "False NamespaceNotFederated")

	// A label on the KubeFedCluster counts as one on the Cluster does.
	p.apply(objectYAML(lastRelease, "FederatedNamespace", p.namespace, "placement: {clusterSelector: {matchExpressions: [{key: region, operator: Exists}]}}"))
	p.awaitPropagation("federatedconfigmap/settings", "True")
	contains(t, p.atoll("why", "cm/settings"), "is delivered to 1 of its 1 clusters", "its FederatedNamespace does not go there")
	p.in("kube-federation-system").kubectl("label", "kubefedcluster", "us-1", "region=us")
	p.us.awaitField("configmap/settings", ".data.a", "two")
	p.eu.has("configmap/settings", `.data.a} {.metadata.annotations.note} {.metadata.labels.kubefed\.io/managed`, "one kept true")

	p.patch("fcm/settings", `[{"op": "replace", "path": "/spec/overrides/0/clusterOverrides/0/path", "value": "/no/such"}]`, "--type=json")
	contains(t, p.awaitPropagation("fcm/settings", "False CheckClusters ApplyOverridesFailed"), "cannot replace /no/such")
	p.us.has("configmap/settings", ".data.a", "two")

	p.eu.apply(configMapYAML("theirs", "a: theirs"))
	p.us.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, labels: {kubefed.io/managed: "false"}}}`)
	p.apply(documents(
		objectYAML(lastRelease, "FederatedConfigMap", "theirs", onBoth),
		objectYAML(lastRelease, "FederatedConfigMap", "orphan", onBoth),
		objectYAML(lastRelease, "FederatedConfigMap", "spared", onBoth),
		objectYAML(lastRelease, "FederatedDeployment", "web", onBoth+", retainReplicas: true, "+deploymentTemplate(0))))
	p.awaitPropagation("fcm/theirs", "False CheckClusters AlreadyExists ManagedLabelFalse")
	p.awaitPropagation("fcm/orphan", "True")
	p.awaitPropagation("fdeploy/web", "True")
	p.eu.kubectl("scale", "deploy/web", "--replicas=1")
	p.patch("fdeploy/web", `{"spec": {"template": {"spec": {"minReadySeconds": 7}}}}`, "--type=merge")
	p.eu.awaitField("deploy/web", ".spec.minReadySeconds} {.spec.replicas", "7 1")

	p.awaitPropagation("fcm/spared", "True")
	p.kubectl("delete", "fcm/spared", "--cascade=orphan")

	// The namespace goes while a member is down, which catches up afterwards.
	us.fail()
	p.awaitPropagation("fdeploy/web", "False CheckClusters ClusterNotReady")
	p.kubectl("annotate", "fcm/orphan", "kubefed.io/orphan=true")
	p.kubectl("delete", "namespace", p.namespace, "--timeout", patience.String())
	us.recover()
	for _, member := range []*shell{p.eu, p.us} {
		member.awaitGone("configmap/settings", "deploy/web")
		member.awaitField("configmap/orphan", ".metadata.name} {.metadata.labels", "orphan")
		member.awaitField("configmap/spared", ".metadata.name} {.metadata.labels", "spared")
		member.kubectl("get", "configmap/theirs")
	}
}

func TestThe2018KindsArriveInAnyOrderAndADeletedTemplateLeavesItsCopies(t *testing.T) {
	t.Parallel()
	p, _ := newFederated(t)
	p.apply(documents(
		configMapYAML("settings", "a: plain"),
		objectYAML(legacy, "FederatedConfigMapOverride", "settings", "overrides: [{clustername: us-1, data: {b: two}}]"),
		objectYAML(legacy, "FederatedConfigMapPlacement", "settings", "clusternames: [eu-1, us-1]")))
	const missing = "there is no FederatedConfigMap named settings, and the plain ConfigMap of that name is not federated"
	contains(t, p.awaitPropagation("federatedconfigmapplacement/settings", "False TemplateMissing"), missing)
	contains(t, p.kubectl("get", "events", "--field-selector", "involvedObject.kind=FederatedConfigMapPlacement"), missing)
	contains(t, p.atoll("why", "configmap/settings"), missing)
	p.eu.lacks("namespace/" + p.namespace)

	const templates = "federatedconfigmaps.core.federation.k8s.io"
	for _, name := range []string{"settings", "foreground", "raw"} {
		p.apply(documents(
			objectYAML(legacy, "FederatedConfigMap", name, "template: {data: {a: one}}"),
			objectYAML(legacy, "FederatedConfigMapPlacement", name, "clusterNames: [eu-1, us-1, unknown]")))
		p.awaitPropagation(templates+"/"+name, "True")
	}
	p.awaitPropagation("federatedconfigmapplacement/settings", "True")
	p.us.has("configmap/settings", ".data", `{"b":"two"}`)
	p.has("propagatedversion/configmap-settings", ".status.templateVersion} {.status.clusterVersions[0].version",
		p.get(templates+"/settings", ".metadata.resourceVersion")+" "+p.eu.get("configmap/settings", ".metadata.resourceVersion"))
	contains(t, p.kubectl("get", "propagatedversions", "-A"), "configmap-raw")

	p.patch("federatedconfigmapplacement/settings", `{"spec": {"clusterNames": ["eu-1"]}}`, "--type=merge")
	p.us.awaitGone("configmap/settings")
	p.kubectl("delete", templates, "settings")
	p.kubectl("delete", templates, "foreground", "--cascade=foreground")
	options := filepath.Join(t.TempDir(), "options.json")
	must(t, os.WriteFile(options, []byte(`{"orphanDependents": false}`), 0o600))
	p.kubectl("delete", "--raw", "/apis/"+legacy+"/namespaces/"+p.namespace+"/federatedconfigmaps/raw", "-f", options)
	p.eu.awaitGone("configmap/foreground", "configmap/raw")
	p.eu.awaitField("configmap/settings", ".data.a} {.metadata.labels", "one")

	// A namespace's placement is matched by name, from any namespace.
	empty := p.withNamespace(uniqueName("empty"))
	p.in("default").apply(objectYAML(legacy, "FederatedNamespacePlacement", empty.namespace, "clusternames: [us-1]"))
	p.us.awaitField("namespace/"+empty.namespace, ".metadata.name", empty.namespace)
	p.eu.lacks("namespace/" + empty.namespace)
}

func TestATypeConfigServesItsKindsAtOnceOrSaysWhatIsMisspelt(t *testing.T) {
	t.Parallel()
	plain := newWorkspace(t)
	if served := plain.kubectl("api-resources", "-o", "name"); strings.Contains(served, "kubefed") || strings.Contains(served, "federat") {
		t.Errorf("a plain workspace serves:\n%s", served)
	}
	plain.tryAtoll("kubefed", "enable", "role").fails(t, "--type kubefed")

	s, member := newFederation(t), plain
	s.atoll("cluster", "join", "one", "--member-kubeconfig", member.kubeconfig)
	config := func(group string) string {
		return objectYAML(legacy, "FederatedTypeConfig", "bindings", `propagationEnabled: true, namespaced: false,
  target: {group: `+group+`, version: v1, kind: ClusterRoleBinding, pluralName: clusterrolebindings},
  template: {group: generated.example.com, version: v1, kind: FederatedBinding}, placement: {kind: FederatedBindingPlacement}`)
	}
	const bindings = "federatedtypeconfigs.core.federation.k8s.io/bindings"
	s.apply(config("rbac"))
	s.apply(documents(
		objectYAML("generated.example.com/v1", "FederatedBinding", "readers", "template: {roleRef: {kind: ClusterRole, name: view}}"),
		objectYAML("generated.example.com/v1", "FederatedBindingPlacement", "readers", "clusterNames: [one]")))
	contains(t, s.awaitPropagation(bindings, "False WrongTarget"), `group is \"rbac.authorization.k8s.io\", not \"rbac\"`)
	s.awaitPropagation("federatedbinding/readers", "False TypeConfigInvalid")
	s.apply(config("rbac.authorization.k8s.io"))
	member.awaitField("clusterrolebinding/readers", ".roleRef.name", "view")

	s.kubectl("delete", bindings)
	for _, api := range []*shell{s, member} {
		api.kubectl("apply", "-f", "testdata/differential/widgets-crd.yaml")
		api.kubectl("wait", "--for=condition=Established", "-f", "testdata/differential/widgets-crd.yaml")
	}
	contains(t, s.atoll("kubefed", "enable", "widget"), "federatedwidgets.types.kubefed.io is served", "federatedwidgetplacements.core.federation.k8s.io is served")
	s.tryAtoll("kubefed", "enable", "wodget").fails(t, `no kind "wodget"`)
	s.apply(documents(objectYAML(lastRelease, "FederatedNamespace", "default", onBoth), objectYAML(lastRelease, "FederatedWidget", "first", onBoth+", template: {spec: {color: red}}")))
	s.awaitPropagation("federatedwidget/first", "True")
	member.has("widget/first", ".spec.color", "red")
	// The copy outlives its type's config.
	contains(t, s.atoll("status"), "clusterrolebinding readers", "is left there")
	member.has("clusterrolebinding/readers", ".roleRef.name", "view")
}

func TestKubeFedsKindsGiveANamespacesAdminNothingBeyondIt(t *testing.T) {
	t.Parallel()
	s := newFederation(t)
	s.atoll("kubefed", "enable", "rolebinding")
	s.apply(documents(
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: all},
  rules: [{apiGroups: [core.kubefed.io, types.kubefed.io, core.federation.k8s.io], resources: ["*"], verbs: ["*"]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: all}, roleRef: {kind: Role, name: all}, subjects: [{kind: User, name: `+developer+`}]}`))
	admin := s.as(developer)
	admin.apply(documents(objectYAML(lastRelease, "FederatedConfigMap", "own", onBoth), objectYAML(legacy, "FederatedNamespacePlacement", "default", "")))
	admin.tryApply(documents(
		objectYAML("core.kubefed.io/v1beta1", "KubeFedConfig", "kubefed", "syncController: {adoptResources: Enabled}"),
		objectYAML(legacy, "FederatedNamespacePlacement", "other", ""),
		objectYAML(lastRelease, "FederatedRoleBinding", "more", onBoth),
	)).fails(t, "create kubefedconfigs in namespace kube-federation-system", "create federatednamespaceplacements in namespace other", "bind clusterroles in namespace default")
}

func TestKubeFedsClustersBecomeMembersAndMembersShowAsKubeFedClusters(t *testing.T) {
	t.Parallel()
	s := newFederation(t)
	system, old := s.in("kube-federation-system"), s.in("federation-system")
	s.join(euMember(t), "--label", "region=eu")
	system.awaitField("kubefedcluster/eu-1", ".metadata.labels.region} {.status.conditions[0].status", "eu True")

	team := s.path + ":team"
	s.atoll("workspace", "create", team, "--type", "kubefed")
	s.apply(objectYAML("fleet.atoll.dev/v1alpha1", "ClusterGrant", "team", `clusters: {names: [eu-1]}, workspaces: {paths: ["`+team+`"]}, namespaces: ["${workspace}-*"]`))
	inWorkspace(t, s.hub, team, "").in("kube-federation-system").awaitField("kubefedcluster/eu-1", ".metadata.labels.region} {.status.conditions[0].status", "eu True")
	s.kubectl("delete", "clustergrant/team")

	// register returns what KubeFed's join would have stored for a new member, which lies in a region.
	register := func(region string) (endpoint, ca, token string) {
		member := newWorkspace(t)
		member.apply(`{apiVersion: v1, kind: Node, metadata: {name: node, labels: {topology.kubernetes.io/region: ` + region + `, topology.kubernetes.io/zone: a}}}`)
		member.kubectl("create", "clusterrolebinding", "kubefed", "--clusterrole=cluster-admin", "--serviceaccount=default:default")
		config, err := rig.Config(member.kubeconfig)
		must(t, err)
		return config.Host, base64.StdEncoding.EncodeToString(config.CAData), member.kubectl("create", "token", "default")
	}
	endpoint, ca, token := register("north")
	current := objectYAML("core.kubefed.io/v1beta1", "KubeFedCluster", "current", fmt.Sprintf("apiEndpoint: %q, caBundle: %s, secretRef: {name: current}", endpoint, ca))
	system.kubectl("create", "secret", "generic", "current", "--from-literal=token="+token)
	system.kubectl("create", "role", "joiner", "--verb=*", "--resource=kubefedclusters")
	system.kubectl("create", "rolebinding", "joiner", "--role=joiner", "--user="+developer)
	s.as(developer).in("kube-federation-system").tryApply(current).fails(t, "needs the right to create clusters")
	system.apply(current)
	system.awaitField("kubefedcluster/current", ".status.conditions[0].status} {.status.region} {.status.zones[*]", "True north a")

	endpoint, ca, token = register("south")
	old.apply(objectYAML(legacy, "FederatedCluster", "old", "clusterRef: {name: old}, secretRef: {name: old}"))
	old.awaitField("federatedcluster/old", ".status.conditions[0].reason", "ClusterConfigMalformed")
	s.in("kube-multicluster-public").apply(objectYAML("clusterregistry.k8s.io/v1alpha1", "Cluster", "old",
		fmt.Sprintf("kubernetesApiEndpoints: {caBundle: %s, serverEndpoints: [{clientCIDR: 0.0.0.0/0, serverAddress: %q}]}", ca, endpoint)))
	old.kubectl("create", "secret", "generic", "old", "--from-literal=kubeconfig=current-context: c\ncontexts: [{name: c, context: {user: u}}]\nusers: [{name: u, user: {token: "+token+"}}]")
	old.awaitField("federatedcluster/old", ".status.conditions[0].status} {.status.region} {.status.zone", "True south a")
	s.await("current eu-1 old", "get", "clusters", "-o", "jsonpath={.items[*].metadata.name}")

	s.tryAtoll("cluster", "unjoin", "current").fails(t, "made from kubefedcluster kube-federation-system/current")
	system.tryKubectl("delete", "kubefedcluster/eu-1").fails(t, "atoll cluster unjoin eu-1")
	system.kubectl("delete", "kubefedcluster/current")
	s.atoll("cluster", "unjoin", "eu-1")
	s.awaitGone("cluster/current")
	system.await("old", "get", "kubefedclusters", "-o", "jsonpath={.items[*].metadata.name}")
}

func TestAPreferenceDividesReplicasAndMovesThoseOfAClusterThatIsDown(t *testing.T) {
	t.Parallel()
	p, us := newFederated(t)
	p.apply(documents(
		objectYAML(lastRelease, "FederatedNamespace", p.namespace, onBoth),
		objectYAML("scheduling.kubefed.io/v1alpha1", "ReplicaSchedulingPreference", "web", "targetKind: FederatedDeployment, totalReplicas: 3, clusters: {eu-1: {weight: 1}, us-1: {weight: 2}}")))
	p.awaitField("rsp/web", ".status.conditions[0].reason", "TargetMissing")
	p.apply(objectYAML(lastRelease, "FederatedDeployment", "web", deploymentTemplate(9)))
	p.eu.awaitField("deploy/web", ".spec.replicas", "1")
	p.us.awaitField("deploy/web", ".spec.replicas", "2")
	uid := p.us.get("deploy/web", ".metadata.uid")

	us.fail()
	p.eu.awaitField("deploy/web", ".spec.replicas", "3")
	us.recover()
	p.eu.awaitField("deploy/web", ".spec.replicas", "1")

	// A pod that has long been unschedulable shows that its cluster is full.
	p.us.apply(`{apiVersion: v1, kind: Pod, metadata: {name: stuck, labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}`)
	p.us.patch("pod/stuck", `{"status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": "2018-08-29T00:00:00Z"}]}}`, "--subresource=status")
	p.eu.awaitField("deploy/web", ".spec.replicas", "3")
	p.us.has("deploy/web", ".metadata.uid", uid)
}

func TestCopiesThatKubeFedMadeAreAdoptedInPlaceBeforeAndAfterAConversion(t *testing.T) {
	t.Parallel()
	p, _ := newFederated(t)
	p.eu.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: ` + p.namespace + `}}`)
	made := filepath.Join(t.TempDir(), "made.yaml")
	must(t, os.WriteFile(made, []byte(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {kubefed.io/managed: "true"}},
  spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:2"}]}}}}`), 0o600))
	p.eu.kubectl("create", "--field-manager=hyperfed", "-f", made)
	const identity = ".metadata.uid} {.spec"
	before := p.eu.get("deploy/web", identity)

	p.apply(documents(
		objectYAML(lastRelease, "FederatedNamespace", p.namespace, onBoth),
		objectYAML(lastRelease, "FederatedDeployment", "web", onBoth+", "+deploymentTemplate(1)+
			`, overrides: [{clusterName: eu-1, clusterOverrides: [{path: /spec/template/spec/containers/0/image, value: "app:2"}]}]`)))
	p.awaitPropagation("fdeploy/web", "True")
	p.eu.has("deploy/web", identity, before)
	other := p.us.get("deploy/web", identity)

	// A Placement of the whole namespace neither sends the federated objects nor quarrels with them.
	contains(t, p.deliver(everythingEverywhere(), configMapYAML("plain", "a: one")), "1/1")
	p.kubectl("delete", "placement/all")

	// The copies pass to Placements, and a plain workspace adopts one that KubeFed itself left.
	converted := p.atoll("kubefed", "convert")
	p.apply(converted)
	p.kubectl("delete", "fdeploy/web", "fns/"+p.namespace)
	p.delivered()
	p.eu.has("deploy/web", identity, before)
	p.us.has("deploy/web", identity, other)

	next := newWorkspace(t)
	next.join(euMember(t))
	elsewhere := p.eu.withNamespace(uniqueName("app"))
	elsewhere.kubectl("create", "--field-manager=hyperfed", "-f", made)
	before = elsewhere.get("deploy/web", identity)
	next.apply(strings.ReplaceAll(converted, p.namespace, elsewhere.namespace))
	next.in(elsewhere.namespace).atoll("status", "--wait")
	elsewhere.has("deploy/web", identity, before)
}
