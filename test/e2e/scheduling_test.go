package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/atoll-dev/atoll/internal/simulator"
	"github.com/atoll-dev/atoll/test/rig"
)

// flock is a workspace whose members are workspaces named a, b and so on.
type flock struct {
	*shell
	members []*shell
}

// newFlock joins a member for each region.
func newFlock(workspace *shell, regions ...string) flock {
	f := flock{shell: workspace}
	for i, region := range regions {
		f.members = append(f.members, workspace.joinChild(string(rune('a'+i)), "--label", "region="+region))
	}
	return f
}

// across returns a field of an object on each member, or a dash.
func (f flock) across(object, path string) string {
	f.t.Helper()
	var values []string
	for _, member := range f.members {
		value := member.kubectl("get", object, "--ignore-not-found", "-o", "jsonpath={"+path+"}")
		values = append(values, cmp.Or(value, "-"))
	}
	return strings.Join(values, " ")
}

// settlesAt waits until all is delivered, and checks the replicas of web on each member.
func (f flock) settlesAt(want string) {
	f.t.Helper()
	f.atoll("status", "--wait")
	equal(f.t, "the replicas", f.across("deployment/web", ".spec.replicas"), want)
}

func (f flock) awaitReplicas(want string) {
	f.t.Helper()
	eventually(f.t, func() error { return lacksAny("["+f.across("deployment/web", ".spec.replicas")+"]", "["+want+"]") })
}

// cutOff points a Cluster at an address where nothing listens, and returns a function that undoes it.
func (f flock) cutOff(name string) func() {
	f.t.Helper()
	point := func(endpoint string) {
		f.patch("cluster/"+name, fmt.Sprintf(`{"spec": {"connection": {"endpoint": %q}}}`, endpoint), "--type=merge")
	}
	endpoint := f.get("cluster/"+name, ".spec.connection.endpoint")
	nowhere, err := theRig.FreeAddress(f.t.Context())
	must(f.t, err)
	point("https://" + nowhere)
	f.kubectl("wait", "cluster/"+name, "--for=condition=Ready=false")
	return func() {
		point(endpoint)
		f.kubectl("wait", "cluster/"+name, "--for=condition=Ready")
	}
}

func (f flock) awaitTold(phrases ...string) {
	f.t.Helper()
	eventually(f.t, func() error { return lacksAny(f.atoll("status"), phrases...) })
}

func TestReplicasAreDividedByWeightAndFollowCordonDrainAndPause(t *testing.T) {
	t.Parallel()
	f := newFlock(newWorkspace(t), "eu", "eu", "us")
	f.defineScalable("example.com", "Herd")
	f.apply(documents(workloadYAML("Deployment", "web", "replicas: 8,"), `{apiVersion: example.com/v1, kind: Herd, metadata: {name: goats}, spec: {size: 4}}`,
		clusterPlacementYAML("kinds", "clusters: {tolerations: [{operator: Exists}]}, resources: [{kind: CustomResourceDefinition}]"),
		placementYAML("web", "clusters: {}, replicas: {mode: Divide, weights: [{clusters: {names: [a]}, weight: 2, max: 6}]}")))
	f.settlesAt("4 2 2")
	equal(t, "the herds", f.across("herd/goats", ".spec.size"), "2 1 1")
	contains(t, f.atoll("why", "deployment/web"), "4 of 8 replicas, at weight 2")

	f.atoll("cluster", "cordon", "b")
	f.kubectl("scale", "deployment/web", "--replicas=14")
	f.settlesAt("6 2 6")
	f.apply(placementYAML("later", "clusters: {names: [b]}, resources: [{kind: Herd}]"))
	f.tryAtoll("status", "later", "--wait", "--timeout=1ms").fails(t, "b: it is cordoned")
	f.kubectl("delete", "placement/later")

	f.atoll("cluster", "drain", "b")
	equal(t, "the replicas once drained", f.across("deployment/web", ".spec.replicas"), "6 - 8")
	contains(t, f.atoll("cluster", "list"), "Ready,Drained")
	contains(t, f.atoll("why", "deployment/web"), "it is drained")
	f.atoll("cluster", "uncordon", "b")
	f.settlesAt("6 4 4")

	f.atoll("cluster", "pause", "c")
	f.kubectl("scale", "deployment/web", "--replicas=4")
	f.awaitReplicas("2 1 4")
	f.awaitTold("paused")
	f.atoll("cluster", "resume", "c")
	f.settlesAt("2 1 1")
}

