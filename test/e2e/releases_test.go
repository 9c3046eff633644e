package e2e

import (
	"testing"

	"github.com/atoll-dev/atoll/internal/simulator"
)

func TestALateClusterRunsOnlyInstallHooksAndAnUpgradeRetriesOneThatFailed(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	join := func(name string) (*shell, func() string) {
		member := workspace.child(name)
		member.simulateNodes(simulator.Options{Nodes: 1})
		jobs := member.recordJobs()
		workspace.atoll("cluster", "join", name, "--member-kubeconfig", member.kubeconfig)
		return member, jobs
	}
	place := func(more string) {
		workspace.apply(clusterPlacementYAML("app", "clusters: {}, helmRelease: {namespace: default, name: app}"+more))
	}
	place("")
	workspace.tryHelm("install", "app", "testdata/hooked", "--wait", "--no-hooks").succeeds(t)
	first, firstJobs := join("first")
	workspace.atoll("status", "--wait=ready")
	first.kubectl("get", "shelf/top", "configmap/app")
	equal(t, "the Jobs of an install without hooks", firstJobs(), "")
	workspace.tryHelm("upgrade", "app", "testdata/hooked", "--wait").succeeds(t)

	place(`, overrides: [{target: {kind: Job, name: prepare}, patch: {spec: {template: {spec: {containers: [{name: hook, image: ` + simulator.FailureMark + `}]}}}}}]`)
	late, lateJobs := join("late")
	eventually(t, func() error {
		return lacksAny(workspace.atoll("status"), "late: job default/prepare has failed", `the next "helm upgrade" runs the hooks there again`)
	})
	late.kubectl("get", "configmap/settings")
	late.lacks("configmap/app")

	place("")
	workspace.tryHelm("upgrade", "app", "testdata/hooked", "--wait").succeeds(t)
	workspace.atoll("status", "--wait=ready")
	late.kubectl("get", "configmap/app")
	equal(t, "the Jobs of the cluster that failed", lateJobs(), "prepare prepare convert")

	_, lastJobs := join("last")
	workspace.atoll("status", "--wait=ready")
	equal(t, "the Jobs of a cluster that came after the upgrade", lastJobs(), "prepare")
	contains(t, workspace.atoll("why", "job/convert"), "is delivered to 2 clusters", "is not one that an install runs")
}

func TestAChartThatHoldsItsPlacementWaitsForEveryKind(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	member := workspace.joinChild("member")
	workspace.defineScalable("farm.example.com", "Swarm")
	member.defineScalable("farm.example.com", "Swarm")
	workspace.apply(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: HealthRule, metadata: {name: swarms},
  spec: {apiGroup: farm.example.com, kind: Swarm, healthy: self.status.size == self.spec.size}}`)
	for _, size := range []string{"1", "2"} {
		release := []string{"upgrade", "--install", "farm", "testdata/placed", "--wait", "--set", "size=" + size}
		if size != "1" {
			// The Placement's generation stays, so nothing orders Helm's first read after the hub's write.
			workspace.tryHelm(append(release, "--wait=hookOnly")...).succeeds(t)
			workspace.kubectl("wait", "placement/farm", "--for=condition=Ready=false")
		}
		workspace.tryHelm(append(release, "--timeout=3s")...).fails(t, "Placement", "farm")
		member.awaitField("swarm/bees", ".spec.size", size)
		member.patch("swarm/bees", `{"status": {"size": `+size+`}}`, "--type=merge")
		workspace.tryHelm(release...).succeeds(t)
	}
}
