package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

func claimYAML(name, annotations string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, annotations: {%s}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, name, annotations)
}

// awaitOrphaned waits until a copy has lost the hub's labels, which is the last that the hub does to it.
func (s *shell) awaitOrphaned(object string) {
	s.t.Helper()
	s.awaitField(object, `.metadata.labels.fleet\.atoll\.dev/hub}{.metadata.labels.fleet\.atoll\.dev/workspace`, "")
}

func TestDeletingAPlacementDeletesItsCopiesButNoData(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(everythingEverywhere(), configMapYAML("x", ""), claimYAML("data", ""), claimYAML("scratch", `fleet.atoll.dev/prune: "true"`))
	p.kubectl("delete", "placement/all")
	p.eu.awaitGone("configmap/x", "pvc/scratch")
	p.awaitField("ledger/eu-1", ".spec.claims", "")
	p.eu.has("pvc/data", ".metadata.deletionTimestamp", "")
	p.eu.has("namespace/"+p.namespace, ".status.phase", "Active")
	contains(t, p.atoll("status"), "persistentvolumeclaim "+p.namespace+"/data is no longer wanted, but is left", "namespace "+p.namespace+" is no longer wanted")

	p.kubectl("annotate", "namespace", p.namespace, "fleet.atoll.dev/prune=true")
	p.deliver(everythingEverywhere())
	p.kubectl("delete", "namespace", p.namespace)
	p.eu.awaitGone("namespace/" + p.namespace)
	p.awaitGone("ledgers")
}

func TestOrphanGovernsEveryWayOfNotBeingWanted(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	p.deliver(everythingEverywhere(), configMapYAML("deleted", "a: one"), configMapYAML("deselected", ""), configMapYAML("last", ""))
	p.apply(placementYAML("all", "clusters: {}, deletionPolicy: Orphan"))
	p.kubectl("delete", "configmap/deleted")
	p.deliver(placementYAML("all", "clusters: {names: [eu-1]}, deletionPolicy: Orphan, resources: [{kind: ConfigMap, name: last}]"))
	p.kubectl("delete", "namespace", p.namespace)
	p.eu.awaitOrphaned("configmap/last")
	p.awaitGone("ledgers")
	for _, member := range []*shell{p.eu, p.us} {
		member.kubectl("get", "configmap/deleted", "configmap/deselected", "configmap/last")
	}

	// A later placement takes back what it selects, and has no say over the rest.
	p.kubectl("create", "namespace", p.namespace)
	p.deliver(everythingEverywhere(), configMapYAML("deleted", "a: two"))
	p.eu.has("configmap/deleted", ".data.a", "two")
	p.kubectl("delete", "placement/all")
	p.eu.awaitGone("configmap/deleted")
	p.awaitField("ledger/eu-1", ".spec.claims", "")
	p.eu.kubectl("get", "configmap/deselected", "configmap/last")
}

func TestACopyStaysUntilNoPlacementWantsIt(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(everythingEverywhere(), placementYAML("one", "clusters: {}, resources: [{kind: ConfigMap, name: shared}]"),
		configMapYAML("shared", ""), configMapYAML("own", ""))
	version := p.eu.get("configmap/shared", ".metadata.resourceVersion")
	p.kubectl("delete", "placement/all")
	p.eu.awaitGone("configmap/own")
	p.delivered()
	p.eu.has("configmap/shared", ".metadata.resourceVersion", version)
	p.kubectl("delete", "placement/one")
	p.eu.awaitGone("configmap/shared")
}

func TestAMistakeIsNamedWithTheNearestMatchAndPrunesNothing(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(everythingEverywhere(), configMapYAML("settings", ""))
	p.apply(placementYAML("all", "clusters: {}, resources: [{kind: ConfigMpa}]"))
	contains(t, p.awaitStatus("all", "False UnknownKind"), `did you mean \"ConfigMap\"?`)
	p.apply(placementYAML("all", "clusters: {names: [eu1]}"))
	contains(t, p.awaitStatus("all", "False UnknownCluster"), `did you mean \"eu-1\"?`, "until the placement's mistake is corrected")
	p.tryAtoll("status", "--wait", "--timeout", "1ms").fails(t, `no cluster is named "eu1"`)
	p.eu.kubectl("get", "configmap/settings")

	p.apply(placementYAML("all", "clusters: {labelSelector: {matchLabels: {region: EU}}}"))
	contains(t, p.awaitStatus("all", "False NoClusters"), `did you mean \"region=eu\"?`)
	p.apply(placementYAML("all", "clusters: {}, resources: [{kind: ConfigMap, name: setings}]"))
	contains(t, p.awaitStatus("all", "False NothingSelected"), `did you mean \"settings\"?`)
	p.eu.awaitGone("configmap/settings")
}

