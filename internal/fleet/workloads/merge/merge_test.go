package merge_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/atoll-dev/atoll/internal/fleet/workloads/merge"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func parse(t rapid.TB, format string, args ...any) map[string]any {
	t.Helper()
	var content map[string]any
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

// merged gives an object the status that its members make, and returns that.
func merged(t rapid.TB, object map[string]any, members ...merge.Member) map[string]any {
	t.Helper()
	status, err := merge.Status(merge.Input{Object: &unstructured.Unstructured{Object: object}, Members: members, Now: noon})
	if err != nil {
		t.Fatal(err)
	}
	object["status"] = status
	return status
}

func current(t *testing.T, name, status string) merge.Member {
	return merge.Member{Name: name, Current: true, Healthy: true, Live: parse(t, "{metadata: {generation: 7}, status: %s}", status)}
}

func unreachable(name string) merge.Member { return merge.Member{Name: name, Why: "it is unreachable"} }

func expect(t *testing.T, got map[string]any, want string) {
	t.Helper()
	if diff := cmp.Diff(parse(t, "%s", want), got); diff != "" {
		t.Errorf("the status differs (-want +got):\n%s", diff)
	}
}

// drawMember returns a member that runs some replicas, and whether it has observed the content and finished.
func drawMember(t *rapid.T, kind string, replicas int) (merge.Member, bool) {
	m := merge.Member{Name: "m", Current: true}
	observed, total, updated, ready := 7, replicas, replicas, replicas
	switch rapid.IntRange(0, 9).Draw(t, "trouble") {
	case 0:
		return unreachable("m"), false
	case 1:
		m.Current = false
	case 2:
		observed = 6
	case 3:
		total = rapid.IntRange(0, replicas+3).Draw(t, "total")
		updated, ready = rapid.IntRange(0, total).Draw(t, "updated"), rapid.IntRange(0, total).Draw(t, "ready")
	}
	counters := "replicas: %d, updatedReplicas: %[3]d, currentReplicas: %[3]d, readyReplicas: %d, availableReplicas: %[4]d"
	if kind == "ReplicaSet" {
		counters = "replicas: %d, fullyLabeledReplicas: %d, readyReplicas: %d, availableReplicas: %[4]d"
	}
	if kind == "DaemonSet" {
		total, updated, ready = min(total, replicas), min(updated, replicas), min(ready, replicas)
		counters = "currentNumberScheduled: %d, updatedNumberScheduled: %d, numberReady: %d, numberAvailable: %[4]d, desiredNumberScheduled: %[5]d"
	}
	m.Live = parse(t, "{metadata: {generation: 7}, status: {observedGeneration: %d, "+counters+"}, spec: {replicas: %[5]d}}", observed, total, updated, ready, replicas)
	return m, m.Current && observed == 7 && total == replicas && updated == replicas && ready == replicas
}

func TestHelmsWaiterPassesAWorkloadExactlyWhenEveryMemberIsComplete(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{"Deployment", "StatefulSet", "ReplicaSet", "DaemonSet"}).Draw(t, "kind")
		divided := kind != "DaemonSet" && rapid.Bool().Draw(t, "divided")
		var members []merge.Member
		wanted, complete := 0, true
		for _, replicas := range rapid.SliceOfN(rapid.IntRange(0, 40), 1, 4).Draw(t, "replicas") {
			m, done := drawMember(t, kind, replicas)
			m.Divided, m.Share = divided, int32(replicas)
			members, wanted, complete = append(members, m), wanted+replicas, complete && done
		}
		if !divided || wanted == 0 {
			// Overrides may give members any other number. A share that nobody got keeps a division incomplete.
			wanted, complete = rapid.IntRange(1, 5).Draw(t, "wanted"), complete && !divided
		}
		object := parse(t, "{apiVersion: apps/v1, kind: %s, metadata: {generation: %d}, spec: {replicas: %d, progressDeadlineSeconds: 600}}",
			kind, rapid.IntRange(1, 2).Draw(t, "generation"), wanted)
		status := merged(t, object, members...)

		result, err := kstatus.Compute(&unstructured.Unstructured{Object: object})
		if err != nil || (result.Status == kstatus.CurrentStatus) != complete {
			t.Fatalf("complete = %t, but the waiter says %+v (%v) of %v", complete, result, err, status)
		}
		count := func(field string) int64 {
			value, _ := status[field].(int64)
			return value
		}
		if count("updatedReplicas") > count("replicas") || count("readyReplicas") > count("replicas") || count("availableReplicas") > count("readyReplicas") ||
			count("currentReplicas") > count("replicas") || count("unavailableReplicas") < 0 {
			t.Fatalf("the API would refuse %v", status)
		}
		if again := merged(t, object, members...); !cmp.Equal(again, status) {
			t.Fatalf("a second look changes the status:\n%s", cmp.Diff(status, again))
		}
	})
}

