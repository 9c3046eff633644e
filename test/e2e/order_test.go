package e2e

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
)

// operatorYAML returns what an operator installs, last things first. All its names are the namespace's.
func operatorYAML(name string) string {
	const labelled = "labels: {part-of: NAME}"
	return strings.ReplaceAll(documents(
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NAME, `+labelled+`},
  webhooks: [{name: kilns.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: NAME, name: web}},
    rules: [{apiGroups: [NAME.example.com], apiVersions: [v1], resources: [kilns], operations: [DELETE]}], failurePolicy: Ignore}]}`,
		kilnYAML("NAME.example.com", 900),
		workloadYAML("Deployment", "web", ""),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: NAME, `+labelled+`},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: NAME}, subjects: [{kind: ServiceAccount, namespace: NAME, name: web}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME, `+labelled+`},
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}}`,
	), "NAME", name)
}

func operatorPlacementYAML(name string) string {
	return fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: ClusterPlacement, metadata: {name: operator}, spec: {clusters: {}, namespaces: {names: [%[1]s]},
  resources: [{kind: CustomResourceDefinition, name: kilns.%[1]s.example.com}, {kind: ClusterRole, name: %[1]s},
    {kind: ClusterRoleBinding, labelSelector: {matchLabels: {part-of: %[1]s}}}, {kind: ValidatingWebhookConfiguration}]}}`, name)
}

// defineKilns makes the kind Kiln in a group named after the namespace.
func (p placed) defineKilns() {
	p.t.Helper()
	p.apply(kilnsYAML(p.namespace + ".example.com"))
	p.kubectl("wait", "crd/kilns."+p.namespace+".example.com", "--for=condition=Established")
}

func TestCopiesArriveInTheOrderOfNeedAndClusterWideOnesArePruned(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	g := workspace.joinThrough(euMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	p.defineKilns()
	p.apply(operatorYAML(p.namespace))
	p.apply(operatorPlacementYAML(p.namespace))
	workspace.atoll("status", "--wait")

	// No pod is ready there, and each copy takes one request.
	var order []string
	for _, write := range g.takeWrites() {
		order = append(order, path.Base(path.Dir(write)))
	}
	equal(t, "the order", strings.Join(order, " "),
		"namespaces customresourcedefinitions clusterroles clusterrolebindings deployments kilns validatingwebhookconfigurations")

	workspace.kubectl("delete", "clusterplacement/operator")
	for _, kind := range []string{"clusterrole", "clusterrolebinding", "validatingwebhookconfiguration"} {
		p.eu.awaitGone(kind + "/" + p.namespace)
	}
	p.eu.awaitGone("deployments,kilns." + p.namespace + ".example.com")
	workspace.awaitSaid("customresourcedefinition kilns."+p.namespace+".example.com is no longer wanted, but is left there", "namespace "+p.namespace+" is no longer wanted")
	equal(t, "deletions of what holds data", slices.ContainsFunc(g.takeWrites(), func(write string) bool {
		return strings.Contains(write, "customresourcedefinitions") || strings.HasSuffix(write, "/namespaces/"+p.namespace)
	}), false)
}

func TestARefusedCopyOrAMissingKindHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.defineKilns()
	p.eu.kubectl("create", "namespace", p.namespace)
	p.eu.kubectl("create", "quota", "none", "--hard=count/secrets=0")
	p.eu.awaitField("quota/none", ".status.used", `{"count/secrets":"0"}`)
	p.apply(documents(everythingEverywhere(), `{apiVersion: v1, kind: Secret, metadata: {name: x}}`,
		kilnYAML(p.namespace+".example.com", 900), workloadYAML("Deployment", "web", "")))
	p.eu.awaitField("deployment/web", ".metadata.name", "web")
	p.awaitSaid("/x is refused there: 403", "/main cannot be delivered: that cluster does not serve kilns")

	p.eu.kubectl("delete", "quota/none")
	p.eu.apply(kilnsYAML(p.namespace + ".example.com"))
	p.delivered()
}

func TestTheOlderOfTwoPlacementsDecidesACopy(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	wanting := func(name, value string) string {
		return placementYAML(name, "clusters: {}, overrides: [{target: {kind: ConfigMap}, patch: {data: {a: "+value+"}}}]")
	}
	p.deliver(wanting("older", "same"), wanting("newer", "same"), configMapYAML("x", "a: none"))
	uid := p.eu.get("configmap/x", ".metadata.uid")

	p.apply(wanting("newer", "other"))
	contains(t, p.awaitStatus("newer", "False Conflict"), "other content by placement "+p.namespace+"/older")
	p.atoll("status", "older", "--wait")
	p.eu.has("configmap/x", ".data.a", "same")

	p.kubectl("delete", "placement/older")
	p.delivered()
	p.eu.has("configmap/x", ".metadata.uid} {.data.a", uid+" other")
}
