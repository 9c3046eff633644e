package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/atoll-dev/atoll/internal/simulator"
	"github.com/atoll-dev/atoll/test/rig"
)

const (
	canaryStage = "{name: canary, clusters: {names: [eu-1]}}"
	gatedStages = "stages: [" + canaryStage + ", {name: main, approval: true}]"
)

// stagedYAML returns the Placement "app" of everything, with a rollout. spec goes on with a comma.
func stagedYAML(rollout, spec string) string {
	return placementYAML("app", fmt.Sprintf("clusters: {}, rollout: {settle: 0s, %s}%s", rollout, spec))
}

func passwordYAML(password string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: %s}}`, password)
}

// rollout returns fields of the live status of the rollout of "app".
func (s *shell) rollout(template string) string {
	s.t.Helper()
	return s.atoll("rollout", "status", "app", "-o", "jsonpath="+template)
}

// awaitPhase waits until the rollout of "app" has a phase, which may be followed by its stage.
func (s *shell) awaitPhase(want string) string {
	s.t.Helper()
	eventually(s.t, func() error {
		if got := s.rollout("{.phase} {.stage}"); got != want {
			return fmt.Errorf("want %s, not %s:\n%s", want, got, s.atoll("rollout", "status", "app"))
		}
		return nil
	})
	return s.atoll("rollout", "status", "app")
}

// adopt delivers manifests without a rollout, and then gives their Placement one.
func (p placed) adopt(rollout string, manifests ...string) {
	p.t.Helper()
	p.deliver(append(manifests, placementYAML("app", "clusters: {}"))...)
	p.apply(stagedYAML(rollout, ""))
	p.awaitPhase("Complete")
}

// inOneRevision makes edits that no revision is cut between, however slow the machine is.
func (p placed) inOneRevision(edit func()) {
	p.t.Helper()
	p.patch("placement/app", `{"spec":{"rollout":{"settle":"1h"}}}`, "--type=merge")
	edit()
	equal(p.t, "the phase", p.rollout("{.phase}"), "Settling")
	p.patch("placement/app", `{"spec":{"rollout":{"settle":"0s"}}}`, "--type=merge")
}

func (s *shell) grantOnPlacements(user string, verbs string) {
	s.t.Helper()
	role := uniqueName("role")
	s.apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s},
  rules: [{apiGroups: [fleet.atoll.dev], resources: [placements], verbs: [%s]}]}`, role, verbs))
	s.kubectl("create", "rolebinding", role, "--role", role, "--user", user)
	s.kubectl("create", "clusterrolebinding", role, "--clusterrole", "system:kcp:workspace:access", "--user", user)
}