func TestADeploymentShowsItsLeastAdvancedMemberAndItsFailure(t *testing.T) {
	object := parse(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {generation: 3}, spec: {replicas: 2}}")
	done := current(t, "eu", "{observedGeneration: 7, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}")
	stuck := current(t, "us", `{observedGeneration: 7, replicas: 40, updatedReplicas: 40, readyReplicas: 39, availableReplicas: 39, conditions: [
  {type: Available, status: "True"}, {type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: timed out}]}`)
	done.Live["spec"], stuck.Live["spec"] = parse(t, "{replicas: 2}"), parse(t, "{replicas: 40}")
	const times = `lastUpdateTime: "2026-01-01T12:00:00Z", lastTransitionTime: "2026-01-01T12:00:00Z"`
	expect(t, merged(t, object, done, stuck), `{observedGeneration: 3, replicas: 2, updatedReplicas: 2, readyReplicas: 1, availableReplicas: 1, unavailableReplicas: 1,
  conditions: [{type: Available, status: "True", reason: MinimumReplicasAvailable, message: every cluster has minimum availability, `+times+`},
    {type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: "cluster us: timed out", `+times+`}]}`)
}

func TestAJobsStatusIsNeverTakenBack(t *testing.T) {
	object := parse(t, "{apiVersion: batch/v1, kind: Job, spec: {completions: 2}}")
	early := current(t, "eu", `{startTime: "2026-01-01T10:00:00Z", active: 1, succeeded: 1, failed: 2}`)
	late := current(t, "us", `{startTime: "2026-01-01T11:00:00Z", succeeded: 1}`)
	expect(t, merged(t, object, late, unreachable("eu")), `{}`)
	expect(t, merged(t, object, early, late), `{startTime: "2026-01-01T10:00:00Z", active: 1, succeeded: 1, failed: 2}`)
	expect(t, merged(t, object, unreachable("eu"), late), `{startTime: "2026-01-01T10:00:00Z", succeeded: 1, failed: 2}`)

	removed := merge.Member{Name: "eu", Outcome: "Complete"}
	late = current(t, "us", `{startTime: "2026-01-01T11:00:00Z", completionTime: "2026-01-01T11:30:00Z", succeeded: 2}`)
	late.Outcome = "Complete"
	const ended = `status: "True", reason: CompletionsReached, message: the Job has completed on every cluster, lastProbeTime: "2026-01-01T12:00:00Z", lastTransitionTime: "2026-01-01T12:00:00Z"`
	const complete = `{startTime: "2026-01-01T10:00:00Z", completionTime: "2026-01-01T11:30:00Z", succeeded: 2, failed: 2,
  conditions: [{type: SuccessCriteriaMet, ` + ended + `}, {type: Complete, ` + ended + `}]}`
	expect(t, merged(t, object, removed, late), complete)
	expect(t, merged(t, object, removed, late, merge.Member{Name: "new", Outcome: "Failed"}), complete)
}