func TestABadPlacementIsRefusedAndOnlyTheHubWritesLedgers(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	for spec, cause := range map[string]string{
		"":                                    "spec.clusters",
		"clusters: {names: []}":               "must not be empty",
		"clusters: {}, resources: []":         "must not be empty",
		"clusters: {}, deletionPolicy: Maybe": "Orphan",
		"clusters: {labelSelector: {matchExpressions: [{key: a, operator: Near}]}}": "not a valid selector operator",
	} {
		p.tryApply(placementYAML("bad", spec)).fails(t, cause)
	}
	p.deliver(everythingEverywhere(), configMapYAML("x", ""))
	p.tryKubectl("delete", "ledger/eu-1").fails(t, "only the hub writes ledgers")
	p.tryKubectl("patch", "ledger/eu-1", "--type=merge", "-p", `{"spec":{"claims":null}}`).fails(t, "only the hub writes ledgers")
}

func TestACustomResourceWaitsForItsKindAndOutlivesItsDefinition(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	group := p.namespace + ".example.com"
	definition := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: parts.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: Part, plural: parts}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group)
	p.apply(definition)
	p.kubectl("wait", "crd/parts."+group, "--for=condition=Established", "--timeout", patience.String())
	p.apply(documents(everythingEverywhere(), configMapYAML("x", ""),
		fmt.Sprintf(`{apiVersion: %s/v1, kind: Part, metadata: {name: bolt}, spec: {size: 8, uses: [shelf]}}`, group)))
	contains(t, p.awaitStatus("all", "False Refused"), "does not serve parts")

	p.eu.apply(definition)
	p.delivered()
	bolt := "parts." + group + "/bolt"
	p.eu.patch(bolt, `{"spec":{"size":10}}`, "--type=merge")
	p.eu.awaitField(bolt, ".spec.size", "8")

	p.kubectl("delete", "crd/parts."+group)
	contains(t, p.delivered(), "bolt is left there")
	p.apply(definition)
	p.kubectl("wait", "crd/parts."+group, "--for=condition=Established", "--timeout", patience.String())
	contains(t, p.delivered(), "bolt is left there")
	p.eu.kubectl("get", bolt)
}

func TestWhatWasToBeOrphanedIsNotDeletedAfterAnUnjoinAndAJoin(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(configMapYAML("kept", ""), configMapYAML("other", ""),
		placementYAML("keep", "clusters: {}, deletionPolicy: Orphan, resources: [{kind: ConfigMap, name: kept}]"), everythingEverywhere())
	p.atoll("cluster", "unjoin", "eu-1")
	p.kubectl("delete", "placement/keep", "configmap/kept")
	p.join(euMember(t))
	p.delivered()
	p.eu.awaitOrphaned("configmap/kept")
}

func TestAKindThatTheHubMayNotReadIsNeverTakenForEmpty(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	p := inWorkspace(t, hub, "root", "").withNamespace(uniqueName("app"))
	role := func(resources string) {
		p.eu.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: ` + p.namespace + `},
  rules: [{apiGroups: [""], verbs: ["*"], resources: [namespaces, configmaps` + resources + `]}]}`)
	}
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: key}}"
	role("")
	p.join(euMember(t), "--cluster-role", p.namespace)
	p.apply(documents(everythingEverywhere(), configMapYAML("a", ""), secret))
	contains(t, p.awaitStatus("all", "False Refused"), "may not watch secrets")
	// None was ever sent, so none can remain.
	p.kubectl("delete", "secret/key")
	p.delivered()

	role(", secrets")
	p.deliver(secret)
	must(t, hub.Stop())
	role("")
	must(t, hub.Start(t.Context()))
	p.kubectl("delete", "secret/key")
	eventually(t, func() error {
		if status := p.tryAtoll("status"); !strings.Contains(status.stdout, "cannot tell whether unwanted copies of kind Secret remain") {
			return errors.New(status.String())
		}
		return nil
	})
	role(", secrets")
	p.eu.awaitGone("secret/key")
}

func TestNamedClustersCanBeUnjoinedInTurnWithTheirWorkloads(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	p.deliver(placementYAML("both", "clusters: {names: [eu-1, us-1]}"), configMapYAML("a", ""))
	p.atoll("cluster", "unjoin", "eu-1", "--delete-workloads")
	p.atoll("cluster", "unjoin", "us-1", "--delete-workloads")
	p.us.lacks("configmap/a")
}