func TestAClusterThatWaitsKeepsItsRevisionWholeUntilItIsApproved(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	// The roles lie in the namespace, and so are part of every revision.
	p.grantOnPlacements(developer, "get, update, patch")
	p.grantOnPlacements(outsider, "approve")
	p.adopt(gatedStages, configMapYAML("edited", "a: one"), configMapYAML("dropped", ""), passwordYAML("first-secret"))
	p.inOneRevision(func() {
		p.apply(documents(configMapYAML("edited", "a: two"), configMapYAML("added", ""), passwordYAML("second-secret")))
		p.kubectl("delete", "configmap", "dropped")
		p.patch("placement/app", `{"spec":{"overrides":[{"target":{"kind":"ConfigMap","name":"edited"},"patch":{"data":{"at":"${cluster.name}"}}}]}}`, "--type=merge")
	})
	contains(t, words(p.awaitPhase("AwaitingApproval main")), "canary 1/1 1/1 done eu-1", "main 0/1 0/1 awaiting approval us-1")
	p.eu.has("configmap/edited", ".data", `{"a":"two","at":"eu-1"}`)
	p.eu.lacks("configmap/dropped")
	p.awaitStatus("app", "False AwaitingApproval")
	p.tryAtoll("status", "--wait", "--timeout", "1ms").fails(t, "awaits approval for stage main")

	p.us.patch("configmap/edited", `{"data":{"a":"drifted"}}`)
	p.us.kubectl("delete", "configmap/dropped", "secret/login")
	p.us.awaitField("configmap/edited", ".data", `{"a":"one"}`)
	p.us.awaitField("configmap/dropped", ".metadata.name", "dropped")
	p.us.awaitField("secret/login", ".data.password", base64.StdEncoding.EncodeToString([]byte("first-secret")))
	p.us.lacks("configmap/added")
	contains(t, words(p.atoll("why", "configmap/dropped")), "us-1 Unwanted is kept there")
	contains(t, words(p.atoll("why", "configmap/added")), "1 of 2 clusters", "us-1 Pending is not in that cluster's revision")

	p.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}}`)
	p.us.awaitField("configmap/hook", ".metadata.name", "hook")
	equal(t, "the phase after a hook", p.rollout("{.phase}"), "AwaitingApproval")

	editor, approver := p.as(developer).in(p.namespace), p.as(outsider).in(p.namespace)
	editor.tryAtoll("rollout", "approve", "app").fails(t, "cannot approve")
	approver.tryAtoll("rollout", "undo", "app").fails(t, "cannot update")
	approver.tryAtoll("rollout", "history", "app").fails(t, "cannot get")
	approver.tryAtoll("rollout", "approve", "app", "--revision", "1").fails(t, "is not being rolled out")
	approver.tryAtoll("rollout", "approve", "app", "--stage", "mian").fails(t, `no stage "mian"`)
	p.tryKubectl("patch", "placementrollout", p.get("placement/app", ".metadata.uid"), "--type=merge", "-p", `{"spec":{"halted":true}}`).fails(t, "only the hub")

	editor.atoll("rollout", "pause", "app", "--reason", "a busy evening")
	contains(t, approver.atoll("rollout", "approve", "app", "--revision", "2"), "approved revision 2")
	contains(t, p.awaitStatus("app", "False RolloutPaused"), "paused by developer (a busy evening)")
	p.us.has("configmap/edited", ".data.a", "one")
	editor.atoll("rollout", "resume", "app")
	contains(t, p.atoll("rollout", "status", "app", "--watch"), "has passed every stage", "approved by outsider")
	p.delivered()
	p.us.has("configmap/edited", ".data", `{"a":"two","at":"us-1"}`)
	p.us.lacks("configmap/dropped")
	p.awaitField("placement/app", ".status.rollout.approvals[*].by", outsider)

	history := p.atoll("rollout", "history", "app", "-o", "wide")
	contains(t, history, "approved for stage main by outsider", `data.a: "one" -> "two"`, "changed secret "+p.namespace+"/login",
		"added configmap "+p.namespace+"/added", "removed configmap "+p.namespace+"/dropped", "added overrides")
	if blind := editor.atoll("rollout", "history", "app", "-o", "json"); strings.Contains(blind, "two") {
		t.Errorf("a user who may not read ConfigMaps sees their values:\n%s", blind)
	}
	told := history + p.kubectl("get", "placements,placementrollouts,placementrevisions", "-o", "yaml")
	for _, secret := range []string{"first-secret", "second-secret"} {
		if strings.Contains(told, secret) || strings.Contains(told, base64.StdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("%s shows in:\n%s", secret, told)
		}
	}
	p.tryKubectl("get", "--raw", "/apis/fleet.atoll.dev/v1alpha1/namespaces/"+p.namespace+"/secretsnapshots").fails(t, "NotFound")

	editor.atoll("rollout", "undo", "app")
	p.tryAtoll("rollout", "status", "app", "--watch").fails(t, "the workspace's objects are ahead of the fleet: developer undid revision 2")
	for _, member := range []*shell{p.eu, p.us} {
		member.has("configmap/edited", ".data", `{"a":"one"}`)
		member.has("configmap/dropped", ".metadata.name", "dropped")
		member.lacks("configmap/added")
	}

	p.patch("placement/app", `{"spec":{"rollout":null}}`, "--type=merge")
	p.delivered()
	p.us.has("configmap/edited", ".data.a", "two")
	p.awaitGone("placementrollouts,placementrevisions")
	p.awaitField("placement/app", ".status.rollout", "")
}

func TestABadImageStopsAtTheCanaryAndIsRolledBack(t *testing.T) {
	t.Parallel()
	p := newWorkspace(t)
	member := ownMember(t, "eu-1", rig.MemberOptions{Controllers: true})
	p.join(member)
	canary, rest := onMember(t, member), p.joinStandIn("us-1")
	canary.simulateNodes(simulator.Options{Nodes: 1})
	const image = ".spec.template.spec.containers[0].image"
	setStrategy := func(fields string) { p.patch("placement/app", `{"spec":{"rollout":{`+fields+`}}}`, "--type=merge") }
	p.apply(documents(workloadYAML("Deployment", "web", ""), stagedYAML("stages: ["+canaryStage+"]", "")))
	p.atoll("status", "--wait=ready")
	p.awaitPhase("Complete")

	setStrategy(`"progressDeadline":"1s"`)
	p.kubectl("set", "image", "deployment/web", "app=app:"+simulator.FailureMark)
	p.tryAtoll("rollout", "status", "app", "--watch").fails(t, "ahead of the fleet", "made no progress in stage canary", "cluster eu-1: deployment default/web")
	placed{shell: p}.awaitStatus("app", "False RolloutHalted")
	canary.awaitField("deployment/web", image, "app:"+simulator.FailureMark)

	// Scaling does not wait, and brings nothing else with it.
	p.kubectl("scale", "deployment/web", "--replicas", "3")
	rest.awaitField("deployment/web", ".status.readyReplicas", "3")
	rest.has("deployment/web", image, "app:1")
	equal(t, "the phase after scaling", p.rollout("{.phase}"), "Halted")
	p.tryKubectl("rollout", "status", "deployment/web", "--timeout", "1s").fails(t, "timed out")

	setStrategy(`"onFailure":"Rollback"`)
	p.atoll("rollout", "resume", "app")
	contains(t, p.awaitPhase("RolledBack"), "ahead of the fleet", "rolled back to revision 1")
	placed{shell: p}.awaitStatus("app", "False RolledBack")
	canary.has("deployment/web", image, "app:1")
	canary.has("deployment/web", ".spec.replicas", "3")

	setStrategy(`"progressDeadline":"10m"`)
	p.kubectl("set", "image", "deployment/web", "app=app:2")
	p.rolledOut("deployment/web")
	rest.has("deployment/web", image, "app:2")
}

// joinStandIn joins a new workspace with simulated nodes as a member, and returns a shell in it.
func (s *shell) joinStandIn(name string, flags ...string) *shell {
	s.t.Helper()
	member := s.joinChild(name, flags...)
	member.simulateNodes(simulator.Options{Nodes: 1})
	return member
}

func TestSharesAndNewClustersDoNotWaitForARollout(t *testing.T) {
	t.Parallel()
	p := newWorkspace(t)
	first, second := p.joinStandIn("first", "--label", "ring=canary"), p.joinStandIn("second")
	runs := func(member *shell, want string) {
		t.Helper()
		member.await(want, "get", "deployment", "web", "-o", "jsonpath={.spec.replicas} {.spec.template.spec.containers[0].image}")
	}
	const stages = "stages: [{name: canary, clusters: {labelSelector: {matchLabels: {ring: canary}}}}, {name: main, approval: true}]"
	p.apply(documents(workloadYAML("Deployment", "web", "replicas: 4,"), stagedYAML(stages, ", replicas: {mode: Divide}")))
	p.awaitPhase("AwaitingApproval main")
	second.lacks("deployment/web")
	p.tryKubectl("rollout", "status", "deployment/web", "--timeout", "1s").fails(t, "timed out")
	p.atoll("rollout", "approve", "app")
	p.awaitPhase("Complete")

	p.kubectl("set", "image", "deployment/web", "app=app:2")
	p.awaitPhase("AwaitingApproval main")
	contains(t, p.atoll("why", "deployment/web"), "has the content of an earlier revision")
	third, fourth := p.joinStandIn("third", "--label", "ring=canary"), p.joinStandIn("fourth")
	p.kubectl("scale", "deployment/web", "--replicas", "12")
	runs(first, "3 app:2")
	runs(second, "3 app:1")
	runs(third, "3 app:2")
	runs(fourth, "3 app:1")
	p.atoll("cluster", "drain", "third")
	third.awaitGone("deployment/web")
	runs(second, "4 app:1")

	// A newer edit supersedes the one in flight. Those that wait keep the share of what the workspace has lost.
	p.apply(configMapYAML("left", ""))
	p.kubectl("delete", "deployment", "web")
	first.awaitGone("deployment/web")
	p.awaitPhase("AwaitingApproval main")
	second.kubectl("delete", "deployment", "web")
	runs(second, "4 app:1")
	p.atoll("rollout", "approve", "app")
	second.awaitGone("deployment/web")
}

func TestWhatAWorkloadBringsFollowsItsRevisionOnEachCluster(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	eu, us := workspace.joinChild("eu-1").in("shop"), workspace.joinChild("us-1").in("shop")
	workspace.kubectl("create", "namespace", "shop")
	p := workspace.in("shop")
	naming := func(configMap string) string {
		return strings.Replace(workloadYAML("Deployment", "web", "replicas: 0,"), "env:", "envFrom: [{configMapRef: {name: "+configMap+"}}], env:", 1)
	}
	holds := func(member *shell, want string) {
		t.Helper()
		member.await(want, "get", "configmaps,secrets", "--field-selector", "metadata.name!=kube-root-ca.crt", "-o", "jsonpath={.items[*].metadata.name}")
	}
	for _, member := range []*shell{eu, us} {
		member.simulateNodes(simulator.Options{Nodes: 1})
	}
	p.apply(documents(configMapYAML("old", ""), configMapYAML("new", ""), passwordYAML("for-europe"), naming("old"),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: post-install}}}`,
		stagedYAML(gatedStages, `, resources: [{kind: Deployment}, {kind: ConfigMap, name: hook}],
  overrides: [{clusters: {names: [eu-1]}, target: {kind: Deployment}, patch: {spec: {template: {spec: {imagePullSecrets: [{name: login}]}}}}}]`)))
	p.awaitPhase("AwaitingApproval main")
	holds(us, "hook")
	p.atoll("rollout", "approve", "app")
	p.awaitPhase("Complete")

	p.apply(naming("new"))
	p.awaitPhase("AwaitingApproval main")
	holds(eu, "hook new login")
	us.kubectl("delete", "configmap", "old")
	holds(us, "hook old")
	p.atoll("rollout", "approve", "app")
	holds(us, "hook new")
}

