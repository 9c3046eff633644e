package drift_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/drift"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  template:
    spec:
      containers:
      - {name: web, image: "web:1", env: [{name: A, value: a}, {name: B, value: b}]}`

// bench is one copy under upstream's own field manager.
type bench struct {
	t      *testing.T
	fields *managedfields.FieldManager
	want   *manifest.Manifest
	live   *unstructured.Unstructured
}

func newBench(t *testing.T, text string) *bench {
	b := &bench{t: t, live: &unstructured.Unstructured{}}
	b.wants(text)
	b.live.SetGroupVersionKind(b.want.Kind)
	b.fields = managedfieldstest.NewFakeFieldManager(applyconfigurations.NewTypeConverter(scheme.Scheme), b.want.Kind)
	b.apply(stamp.FieldManager, b.want.Body)
	b.live.SetUID("uid")
	return b
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) wants(text string) {
	object := &unstructured.Unstructured{}
	b.must(yaml.Unmarshal([]byte(text), &object.Object))
	var err error
	b.want, err = manifest.NewMaker().Make(object, stamp.Owner{Hub: "hub", Workspace: "ws"}, "origin")
	b.must(err)
}

func (b *bench) apply(manager string, body map[string]any) {
	applied, err := b.fields.Apply(b.live, &unstructured.Unstructured{Object: runtime.DeepCopyJSON(body)}, manager, true)
	b.must(err)
	b.live = applied.(*unstructured.Unstructured)
}

// edit sets a field to a YAML value, as someone on the member. Without a manager, the server itself does.
func (b *bench) edit(manager, value string, path ...string) {
	var parsed any
	b.must(yaml.Unmarshal([]byte(value), &parsed))
	edited := b.live.DeepCopy()
	b.must(unstructured.SetNestedField(edited.Object, parsed, path...))
	if manager != "" {
		updated, err := b.fields.Update(b.live, edited, manager)
		b.must(err)
		edited = updated.(*unstructured.Unstructured)
	}
	b.live = edited
}

// comparer is shared, so that a comparison which changed what it parsed would spoil the next.
var comparer = drift.NewComparer()

func (b *bench) compare() *drift.Comparison {
	live, err := member.NewObject(b.live.DeepCopy())
	b.must(err)
	comparison, err := comparer.Compare(b.want, live)
	b.must(err)
	return comparison
}

func (b *bench) correct(takeOver *fieldpath.Set) {
	entries, err := b.compare().TakeOver(takeOver)
	b.must(err)
	b.live.SetManagedFields(entries)
	b.apply(stamp.FieldManager, b.compare().Body())
}

func (b *bench) has(value string, path ...string) {
	b.t.Helper()
	var want any
	b.must(yaml.Unmarshal([]byte(value), &want))
	got, _, _ := unstructured.NestedFieldNoCopy(b.live.Object, path...)
	if diff := cmp.Diff(want, got); diff != "" {
		b.t.Errorf("%v differs (-want +got):\n%s", path, diff)
	}
}

func containers() []string { return []string{"spec", "template", "spec", "containers"} }

func TestWhatWasSentIsPutBackAndWhatWasAddedIsLeft(t *testing.T) {
	const sent = `[{name: web, image: "web:1", env: [{name: A, value: a}, {name: B, value: b}]}]`
	tests := map[string]struct {
		manager, edit string
		drifted       bool
		added         bool
	}{
		"an edit":             {"admin", `[{name: web, image: "web:2", env: [{name: A, value: a}, {name: B, value: b}]}]`, true, false},
		"a removal":           {"admin", `[{name: web, image: "web:1", env: [{name: B, value: b}]}]`, true, false},
		"a new order":         {"admin", `[{name: web, image: "web:1", env: [{name: B, value: b}, {name: A, value: a}]}]`, true, false},
		"a renamed container": {"admin", `[{name: app, image: "web:1", env: [{name: A, value: a}, {name: B, value: b}]}]`, true, true},
		"an addition":         {"admin", `[{name: web, image: "web:1", env: [{name: A, value: a}, {name: C, value: c}, {name: B, value: b}]}]`, false, true},
		"a webhook's rewrite": {"", `[{name: web, image: "mirror/web:1", env: [{name: A, value: a}, {name: B, value: b}]}]`, false, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, deployment)
			b.edit(test.manager, test.edit, containers()...)
			found := b.compare()
			if drifted := len(found.Drift()) > 0; drifted != test.drifted || found.Outdated() {
				t.Fatalf("drift = %v, outdated = %v", found.Drift(), found.Outdated())
			}
			if added := slices.ContainsFunc(found.Additions(), func(a drift.Addition) bool { return a.Manager == "admin" }); added != test.added {
				t.Errorf("additions = %v", found.Additions())
			}
			b.correct(found.Obstacles())
			if test.added && !test.drifted {
				b.has(test.edit, containers()...)
			} else {
				b.has(sent, containers()...)
			}
			if left := b.compare().Drift(); len(left) > 0 {
				t.Errorf("drift after the correction: %v", left)
			}
		})
	}
}

func TestOnlyWhatBlocksAnApplyIsTakenOver(t *testing.T) {
	b := newBench(t, deployment)
	b.edit("admin", `[{name: web, image: "web:1", tty: true, env: [{name: A, valueFrom: {fieldRef: {fieldPath: x}}}, {name: B, value: b}]}]`, containers()...)
	if blockers := b.compare().Blockers([]metav1.StatusCause{{Field: "spec.template.spec", Message: "field is immutable"}, {Field: "spec.selector"}}); !blockers.Empty() {
		t.Errorf("a refusal that no take-over cures takes %s", blockers)
	}
	b.correct(b.compare().Blockers([]metav1.StatusCause{{Field: "spec.template.spec.containers[0].env[0].valueFrom"}}))
	b.has(`[{name: web, image: "web:1", tty: true, env: [{name: A, value: a}, {name: B, value: b}]}]`, containers()...)
}

func TestRecreateRemovesTheMembersRollingUpdateDefaults(t *testing.T) {
	b := newBench(t, deployment)
	b.edit("", `{type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}`, "spec", "strategy")
	b.wants(deployment + "\n  strategy: {type: Recreate}")
	b.correct(b.compare().Obstacles())
	b.has(`{type: Recreate}`, "spec", "strategy")
}

func TestADefaultThatFollowsAnotherFieldFollowsItOnTheMember(t *testing.T) {
	const policy = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: x}, spec: "
	b := newBench(t, policy+"{policyTypes: [Ingress]}}")
	b.edit("", `{policyTypes: [Ingress]}`, "spec")
	b.wants(policy + "{policyTypes: [Ingress, Egress], egress: [{}]}}")
	b.correct(b.compare().Obstacles())
	b.has(`[Ingress, Egress]`, "spec", "policyTypes")
}

func TestReplicasSurviveTheirHandOverToAnAutoscaler(t *testing.T) {
	b := newBench(t, deployment)
	if b.compare().ReplicasInDispute() {
		t.Error("replicas that match are in dispute")
	}
	b.wants(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1, paused: true}}`)
	found := b.compare()
	if !found.ReplicasInDispute() {
		t.Fatal("other replicas are not in dispute")
	}
	found.LeaveReplicas()
	b.apply(drift.HandOverManager, found.HandOver())
	b.apply(stamp.FieldManager, found.Body())
	b.has(`{replicas: 2, paused: true}`, "spec")

	found = b.compare()
	found.LeaveReplicas()
	if len(found.Drift()) > 0 || found.HandOver() != nil {
		t.Errorf("after the hand-over: drift %v, hand-over %v", found.Drift(), found.HandOver())
	}
}

