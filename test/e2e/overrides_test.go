package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnOverrideThatDoesNotApplyLeavesTheLastGoodCopy(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	const image = ".spec.template.spec.containers[0].image"
	p.deliver(workloadYAML("Deployment", "web", ""), serviceYAML("web", "ports: [{port: 80}]"), placementYAML("all", `clusters: {}, overrides: [
  {target: {kind: Deployment}, patch: {spec: {template: {spec: {containers: [{name: app, image: "${cluster.labels.region}.example/app"}]}}}}},
  {clusters: {names: [eu-1]}, target: {kind: Deployment, name: web}, jsonPatch: [{op: replace, path: /spec/template/spec/containers/0/env/0/value, value: b}]},
  {clusters: {names: [eu-1]}, target: {kind: Service}, patch: {spec: {type: NodePort}}}]`))
	p.eu.has("deployment/web", image, "eu.example/app")
	p.us.has("deployment/web", image, "us.example/app")
	p.eu.has("service/web", ".spec.type", "NodePort")

	p.kubectl("set", "env", "deployment/web", "A-")
	contains(t, p.awaitStatus("all", "False OverrideFailed"), "cluster eu-1", "overrides[1] does not apply", "/spec/template/spec/containers/0/env/0/value")
	p.us.awaitField("deployment/web", ".spec.template.spec.containers[0].env", "")
	p.eu.has("deployment/web", ".spec.template.spec.containers[0].env[0].value", "b")
	p.tryAtoll("status", "--wait", "--timeout=1ms").fails(t, "timed out", "cluster eu-1: deployment "+p.namespace+"/web")
	p.apply(placementYAML("unquoted", "clusters: {}, overrides: [{target: {kind: Service}, patch: {spec: {sessionAffinity: false}}}]"))
	contains(t, p.atoll("status", "unquoted"), ".spec.sessionAffinity: expected string; put it in quotes")
	p.tryApply(placementYAML("bad", `clusters: {}, overrides: [{patch: {data: {a: "${HOME}"}}}]`)).fails(t, "spec.overrides[0]", "$${")
}

func TestOfTwoPlacementsWithOtherContentTheNewerReportsIt(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(configMapYAML("settings", "a: b"), placementYAML("older", "clusters: {}"))
	p.deliver(placementYAML("newer", "clusters: {}, overrides: [{patch: {data: {a: b}}}]"))
	p.apply(placementYAML("newer", "clusters: {}, overrides: [{patch: {data: {a: c}}}]"))
	contains(t, p.awaitStatus("newer", "False Conflict"), "placement "+p.namespace+"/older")
	p.atoll("status", "older", "--wait")
	p.eu.has("configmap/settings", ".data.a", "b")

	p.kubectl("delete", "placement/older")
	p.delivered()
	p.eu.has("configmap/settings", ".data.a", "c")
}

func TestWhoMayWritePlacementsAndOverrideRoles(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t).in("default")
	workspace.kubectl("create", "clusterrolebinding", "admin", "--clusterrole=admin", "--user="+developer)
	admin := workspace.as(developer)
	admin.tryApply(clusterPlacementYAML("all", "clusters: {}, namespaces: {names: [default]}")).fails(t, "forbidden")
	workspace.tryApply(clusterPlacementYAML("all", "clusters: {}")).fails(t, "give resources, namespaces or helmRelease")
	admin.tryApply(placementYAML("far", "clusters: {}, resources: [{kind: Secret, namespace: kube-system}]")).fails(t, "use a ClusterPlacement")
	workspace.tryApply(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: Decision, metadata: {name: mine}, spec: {about: me}}`).fails(t, "only the hub")

	role := placementYAML("role", `clusters: {}, overrides: [{target: {kind: Role}, patch: {rules: []}}]`)
	admin.apply(placementYAML("label", `clusters: {}, overrides: [{patch: {metadata: {labels: {a: b}}}}]`))
	admin.tryApply(role).fails(t, "overrides[0]", "escalate roles")
	admin.tryApply(placementYAML("any", `clusters: {}, overrides: [{jsonPatch: [{op: add, path: /subjects, value: []}]}]`)).fails(t, "bind roles")
	workspace.kubectl("create", "role", "escalate", "--verb=escalate", "--resource=roles")
	workspace.kubectl("create", "rolebinding", "escalate", "--role=escalate", "--user="+developer)
	admin.apply(role)
}

func TestDiffShowsWhatAFileAnAdoptionOrAResumptionWouldChange(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	secret := func(value string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: ` + value + `}}`
	}
	const spec = `clusters: {}, overrides: [{clusters: {names: [eu-1]}, target: {kind: ConfigMap}, patch: {data: {at: eu}}}]`
	p.deliver(configMapYAML("settings", "size: small, old: x"), configMapYAML("gone", ""), secret("hunter2"), placementYAML("all", spec))
	equal(t, "the diff at rest", p.atoll("diff", "--exit-code"), "")

	file := filepath.Join(t.TempDir(), "next.yaml")
	must(t, os.WriteFile(file, []byte(documents(configMapYAML("settings", "size: large"), configMapYAML("new", ""), secret("hunter3"))), 0o600))
	diff := p.atoll("diff", "-f", file)
	contains(t, diff, "eu-1: update configmap "+p.namespace+"/settings", "us-1: update", "-  size: small", "+  size: large", "-  old: x", "   at: eu",
		"create configmap "+p.namespace+"/new", "update secret")
	if strings.Contains(diff, "hunter") || strings.Contains(diff, "aHVudGVy") {
		t.Errorf("a Secret's value is in:\n%s", diff)
	}
	p.has("configmap/settings", ".data.size", "small")
	p.as(outsider).tryAtoll("diff").fails(t, "no access")
	p.tryAtoll("diff", "clusterplacement/all").fails(t, "no such placement")
	tryFile := func(manifests ...string) result {
		return p.tryAtoll("diff", "-f", writeFile(t, "other.yaml", documents(manifests...)))
	}
	tryFile(secret("x"), `{apiVersion: v1, kind: Configmap, metadata: {name: typo}}`).fails(t, `no matches for kind "Configmap"`)
	tryFile(placementYAML("all, namespace: new", "clusters: {}, replicas: {mode: divide}")).fails(t, `Unsupported value: "divide"`)
	defining := tryFile(secret("x"), westernCRD("Cowboy", "v1"), westerner("Cowboy", "billy"))
	contains(t, defining.succeeds(t)+defining.stderr, "update secret", "left out: an object of kind Cowboy.wild.west")

	must(t, os.WriteFile(file, []byte(placementYAML("all", "clusters: {names: [us-1]}")), 0o600))
	contains(t, p.atoll("diff", "-f", file), "eu-1: delete configmap "+p.namespace+"/settings")

	p.apply(placementYAML("all", spec+", suspend: true"))
	p.atoll("status")
	p.us.apply(configMapYAML("theirs", "owner: argo"))
	p.apply(documents(configMapYAML("settings", "size: huge"), configMapYAML("theirs", "owner: atoll")))
	p.kubectl("delete", "configmap/gone")
	contains(t, p.atoll("diff", "all"), "+  size: huge", "eu-1, us-1: delete configmap "+p.namespace+"/gone", "us-1: blocked configmap "+p.namespace+"/theirs")
	contains(t, p.atoll("diff", "all", "--adopt"), "us-1: adopt configmap "+p.namespace+"/theirs", "-  owner: argo")
	p.us.has("configmap/settings", ".data.size", "small")
}