func TestACountIsSpreadAndOutlastsNewClustersAndARestart(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	f := newFlock(inWorkspace(t, hub, "root", ""), "eu", "eu", "us")
	f.patch("cluster/a", `{"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}`, "--type=merge")
	f.apply(documents(workloadYAML("Deployment", "web", ""), placementYAML("web", "clusters: {count: 2, spreadBy: region}"),
		`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {fleet.atoll.dev/run-once: "true"}},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}`,
		placementYAML("too", "clusters: {}, resources: [{kind: Job}]")))
	f.settlesAt("- 1 1")
	jobs := f.across("job/migrate", ".metadata.uid")
	equal(t, "the members without the Job", len(slices.DeleteFunc(strings.Fields(jobs), func(uid string) bool { return uid != "-" })), 2)
	contains(t, f.atoll("why", "deployment/web"), "its taint gpu:NoSchedule is not tolerated", "it was picked for region=us")

	f.patch("cluster/a", `{"spec": {"taints": null}}`, "--type=merge")
	f.kubectl("label", "cluster/a", "region=ap", "--overwrite")
	hub.Kill()
	must(t, hub.Start(t.Context()))
	f.settlesAt("- 1 1")
	equal(t, "the Job's copies", f.across("job/migrate", ".metadata.uid"), jobs)

	f.patch("placement/web", `{"spec": {"clusters": {"count": 4}}}`, "--type=merge")
	f.awaitTold("clusters.count is 4, and only 3 clusters can be chosen")
	f.kubectl("delete", "placement/web", "job/migrate")
	f.awaitGone("decisions")
}

func TestReplicasGoWhereThereIsRoomAndLeaveAClusterThatCannotScheduleThem(t *testing.T) {
	t.Parallel()
	f := newFlock(newWorkspace(t), "eu", "us")
	f.members[0].simulateNodes(simulator.Options{Nodes: 1, CPU: resource.MustParse("2")})
	f.members[1].simulateNodes(simulator.Options{Nodes: 1})
	f.apply(workloadYAML("Deployment", "web", "replicas: 6,"))
	f.kubectl("set", "resources", "deployment/web", "--requests=cpu=1")
	f.apply(placementYAML("web", "clusters: {}, replicas: {mode: Divide, unschedulableAfter: 1s}"))
	f.settlesAt("2 4")
	contains(t, f.atoll("status", "--wait=ready"), "6/6")

	f.members[0].kubectl("cordon", "simulated-1")
	f.members[0].kubectl("delete", "--wait=false", strings.Fields(f.members[0].kubectl("get", "pods", "-o", "name"))[0])
	f.awaitReplicas("1 5")
	contains(t, f.atoll("status", "--wait=ready"), "could not schedule more than 1 replica")
}

func TestFailoverStartsReplacementsFirstAndStandsStillWhenMostMembersVanish(t *testing.T) {
	t.Parallel()
	f := newFlock(newWorkspace(t), "eu", "eu", "us")
	f.members[0].simulateNodes(simulator.Options{Nodes: 1})
	f.members[1].simulateNodes(simulator.Options{Nodes: 1})
	failAfter := func(after string) {
		f.apply(placementYAML("web", "clusters: {}, replicas: {mode: Divide}, failover: {after: "+after+"}"))
	}
	f.apply(workloadYAML("Deployment", "web", "replicas: 6,"))
	failAfter("1h")
	f.settlesAt("2 2 2")

	restoreA, restoreB := f.cutOff("a"), f.cutOff("b")
	failAfter("0s")
	f.awaitTold("failover stands still")
	equal(t, "the replicas", f.across("deployment/web", ".spec.replicas"), "2 2 2")
	restoreB()
	f.awaitReplicas("2 3 3")

	// c has no nodes, so its replicas are not ready, and those of a must outlast its return.
	f.members[0].rolledOut("deployment/web")
	restoreA()
	f.settlesAt("2 3 3")
	f.awaitTold("a: keeps its copies until their replacements are ready")
	f.members[2].simulateNodes(simulator.Options{Nodes: 1})
	f.awaitReplicas("0 3 3")

	f.kubectl("annotate", "placement/web", "fleet.atoll.dev/rebalance=1")
	f.settlesAt("2 2 2")
}

func TestFailoverReplacesOneOfACountAndCleansItWhenItReturns(t *testing.T) {
	t.Parallel()
	f := newFlock(newWorkspace(t), "eu", "us")
	f.apply(documents(configMapYAML("settings", "a: b"), placementYAML("web", "clusters: {count: 1}, failover: {after: 1s}")))
	f.atoll("status", "--wait")
	chosen := slices.Index(strings.Fields(f.across("configmap/settings", ".data.a")), "b")
	restore := f.cutOff(string(rune('a' + chosen)))
	f.atoll("status", "--wait=ready")
	equal(t, "the copies", f.across("configmap/settings", ".data.a"), "b b")
	restore()
	f.members[chosen].awaitGone("configmap/settings")
	f.members[1-chosen].has("configmap/settings", ".data.a", "b")
}
