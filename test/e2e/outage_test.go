package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

func manyConfigMaps(count int) []string {
	var manifests []string
	for i := range count {
		manifests = append(manifests, configMapYAML(fmt.Sprint("x", i), ""))
	}
	return manifests
}

func TestAMemberThatHangsDelaysNoOther(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	eu := workspace.joinThrough(euMember(t))
	workspace.join(usMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	p.deliver(everythingEverywhere(), configMapYAML("first", ""))

	eu.stall()
	p.apply(documents(manyConfigMaps(40)...))
	p.awaitField("placement/all", ".status.clusters[*]['name','delivered']", "eu-1 us-1 1 41")
	eu.recover()
	contains(t, p.delivered(), "41/41")
}

func TestAMemberThatWasDownCatchesUpUnderTheLastPolicyAcrossARestart(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	workspace := inWorkspace(t, hub, "root", "")
	eu := workspace.joinThrough(euMember(t))
	workspace.join(usMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	only := func(kind, name string) string {
		return fmt.Sprintf("clusters: {}, resources: [{kind: %s, name: %s}]", kind, name)
	}
	p.deliver(
		placementYAML("edited", only("ConfigMap", "edited")), configMapYAML("edited", "a: one"),
		placementYAML("orphaned", only("ConfigMap", "orphaned")), configMapYAML("orphaned", ""),
		placementYAML("deleted", only("Secret", "deleted")), `{apiVersion: v1, kind: Secret, metadata: {name: deleted}}`)

	eu.fail()
	contains(t, p.awaitStatus("edited", "Unknown Unreachable"), "cluster eu-1: unreachable")
	p.apply(configMapYAML("edited", "a: two"))
	p.awaitStatus("edited", "False Unreachable")
	p.patch("placement/orphaned", `{"spec":{"deletionPolicy":"Orphan"}}`, "--type=merge")
	p.kubectl("delete", "placement/orphaned", "placement/deleted", "secret/deleted")
	p.us.awaitField("configmap/edited", ".data.a", "two")
	p.us.awaitGone("secret/deleted")

	hub.Kill()
	must(t, hub.Start(t.Context()))
	eu.recover()
	p.delivered()
	p.eu.has("configmap/edited", ".data.a", "two")
	p.eu.awaitGone("secret/deleted")
	p.eu.awaitOrphaned("configmap/orphaned")
	p.awaitField("ledger/eu-1", ".spec.claims[*].resources[*].name", "edited")
}

// staysAtRest checks that an edit of one ConfigMap is all that the hub has written to a member since the
// gateway was last asked. The edit takes the same way as any other write, so it ends the wait for one.
func (p placed) staysAtRest(g *gateway) {
	p.t.Helper()
	p.delivered()
	p.deliver(configMapYAML("marker", "at: "+uniqueName("time")))
	equal(p.t, "the writes", strings.Join(g.takeWrites(), ", "), "PATCH /api/v1/namespaces/"+p.namespace+"/configmaps/marker")
}

func TestACopyTakesOneRequestAndARestartNone(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	workspace := inWorkspace(t, hub, "root", "")
	eu := workspace.joinThrough(euMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	manifests := append(manyConfigMaps(20), workloadYAML("Deployment", "web", ""), serviceYAML("web", "ports: [{port: 80}]"))
	p.deliver(append(manifests, everythingEverywhere())...)
	writes := eu.takeWrites()
	equal(t, "the first write", writes[0], "PATCH /api/v1/namespaces/"+p.namespace)
	equal(t, "the copies written", len(slices.Compact(slices.Sorted(slices.Values(writes)))), len(manifests)+1)
	p.eu.awaitField("deployment/web", ".status.replicas", "1")
	p.staysAtRest(eu)

	// Not even an object in conflict is tried again.
	blocked := workspace.withNamespace(uniqueName("blocked"))
	blocked.eu.kubectl("create", "namespace", blocked.namespace)
	blocked.eu.apply(configMapYAML("x", ""))
	blocked.apply(documents(everythingEverywhere(), configMapYAML("x", "")))
	blocked.awaitStatus("all", "False Conflict")
	eu.takeWrites()

	must(t, hub.Stop())
	must(t, hub.Start(t.Context()))
	eventually(t, func() error {
		if status := blocked.atoll("status"); !strings.Contains(status, "was not made by Atoll") {
			return fmt.Errorf("the conflict is not in:\n%s", status)
		}
		return nil
	})
	p.staysAtRest(eu)
	if log := hub.Log(); strings.Contains(log, "level=") {
		t.Errorf("the hub logged:\n%s", log)
	}
}
