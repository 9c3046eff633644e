package e2e

import (
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/internal/simulator"
)

func TestHelmWaitsForTheLastStageAndItsHooksForNone(t *testing.T) {
	t.Parallel()
	p := newWorkspace(t)
	canary, rest := p.joinStandIn("eu-1"), p.joinStandIn("us-1")
	const image = ".spec.template.spec.containers[0].image"
	// helm runs a command whose change stops at the gate, calls atTheGate, and then approves the change.
	helm := func(atTheGate func(), args ...string) result {
		t.Helper()
		ended := inBackground(func() result { return p.tryHelm(append(args, "--wait", "--timeout", patience.String())...) })
		p.awaitPhase("AwaitingApproval main")
		atTheGate()
		if len(ended) > 0 {
			t.Fatalf("Helm did not wait for the last stage: %s", <-ended)
		}
		p.atoll("rollout", "approve", "app")
		defer p.awaitPhase("Complete")
		return <-ended
	}
	p.apply(documents(passwordYAML("for-the-hook"),
		clusterPlacementYAML("app", "clusters: {}, helmRelease: {namespace: default, name: app}, rollout: {settle: 0s, "+gatedStages+"}")))
	helm(func() { rest.lacks("deployment/web") }, "install", "app", "testdata/staged").succeeds(t)

	helm(func() {
		canary.has("deployment/web", image, "app:2")
		rest.has("deployment/web", image, "app:1")
		rest.has("job/prepare", ".status.succeeded", "1")
		rest.awaitField("secret/login", ".metadata.name", "login")
	}, "upgrade", "app", "testdata/staged", "--set", "image=app:2,verifier="+simulator.FailureMark).fails(t, "post-upgrade")

	// The hook that has failed is still on the canary, and does not hold the way back up.
	helm(func() { canary.has("job/verify", ".status.failed", "1") }, "rollback", "app", "1").succeeds(t)
	rest.has("deployment/web", image, "app:1")
	equal(t, "the revisions", p.atoll("rollout", "history", "app", "-o", "jsonpath={.revisions[*].number}"), "2 3")
}

func TestASingleJobRunsInTheFirstStageAndGoingBackRunsNoJobTwice(t *testing.T) {
	t.Parallel()
	p := placed{shell: newWorkspace(t)}
	canary, rest := p.joinStandIn("eu-1"), p.joinStandIn("us-1")
	canaryJobs, restJobs := canary.recordJobs(), rest.recordJobs()
	p.apply(stagedYAML("stages: ["+canaryStage+"]", ""))
	// Left to a hash of their names, some of these would go to the other cluster.
	singles := []string{"a", "b", "c", "d"}
	p.inOneRevision(func() {
		p.apply(documents(jobYAML("replaced", ""), jobYAML("dropped", "")))
		for _, name := range singles {
			p.apply(strings.Replace(jobYAML(name, ""), "name: "+name, `annotations: {fleet.atoll.dev/run-once: "true"}, name: `+name, 1))
		}
	})
	p.awaitPhase("Complete")
	canary.has("jobs", ".items[*].metadata.name", "a b c d dropped replaced")

	p.inOneRevision(func() {
		p.kubectl("delete", "jobs", "--all")
		p.apply(jobYAML("replaced", ""))
	})
	p.awaitPhase("Complete")
	p.atoll("rollout", "undo", "app")
	p.awaitPhase("RolledBack")
	canary.lacks("jobs")
	rest.lacks("jobs")
	equal(t, "the runs on the canary", len(strings.Fields(canaryJobs())), len(singles)+3)
	equal(t, "the runs on the other", len(strings.Fields(restJobs())), 3)
}

func TestAFinishedJobThatIsGoneDoesNotKeepAFleetFromItsFirstRevision(t *testing.T) {
	t.Parallel()
	p := placed{shell: newWorkspace(t)}
	member := p.joinStandIn("eu-1")
	p.apply(documents(jobYAML("done", ""), placementYAML("app", "clusters: {}")))
	p.atoll("status", "--wait=ready")
	member.kubectl("delete", "job", "done")
	p.apply(stagedYAML("stages: [{name: all, approval: true}]", ""))
	p.awaitPhase("Complete")
	member.lacks("job/done")
}