func TestReplicasThatTheHubSetToZeroAreNoAutoscalers(t *testing.T) {
	const workload = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: "
	b := newBench(t, workload+"{replicas: 0}}")
	b.wants(workload + "{replicas: 2}}")
	if b.compare().ReplicasInDispute() {
		t.Error("a stopped workload would be left to an autoscaler, which never starts it")
	}
	b.edit("scaler", "1", "spec", "replicas")
	b.edit("scaler", "0", "spec", "replicas")
	if !b.compare().ReplicasInDispute() {
		t.Error("a workload that an autoscaler has stopped would be started")
	}
}

func TestAnAccountKeepsThePullSecretsThatTheMemberAdded(t *testing.T) {
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}, imagePullSecrets: "
	b := newBench(t, account+"[{name: old}]}")
	b.edit("registry-controller", `[{name: old}, {name: theirs}]`, "imagePullSecrets")
	if drifted := b.compare().Drift(); len(drifted) > 0 {
		t.Errorf("an added pull secret is drift: %v", drifted)
	}
	b.wants(account + "[{name: new}]}")
	b.correct(b.compare().Obstacles())
	b.has(`[{name: new}, {name: theirs}]`, "imagePullSecrets")

	b.edit("admin", `[{name: theirs}]`, "imagePullSecrets")
	if len(b.compare().Drift()) == 0 {
		t.Error("a removed pull secret is no drift")
	}
}

func TestAPodKeepsTheTolerationsThatAdmissionAdded(t *testing.T) {
	b := newBench(t, `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {tolerations: [{key: mine}]}}`)
	b.edit("", `[{key: mine}, {key: not-ready, tolerationSeconds: 300}]`, "spec", "tolerations")
	b.correct(b.compare().Obstacles())
	b.has(`[{key: mine}, {key: not-ready, tolerationSeconds: 300}]`, "spec", "tolerations")
}

func TestASecretThatStringDataOverwroteHasDrifted(t *testing.T) {
	b := newBench(t, `{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {key: b25l}}`)
	b.apply("admin", map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"key": "two"}})
	b.edit("", `{key: dHdv}`, "data")
	if got := b.compare().Drift(); !slices.Equal(got, []string{".data"}) {
		t.Errorf("drift = %v", got)
	}
}
