package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheExampleReachesBothMembers(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.join(euMember(t), "--label", "region=eu")
	s.join(usMember(t), "--label", "region=us")
	s.tryAtoll("status", "--wait").fails(t, "nothing to wait for")

	s.kubectl("apply", "-f", filepath.Join(theRig.Programs.Module, "examples", "shop"))
	contains(t, s.atoll("status", "--wait"), "placement shop/shop: delivered", "eu-1, us-1   4/4")
	for _, member := range []*shell{onMember(t, euMember(t)), onMember(t, usMember(t))} {
		member.kubectl("get", "-n", "shop", "deployment/web", "service/web", "configmap/web", "serviceaccount/web")
	}
	s.kubectl("wait", "-n", "shop", "placement/shop", "--for=condition=Delivered", "--timeout", patience.String())
	s.tryAtoll("status", "--wait=ready", "--timeout", "1ms").fails(t, "timed out", "cluster eu-1: deployment shop/web is not ready")
	equal(t, "the live status", s.atoll("status", "shop", "-o", "jsonpath={.status.selectedObjects}"), "4")
}

func TestAWaitCoversEveryWriteBeforeIt(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	p.deliver(everythingEverywhere(), configMapYAML("x", "a: '0', b: gone"), configMapYAML("other", ""))
	for i := 1; i <= 3; i++ {
		p.deliver(configMapYAML("x", fmt.Sprintf("a: '%d'", i)))
		p.us.has("configmap/x", ".data", fmt.Sprintf(`{"a":"%d"}`, i))
	}
	p.kubectl("delete", "configmap", "x")
	p.atoll("status", "--wait=ready")
	p.eu.lacks("configmap/x")
	p.us.lacks("configmap/x")
}

func TestANamespaceIsMadeAndKeptCurrentOrUsedAsItIs(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	namespace := "namespace/" + p.namespace
	p.us.kubectl("create", "namespace", p.namespace)
	before := p.us.get(namespace, ".metadata")
	p.kubectl("label", namespace, "tier=gold", "old=x")
	p.kubectl("annotate", namespace, "contact=shop")

	contains(t, p.deliver(everythingEverywhere(), configMapYAML("x", "")), "us-1: namespace "+p.namespace, "lacks the labels old=x, tier=gold")
	p.eu.has(namespace, ".metadata.annotations.contact", "shop")
	p.kubectl("label", "--overwrite", namespace, "tier=silver", "old-")
	p.delivered()
	p.eu.has(namespace, ".metadata.labels['tier','old']", "silver")
	p.us.has(namespace, ".metadata", before)
	p.us.kubectl("get", "configmap/x")
}

func TestCopiesFollowTheLabelsOfClustersAndObjects(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	p.apply(documents(configMapYAML("x", ""), configMapYAML("z", "")))
	p.kubectl("label", "configmap", "x", "z", "public=true")
	p.deliver(placementYAML("eu", `clusters: {labelSelector: {matchLabels: {region: eu}}},
		resources: [{kind: ConfigMap, labelSelector: {matchLabels: {public: "true"}}}]`))
	p.eu.kubectl("get", "configmap/x")
	p.us.lacks("namespace/" + p.namespace)

	p.kubectl("label", "--overwrite", "cluster/us-1", "region=eu")
	p.kubectl("label", "--overwrite", "cluster/eu-1", "region=moon")
	p.kubectl("label", "configmap/z", "public-")
	p.delivered()
	p.eu.lacks("configmap/x")
	p.us.kubectl("get", "configmap/x")
	p.us.lacks("configmap/z")
}

func TestAnObjectThatAtollDidNotMakeIsLeftAloneUntilItGoes(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	p.eu.kubectl("create", "namespace", p.namespace)
	p.eu.apply(documents(configMapYAML("x", "by: hand"), configMapYAML("z", "by: hand")))
	theirs := p.eu.kubectl("get", "configmap/z", "-o", "yaml", "--show-managed-fields")

	p.apply(documents(everythingEverywhere(), configMapYAML("x", "by: hub"), configMapYAML("z", "by: hub")))
	p.awaitStatus("all", "False Conflict")
	p.us.awaitField("configmap/z", ".data.by", "hub")
	p.kubectl("delete", "configmap/z")
	p.us.awaitGone("configmap/z")
	p.awaitField("placement/all", ".status.problems[*]",
		"cluster eu-1: configmap "+p.namespace+"/x exists there and was not made by Atoll, so it is left alone; set conflictPolicy: Adopt to take it over, or delete it there")

	p.eu.kubectl("delete", "configmap/x")
	p.delivered()
	p.eu.has("configmap/x", ".data.by", "hub")
	equal(t, "their object", p.eu.kubectl("get", "configmap/z", "-o", "yaml", "--show-managed-fields"), theirs)
}

func TestTwoWorkspacesOnOneMemberKeepApart(t *testing.T) {
	t.Parallel()
	first := newPlacedOnOne(t)
	other := newWorkspace(t)
	other.join(euMember(t))
	second := other.withNamespace(first.namespace)

	first.deliver(everythingEverywhere(), configMapYAML("shared", "by: first"))
	second.apply(documents(everythingEverywhere(), configMapYAML("shared", "by: second"), configMapYAML("own", "")))
	contains(t, second.awaitStatus("all", "False Conflict"), "made by another workspace")
	first.eu.has("configmap/shared", ".data.by", "first")

	first.kubectl("delete", "placement/all")
	second.delivered()
	first.eu.has("configmap/shared", ".data.by", "second")
	first.eu.kubectl("get", "configmap/own")
}