func TestAnUnreachableClusterCountsAgainstTheBound(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	workspace.join(euMember(t))
	us := workspace.joinThrough(usMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	const stages = "stages: [{name: all, maxUnavailable: 50%}]"
	p.adopt(stages, configMapYAML("x", "a: one"))
	us.fail()
	p.awaitStatus("app", "Unknown Unreachable")
	p.apply(documents(stagedYAML(stages+", progressDeadline: 100ms", ""), configMapYAML("x", "a: two")))
	contains(t, p.awaitPhase("Halted all"), "cluster us-1: unreachable")
	p.eu.has("configmap/x", ".data.a", "one")

	// An edit that is taken back makes no new revision, and each is told by what it changed.
	p.apply(documents(stagedYAML(stages, ""), configMapYAML("x", "a: one")))
	us.recover()
	p.awaitPhase("Complete")
	contains(t, words(p.atoll("rollout", "history", "app")), `data.a: "one" -> "two" revision 3`, `data.a: "two" -> "one"`)
}

func TestAKilledHubSkipsNoStageAndCutsNoSoakShort(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	workspace := inWorkspace(t, hub, "root", "")
	workspace.join(euMember(t))
	workspace.join(usMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	soaking := func(soak string) string {
		return "stages: [{name: canary, clusters: {names: [eu-1]}, soak: " + soak + "}]"
	}
	p.adopt(soaking("1h"), configMapYAML("x", "a: one"), configMapYAML("dropped", ""))
	kept := p.us.get("configmap/dropped", ".metadata.uid")
	p.inOneRevision(func() {
		p.apply(configMapYAML("x", "a: two"))
		p.kubectl("delete", "configmap", "dropped")
	})
	p.awaitPhase("Soaking canary")

	hub.Kill()
	p.us.patch("configmap/x", `{"data":{"a":"drifted"}}`)
	killed := time.Now()
	must(t, hub.Start(t.Context()))
	p.us.awaitField("configmap/x", ".data.a", "one")
	p.us.has("configmap/dropped", ".metadata.uid", kept)
	var since time.Time
	eventually(t, func() (err error) {
		if since, err = time.Parse(time.RFC3339, p.get("placementrollouts", ".items[0].spec.turn.soaking")); err == nil && since.Before(killed) {
			return fmt.Errorf("the soak counts from %s, before the hub was killed", since)
		}
		return err
	})

	p.apply(stagedYAML(soaking("3s"), ""))
	p.us.awaitField("configmap/x", ".data.a", "two")
	if soaked := time.Since(since); soaked < 3*time.Second {
		t.Errorf("the next stage began after a soak of %s", soaked)
	}
	p.awaitPhase("Complete")
	equal(t, "the revisions", p.atoll("rollout", "history", "app", "-o", "jsonpath={.revisions[*].number}"), "1 2")
}

func TestARevisionAvoidsATakenNameAndReusesEqualContent(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.adopt("revisionHistoryLimit: 0", configMapYAML("x", "a: one"))
	// edit returns the name of the revision that an edit makes, once the limit has dropped all others.
	edit := func(value string) string {
		p.apply(configMapYAML("x", "a: "+value))
		p.awaitPhase("Complete")
		p.eu.has("configmap/x", ".data.a", value)
		name := p.rollout("{.revision}")
		p.await(name, "get", "placementrevisions", "-l", "fleet.atoll.dev/rollout", "-o", "jsonpath={.items[*].metadata.name}")
		return name
	}
	plant := func(name, digest string) string {
		p.apply(fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: PlacementRevision, metadata: {name: %s}, spec: {digest: %q}}`, name, digest))
		return p.get("placementrevision/"+name, ".metadata.uid")
	}
	name := edit("two")
	digest := p.get("placementrevision/"+name, ".spec.digest")
	p.tryKubectl("delete", "placementrevision", name).fails(t, "only the hub")

	edit("one")
	planted := plant(name, digest)
	equal(t, "the revision of equal content", edit("two"), name)
	p.has("placementrevision/"+name, ".metadata.uid", planted)
	equal(t, "the collisions", p.rollout("{.collisionCount}"), "")

	edit("one")
	plant(name, "other")
	if edit("two") == name {
		t.Errorf("the revision took the name %s from other content", name)
	}
	p.awaitField("placement/app", ".status.rollout.collisionCount", "1")
	p.has("placementrevision/"+name, ".spec.digest", "other")
	p.tryKubectl("patch", "placementrevision", name, "--type=merge", "-p", `{"spec":{"digest":"new"}}`).fails(t, "cannot be changed")
}

func TestAClusterPlacementRollsOutMoreThanEtcdHoldsInOneValue(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	value := make([]byte, 1000<<10)
	for i := range 2 {
		rand.Read(value)
		p.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: large-%d}, data: {x: %q}}`, i, base64.StdEncoding.EncodeToString(value)), "--server-side")
	}
	p.apply(fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: ClusterPlacement, metadata: {name: app},
  spec: {clusters: {}, namespaces: {names: [%s]}, rollout: {settle: 0s}}}`, p.namespace), "--server-side")
	p.awaitPhase("Complete")
	p.kubectl("delete", "secret", "large-1")
	p.eu.awaitGone("secret/large-1")
	p.awaitPhase("Complete")
	contains(t, p.atoll("rollout", "undo", "clusterplacement/app"), "clusterplacement app: returning")
	p.eu.awaitField("secret/large-1", ".data.x", base64.StdEncoding.EncodeToString(value))

	p.kubectl("delete", "clusterplacement", "app")
	p.eu.awaitGone("secrets")
	p.awaitGone("placementrollouts,placementrevisions", "-A")
}

func TestARolloutsMistakesAreNamed(t *testing.T) {
	t.Parallel()
	p := newWorkspace(t)
	for rollout, cause := range map[string]string{
		"stages: [{name: a}, {name: a}]":                                          "Duplicate value",
		"stages: [{name: a, maxUnavailable: 0}]":                                  "a number from 1",
		"stages: [{name: a, maxUnavailable: 150%}]":                               "a percentage from 1% to 100%",
		"stages: [{name: a, soak: 2days}]":                                        "stages[0].soak",
		"stages: [{name: a, clusters: {names: []}}]":                              "must not be empty",
		"progressDeadline: 0s":                                                    "more than zero",
		"onFailure: Retry":                                                        `"Halt", "Rollback"`,
		"stages: [{name: a, clusters: {labelSelector: {matchLabels: {a b: c}}}}]": "stages[0].clusters.labelSelector",
	} {
		p.tryApply(stagedYAML(rollout, "")).fails(t, cause)
	}
	p.apply(placementYAML("app", "clusters: {}"))
	p.tryAtoll("rollout", "status", "app").fails(t, `no placement named "app" has spec.rollout`)

	// A stage that names no cluster would let a change skip its canary unnoticed.
	p.joinStandIn("eu-1")
	p.apply(documents(configMapYAML("x", ""), stagedYAML("stages: [{name: canary, clusters: {names: [eu1]}}]", "")))
	contains(t, p.atoll("status", "--wait"), "stage canary has no cluster")
	p.awaitPhase("Complete")
	equal(t, "its name", p.atoll("rollout", "status", "placement/app", "-o", "name"), "rolloutstatus.fleet.atoll.dev/app")
	p.tryAtoll("rollout", "undo", "app").fails(t, "no earlier revision")
	p.tryAtoll("rollout", "undo", "app", "--to-revision", "7").fails(t, `no revision "7"`)
	p.tryAtoll("rollout", "approve", "app").fails(t, "no stage awaits approval")

	p.kubectl("create", "quota", "none", "--hard", "count/placementrevisions.fleet.atoll.dev=0")
	p.awaitField("quota/none", `.status.hard.count/placementrevisions\.fleet\.atoll\.dev`, "0")
	p.apply(configMapYAML("x", "a: b"))
	eventually(t, func() error { return lacksAny(p.rollout("{.message}"), "cannot store its next step", "exceeded quota") })
	p.kubectl("delete", "quota", "none")
	p.awaitPhase("Complete")
}

func TestFailoverDoesNotWaitForARolloutAndLetsNoRevisionPastItsCanary(t *testing.T) {
	t.Parallel()
	f := newFlock(newWorkspace(t), "eu", "eu", "us")
	for _, member := range f.members {
		member.simulateNodes(simulator.Options{Nodes: 1})
	}
	const image = ".spec.template.spec.containers[0].image"
	f.apply(documents(workloadYAML("Deployment", "web", "replicas: 6,"),
		stagedYAML("stages: [{name: canary, clusters: {names: [a]}}]", ", replicas: {mode: Divide}, failover: {after: 1s}")))
	f.awaitPhase("Complete")
	f.kubectl("set", "image", "deployment/web", "app=app:"+simulator.FailureMark)
	f.members[0].awaitField("deployment/web", image, "app:"+simulator.FailureMark)
	f.cutOff("a")
	f.awaitReplicas("2 3 3")
	f.awaitTold("stage canary has lost its clusters")

	f.kubectl("set", "image", "deployment/web", "app=app:2")
	f.patch("placement/app", `{"spec":{"rollout":{"progressDeadline":"100ms"}}}`, "--type=merge")
	contains(t, f.awaitPhase("Halted canary"), "revision 3", "it has lost all its clusters")
	equal(t, "the images", f.across("deployment/web", image), "app:"+simulator.FailureMark+" app:1 app:1")
}
