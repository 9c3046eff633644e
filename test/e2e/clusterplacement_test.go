package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func clusterPlacementYAML(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: ClusterPlacement, metadata: {name: %s}, spec: {%s}}`, name, spec)
}

// joinChild joins a new workspace as a member, which costs far less than a server, and returns a shell in it.
func (s *shell) joinChild(name string, flags ...string) *shell {
	s.t.Helper()
	member := s.child(name)
	s.atoll(append([]string{"cluster", "join", name, "--member-kubeconfig", member.kubeconfig}, flags...)...)
	return member
}

// scalableYAML defines a kind of a group, with a scale subresource.
func scalableYAML(group, kind string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]ss.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]ss}, versions: [{name: v1, served: true, storage: true,
    subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}},
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, kind, strings.ToLower(kind))
}

// defineScalable applies a definition, and waits until it is served.
func (s *shell) defineScalable(group, kind string) {
	s.t.Helper()
	s.apply(scalableYAML(group, kind))
	s.kubectl("wait", "--for=condition=Established", "crd/"+strings.ToLower(kind)+"s."+group)
}

func TestAClusterPlacementTakesAnyKindAndWarnsOfWhatItLeaves(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	other, name := p.withNamespace(uniqueName("other")), p.namespace
	group := name + ".example.com"
	p.defineScalable(group, "Herd")
	other.apply(documents(configMapYAML("private", ""), `{apiVersion: v1, kind: ConfigMap, metadata: {name: shared, labels: {share: "yes"}}}`))
	p.apply(documents(
		`{apiVersion: `+group+`/v1, kind: Herd, metadata: {name: goats}, spec: {size: 3}}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: shepherd}}`))
	p.kubectl("create", "clusterrole", name, "--verb=get", "--resource=pods")
	p.kubectl("create", "clusterrolebinding", name, "--clusterrole", name, "--serviceaccount", name+":shepherd")

	place := func(more string) {
		p.apply(clusterPlacementYAML("farm", `clusters: {}, namespaces: {names: [`+name+`]},
  resources: [{kind: ConfigMap, labelSelector: {matchLabels: {share: "yes"}}}`+more+`]`))
	}
	place("")
	p.eu.await("serviceaccount/shepherd", "get", "serviceaccount/shepherd", "-o", "name")
	eventually(t, func() error {
		return lacksAny(p.atoll("status", "farm"), "does not serve herds", "customresourcedefinition herds."+group+" is not placed, though it defines herd",
			"clusterrolebinding "+name+" is not placed, though it gives rights to serviceaccount")
	})

	place(`, {kind: CustomResourceDefinition}, {kind: ClusterRoleBinding, name: ` + name + `}`)
	contains(t, p.delivered(), "clusterrole "+name+" is not placed, though clusterrolebinding "+name+" names it")
	p.eu.has("herds."+group+"/goats", ".spec.size", "3")
	other.eu.has("configmap/shared", ".metadata.name", "shared")
	other.eu.lacks("configmap/private")
	contains(t, p.atoll("why", "clusterrolebinding/"+name), "is delivered to 1 cluster", "clusterplacement farm selects it", "every cluster is selected")
	contains(t, p.atoll("status", "-A", "-o", "yaml"), "kind: ClusterPlacement")

	p.kubectl("delete", "clusterplacement/farm")
	p.eu.awaitGone("clusterrolebinding/"+name, "herds."+group+"/goats")
	other.eu.awaitGone("configmap/shared")
	p.eu.kubectl("delete", "crd/herds."+group)
}

// lacksAny returns an error unless text holds each of phrases.
func lacksAny(text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("want %q in:\n%s", phrase, text)
		}
	}
	return nil
}

func TestAWorkloadBringsWhatItsPodsName(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	secret := func(name string) string { return `{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `}}` }
	p.deliver(configMapYAML("settings", ""), configMapYAML("unused", ""), secret("key-eu"), secret("key-us"),
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {
  serviceAccountName: web, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],
  containers: [{name: app, image: app, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: only-on-members}}]}]}}}}`,
		placementYAML("web", `clusters: {}, resources: [{kind: Deployment}],
  overrides: [{target: {kind: Deployment}, patch: {spec: {template: {spec: {imagePullSecrets: [{name: "key-${cluster.labels.region}"}]}}}}}]`))
	p.eu.kubectl("get", "configmap/settings", "serviceaccount/web", "pvc/data", "secret/key-eu")
	p.eu.lacks("configmap/unused")
	p.eu.lacks("secret/key-us")
	contains(t, p.atoll("why", "secret/key-us"), "brings it along for deployment "+p.namespace+"/web", "no workload names it there")

	p.patch("deployment/web", `[{"op": "remove", "path": "/spec/template/spec/containers/0/envFrom"}]`, "--type=json")
	p.delivered()
	p.eu.lacks("configmap/settings")
}

func TestImportedDefinitionsServeTheWorkspaceAndNeverGoBack(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	has, lacks := workspace.joinChild("has"), workspace.joinChild("lacks")
	has.defineScalable("monitoring.example.com", "Probe")
	has.defineScalable("other.example.com", "Other")
	workspace.tryAtoll("cluster", "import-crds", "has", "Prob").fails(t, `did you mean "probe"?`)
	equal(t, "the import", workspace.atoll("cluster", "import-crds", "has", "Probe"), "probes.monitoring.example.com imported")
	workspace.apply(documents(`{apiVersion: monitoring.example.com/v1, kind: Probe, metadata: {name: web}}`,
		clusterPlacementYAML("all", "clusters: {}, resources: [{kind: CustomResourceDefinition}, {kind: Probe}]")))
	has.awaitField("probe/web", ".metadata.name", "web")
	contains(t, workspace.atoll("why", "crd/probes.monitoring.example.com"), "goes nowhere: it was imported from cluster has")
	lacks.lacks("crd/probes.monitoring.example.com")

	lacks.defineScalable("monitoring.example.com", "Probe")
	workspace.atoll("status", "--wait")
	lacks.has("probe/web", ".metadata.name", "web")
}