func TestACopyDoesNotLoopBackToItsWorkspace(t *testing.T) {
	t.Parallel()
	left, right := newWorkspace(t), newWorkspace(t)
	left.atoll("cluster", "join", "right", "--member-kubeconfig", right.kubeconfig)
	right.atoll("cluster", "join", "left", "--member-kubeconfig", left.kubeconfig)
	a, b := placed{shell: left}, placed{shell: right}
	a.deliver(everythingEverywhere(), configMapYAML("from-left", ""))
	contains(t, b.deliver(everythingEverywhere(), configMapYAML("from-right", "")), "from-left came from that cluster")
	a.kubectl("get", "configmap/from-right")

	a.kubectl("delete", "configmap/from-left")
	a.delivered()
	b.delivered()
	a.lacks("configmap/from-left")
	b.lacks("configmap/from-left")
}

func TestAllocationsAreEachMembersOwnUnlessChosen(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(everythingEverywhere(),
		serviceYAML("any", "type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]"),
		serviceYAML("chosen", "type: NodePort, ports: [{port: 80, nodePort: 30017}]"),
		serviceYAML("headless", "clusterIP: None"))
	p.eu.has("service/chosen", ".spec.ports[0].nodePort", "30017")
	p.eu.has("service/headless", ".spec.clusterIP", "None")
	sent := p.eu.kubectl("get", "service/any", "-o", `jsonpath={.metadata.managedFields[?(@.manager=="atoll")].fieldsV1}`)
	for _, allocation := range []string{"clusterIP", "odePort", "ipFamil"} {
		if strings.Contains(sent, allocation) {
			t.Errorf("%s was sent: %s", allocation, sent)
		}
	}

	const allocated = ".spec['clusterIP','healthCheckNodePort']}{.spec.ports[0].nodePort"
	before := p.eu.get("service/any", allocated)
	p.kubectl("label", "service/any", "edited=yes")
	p.delivered()
	p.eu.has("service/any", allocated, before)
	p.patch("service/any", `[{"op":"replace","path":"/spec/ports/0/port","value":81}]`, "--type=json")
	p.delivered()
	if sent := p.eu.kubectl("get", "service/any", "-o", `jsonpath={.metadata.managedFields[?(@.manager=="atoll")].fieldsV1}`); strings.Contains(sent, "odePort") {
		t.Errorf("after an edit of its port, the hub's node port was sent: %s", sent)
	}

	p.deliver(serviceYAML("any", "ports: [{port: 81}]"), serviceYAML("chosen", "type: NodePort, ports: [{port: 80, nodePort: 30018}]"))
	p.eu.has("service/any", ".spec.type", "ClusterIP")
	p.eu.has("service/chosen", ".spec.ports[0].nodePort", "30018")
}

func TestAnEditThatKubectlCouldMakeArrives(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	const pod = ".spec.template.spec"
	p.deliver(everythingEverywhere(), workloadYAML("Deployment", "web", ""), workloadYAML("StatefulSet", "db", ""), workloadYAML("DaemonSet", "agent", ""))
	p.patch("deployment/web", `{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null},"template":{"spec":{"serviceAccountName":"web",
		"volumes":[{"name":"v","emptyDir":{}}],"containers":[{"name":"app","image":"app:latest","imagePullPolicy":"Always"}]}}}}`)
	p.patch("statefulset/db", `{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}`)
	p.patch("daemonset/agent", `{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}`)
	p.delivered()
	for _, object := range []string{"deployment/web", "statefulset/db", "daemonset/agent"} {
		p.eu.has(object, ".spec", p.get(object, ".spec"))
	}

	p.patch("deployment/web", `{"spec":{"strategy":null,"template":{"spec":{"serviceAccountName":null,"serviceAccount":null,
		"volumes":[{"name":"v","emptyDir":null,"configMap":{"name":"x"}}]}}}}`)
	p.delivered()
	p.eu.has("deployment/web", ".spec", p.get("deployment/web", ".spec"))
	p.eu.has("deployment/web", pod+".serviceAccountName", "")
}

func TestWhatAUserWroteIsDeliveredOrTheStatusSaysWhyNot(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.patch("serviceaccount/default", `{"imagePullSecrets":[{"name":"registry"}]}`)
	p.deliver(everythingEverywhere(),
		`{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {tolerations: [{key: mine, operator: Exists}], containers: [{name: app, image: "app:1"}]}}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}`,
		`{apiVersion: v1, kind: Secret, type: helm.sh/release.v1, metadata: {name: release}}`)
	p.kubectl("set", "image", "pod/bare", "app=app:2")
	p.deliver(`{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: token, annotations: {kubernetes.io/service-account.name: robot}}}`)
	p.eu.has("pod/bare", ".spec.containers[0].image", "app:2")
	p.eu.kubectl("wait", "secret/token", "--for=jsonpath={.data.token}", "--timeout", patience.String())
	p.eu.lacks("secret/release")
	p.eu.has("serviceaccount/default", ".imagePullSecrets", "")
	contains(t, p.awaitStatus("all", "True Delivered"), "serviceaccount "+p.namespace+"/default is not delivered", "imagePullSecrets")

	p.kubectl("create", "deployment", "twice", "--image", "app:1")
	p.patch("deployment/twice", `[{"op":"add","path":"/spec/template/spec/containers/0/env","value":[{"name":"A"},{"name":"A"}]}]`, "--type=json")
	contains(t, p.awaitStatus("all", "False Refused"), "deployment "+p.namespace+"/twice", "duplicate")
}