func TestAddressesAppearOnceAllHaveOneAndAnOutageRemovesOnlyItsOwn(t *testing.T) {
	object := parse(t, "{apiVersion: v1, kind: Service}")
	eu, us := current(t, "eu", "{loadBalancer: {ingress: [{ip: 192.0.2.2}]}}"), current(t, "us", "{loadBalancer: {ingress: [{ip: 192.0.2.1}]}}")
	bare := current(t, "metal", "{}")
	expect(t, merged(t, object, eu, bare, us), "{loadBalancer: {}}")
	bare.Exempt = true
	expect(t, merged(t, object, eu, bare, us), "{loadBalancer: {ingress: [{ip: 192.0.2.1}, {ip: 192.0.2.2}]}}")
	expect(t, merged(t, object, eu, unreachable("us")), "{loadBalancer: {ingress: [{ip: 192.0.2.2}]}}")
}

func TestAPodHasItsLeastAdvancedMembersPhase(t *testing.T) {
	for want, other := range map[string]merge.Member{
		"Pending": unreachable("us"), "Running": current(t, "us", "{phase: Running}"), "Failed": current(t, "us", "{phase: Failed}"), "Succeeded": current(t, "us", "{phase: Succeeded}"),
	} {
		if got := merged(t, parse(t, "{apiVersion: v1, kind: Pod}"), current(t, "eu", "{phase: Succeeded}"), other)["phase"]; got != want {
			t.Errorf("phase = %v, want %s", got, want)
		}
	}
}

func TestACustomResourceClaimsOnlyWhatAllMembersSay(t *testing.T) {
	const ready = `{phase: Up, url: %s, conditions: [{type: Ready, status: "True", observedGeneration: 7}]}`
	eu := current(t, "eu", fmt.Sprintf(ready, "a"))
	unknown := func(why string) string {
		return `{type: Ready, status: Unknown, observedGeneration: 2, reason: NotObserved, message: "cluster us: ` + why + `"}`
	}
	for name, test := range map[string]struct {
		us   merge.Member
		want string
	}{
		"fields that differ are left out": {current(t, "us", fmt.Sprintf(ready, "b")), `{phase: Up, conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`},
		"an unreachable member":           {unreachable("us"), `{conditions: [` + unknown("it is unreachable") + `]}`},
		"a member without a status":       {current(t, "us", "{}"), `{conditions: [` + unknown("no controller has seen this version yet") + `]}`},
		"a condition about older content": {current(t, "us", `{conditions: [{type: Ready, status: "True", observedGeneration: 6}]}`),
			`{conditions: [` + unknown("no controller has seen this version yet") + `]}`},
		"trouble on one is trouble": {current(t, "us", `{conditions: [{type: Stalled, status: "True", message: no quota}]}`),
			`{conditions: [` + unknown("it does not report this condition") + `, {type: Stalled, status: "True", message: "cluster us: no quota"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, merged(t, parse(t, "{apiVersion: example.com/v1, kind: Kiln, metadata: {generation: 2}}"), eu, test.us), test.want)
		})
	}
}

func TestADividedCustomResourceAddsUpItsCounters(t *testing.T) {
	eu, us := current(t, "eu", "{size: 2, readyReplicas: 2}"), current(t, "us", "{size: 2, readyReplicas: 1}")
	eu.Divided, us.Divided = true, true
	object := &unstructured.Unstructured{Object: parse(t, "{apiVersion: example.com/v1, kind: Kiln}")}
	status, err := merge.Status(merge.Input{Object: object, Members: []merge.Member{eu, us}, ReplicasPath: []string{"size"}})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, status, "{size: 4, readyReplicas: 3}")
}

func TestAGenerationThatAKindWritesAsTextStaysText(t *testing.T) {
	object := parse(t, "{apiVersion: example.com/v1, kind: Kiln, metadata: {generation: 3}}")
	eu := current(t, "eu", `{observedGeneration: "7"}`)
	expect(t, merged(t, object, eu), `{observedGeneration: "3"}`)
	expect(t, merged(t, object, eu, current(t, "us", `{observedGeneration: "6"}`)), `{observedGeneration: "2"}`)
	expect(t, merged(t, object, unreachable("eu")), `{observedGeneration: "2"}`)
}
