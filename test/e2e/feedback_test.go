package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/simulator"
)

// tryHelm runs Helm with the shell's kubeconfig.
func (s *shell) tryHelm(args ...string) result {
	program, err := theRig.Programs.Helm(s.t.Context())
	if err != nil {
		return result{command: "building helm", err: err}
	}
	return run(theRig.Command(s.t.Context(), program, s.kubeconfig, args...))
}

// inBackground starts a command, and returns the channel that gets its result.
func inBackground(command func() result) <-chan result {
	ended := make(chan result, 1)
	go func() { ended <- command() }()
	return ended
}

// startPods plays the kubelet of a namespace on a member, until a workload there has rolled out.
func (s *shell) startPods(namespace, kind, name string) {
	s.t.Helper()
	const running = `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
	pods := s.client().CoreV1().Pods(namespace)
	eventually(s.t, func() error {
		waiting, err := pods.List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=" + name, FieldSelector: "status.phase=Pending"})
		must(s.t, err)
		for _, pod := range waiting.Items {
			if _, err := pods.Patch(s.t.Context(), pod.Name, types.MergePatchType, []byte(running), metav1.PatchOptions{}, "status"); err != nil {
				return err
			}
		}
		return s.tryRolledOut(kind + "/" + name)
	})
}

// tryRolledOut asks "kubectl rollout status" once.
func (s *shell) tryRolledOut(workload string) error {
	r := s.tryKubectl("rollout", "status", workload, "--watch=false")
	if r.err != nil || r.stdout == "" || r.stdout[0] == 'W' {
		return fmt.Errorf("not rolled out: %s", r)
	}
	return nil
}

func (s *shell) setStatus(object, status string) {
	s.t.Helper()
	s.patch(object, `{"status":`+status+`}`, "--subresource=status", "--type=merge")
}

func conditionPath(kind, field string) string {
	return fmt.Sprintf(`.status.conditions[?(@.type==%q)].%s`, kind, field)
}

func TestHelmAndKubectlWaitForEveryMember(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	workspace.join(euMember(t))
	us := workspace.joinThrough(usMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	p.apply(everythingEverywhere())
	installed := inBackground(func() result { return p.tryHelm("install", "app", "testdata/waited", "--wait", "--timeout=5m") })

	// The hook has to finish on both before anything else is made.
	p.eu.awaitField("job/migrate", ".spec.suspend", "false")
	p.us.awaitField("job/migrate", ".spec.suspend", "false")
	p.eu.finishJob("migrate")
	p.awaitField("ledger/eu-1", ".spec.jobs[*].outcome", "Complete")
	p.has("job/migrate", ".status.conditions", "")
	p.lacks("deployment/web")
	p.us.finishJob("migrate")

	p.eu.startPods(p.namespace, "deployment", "web")
	p.eu.startPods(p.namespace, "statefulset", "db")
	p.awaitField("deployment/web", conditionPath("Progressing", "message"), "cluster us-1: the rollout is under way")
	for _, workload := range []string{"deployment/web", "statefulset/db"} {
		if p.tryRolledOut(workload) == nil {
			t.Fatalf("%s has rolled out without us-1", workload)
		}
	}
	equal(t, "installs that have ended", len(installed), 0)
	p.us.startPods(p.namespace, "deployment", "web")
	p.us.startPods(p.namespace, "statefulset", "db")
	(<-installed).succeeds(t)
	for _, workload := range []string{"deployment/web", "statefulset/db", "daemonset/agent"} {
		must(t, p.tryRolledOut(workload))
	}
	p.kubectl("wait", "deployment/web", "--for=condition=Available", "--timeout=0")
	p.has("deployment/web", ".status.replicas}/{.status.readyReplicas", "2/2")

	// The next release's Job takes the finished one's place.
	upgraded := inBackground(func() result { return p.tryHelm("upgrade", "app", "testdata/waited", "--wait", "--timeout=5m") })
	for _, member := range []*shell{p.eu, p.us} {
		member.awaitField("job/migrate", ".spec.template.spec.containers[0].image} {.spec.suspend", "migrate:2 false")
		member.finishJob("migrate")
	}
	(<-upgraded).succeeds(t)

	us.fail()
	p.awaitField("deployment/web", conditionPath("Available", "message"), "cluster us-1: it is unreachable")
	p.has("deployment/web", conditionPath("Available", "status")+"}/{.status.readyReplicas", "Unknown/")
	us.recover()
	p.rolledOut("deployment/web")

	p.kubectl("delete", "placement/all")
	p.awaitField("deployment/web", ".status", "{}")
}

func TestAddressesClaimsFailuresAndWarningsComeBack(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	const ingress = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`
	exemptOnUS := placementYAML("all", `clusters: {}, overrides: [{clusters: {names: [us-1]}, target: {kind: Service},
  patch: {metadata: {annotations: {fleet.atoll.dev/health: exempt}}}}]`)
	said := p.deliver(exemptOnUS, serviceYAML("web", "type: LoadBalancer, ports: [{port: 80}]"), ingress, claimYAML("data", ""), jobYAML("once", "backoffLimit: 0,"))
	contains(t, said, " eu-1: service "+p.namespace+"/web is not ready")

	p.eu.setStatus("service/web", `{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}`)
	p.us.setStatus("ingress/web", `{"loadBalancer":{"ingress":[{"ip":"192.0.2.2"}]}}`)
	p.eu.setStatus("ingress/web", `{"loadBalancer":{"ingress":[{"ip":"192.0.2.3"}]}}`)
	p.awaitField("service/web", ".status.loadBalancer.ingress[*].ip", "192.0.2.1")
	p.awaitField("ingress/web", ".status.loadBalancer.ingress[*].ip", "192.0.2.2 192.0.2.3")

	for size, member := range map[string]*shell{"1Gi": p.eu, "2Gi": p.us} {
		p.has("pvc/data", ".status.phase", "Pending")
		member.apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {capacity: {storage: %[2]s},
  accessModes: [ReadWriteOnce], hostPath: {path: /data}, claimRef: {namespace: %[1]s, name: data}}}`, p.namespace, size))
		// An edit has the member look at the claim now, and not at its next round.
		member.kubectl("annotate", "pvc/data", "volume=made")
	}
	p.awaitField("pvc/data", ".status.phase} {.status.capacity.storage", "Bound 1Gi")

	p.us.await("Pending", "get", "pods", "-o", "jsonpath={.items[*].status.phase}")
	p.us.setStatus(p.us.kubectl("get", "pods", "-o", "name"), `{"phase":"Failed"}`)
	p.awaitField("job/once", conditionPath("Failed", "reason"), "BackoffLimitExceeded")
	p.await("BackoffLimitExceeded", "get", "events", "--field-selector=involvedObject.name=once", "-o", "jsonpath={.items[*].reason}")
	contains(t, p.kubectl("describe", "job/once"), "Warning", "cluster us-1: Job has reached the specified backoff limit")
}

// kilnsYAML returns the definition of a kind that has a status, in a group of the test's own.
func kilnsYAML(group string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: kilns.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: Kiln, plural: kilns}, versions: [{name: v1, served: true, storage: true,
    subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group)
}

func kilnYAML(group string, heat int) string {
	return fmt.Sprintf(`{apiVersion: %s/v1, kind: Kiln, metadata: {name: main}, spec: {heat: %d}}`, group, heat)
}

func TestACustomResourceGetsItsMembersConditionsAndIsJudgedByARule(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	group := p.namespace + ".example.com"
	kiln := "kilns." + group + "/main"
	for _, api := range []*shell{p.shell, p.eu, p.us} {
		api.apply(kilnsYAML(group))
		api.kubectl("wait", "crd/kilns."+group, "--for=condition=Established")
	}
	p.deliver(everythingEverywhere(), kilnYAML(group, 900))
	report := func(member *shell, generation int, ready, phase string) {
		member.setStatus(kiln, fmt.Sprintf(`{"observedGeneration":%d,"phase":%q,"conditions":[{"type":"Ready","status":%q,"message":"it is %[2]s"}]}`, generation, phase, ready))
	}
	state := conditionPath("Ready", "status") + "} {.status.observedGeneration} {.status.phase"

	report(p.eu, 1, "True", "Hot")
	p.awaitField(kiln, state, "Unknown 0")
	report(p.us, 1, "False", "Cold")
	p.awaitField(kiln, state, "False 1 Cold")
	p.has(kiln, conditionPath("Ready", "message"), "cluster us-1: it is Cold")
	report(p.us, 1, "True", "Warm")
	p.kubectl("wait", kiln, "--for=condition=Ready", "--timeout", patience.String())
	p.atoll("status", "--wait=ready")

	rule := func(healthy string) string {
		return fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: HealthRule, metadata: {name: kilns},
  spec: {apiGroup: %s, kind: Kiln, healthy: %q, message: "'it is only ' + self.status.phase"}}`, group, healthy)
	}
	p.tryApply(rule("self.status.phase =")).fails(t, "spec.healthy", "Syntax error")
	p.tryApply(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: HealthRule, metadata: {name: x}, spec: {apiGroup: "", kind: Secret, healthy: "true"}}`).fails(t, "may not read Secrets")
	p.apply(rule("self.status.phase == 'Hot'"))
	p.awaitField("placement/all", conditionPath("Ready", "status"), "False")
	contains(t, p.delivered(), "us-1: kiln "+p.namespace+"/main is not ready: it is only Warm")

	p.deliver(kilnYAML(group, 1200))
	report(p.eu, 2, "True", "Hot")
	p.awaitField(kiln, state, "Unknown 1")
	report(p.us, 2, "True", "Hot")
	p.awaitField(kiln, state, "True 2 Hot")
	p.atoll("status", "--wait=ready")
}

func TestDividedReplicasAddUpAndAWorkspaceWithNodesKeepsItsOwnStatus(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	for _, name := range []string{"a", "b"} {
		member := s.child(name)
		member.simulateNodes(simulator.Options{Nodes: 1})
		s.atoll("cluster", "join", name, "--member-kubeconfig", member.kubeconfig)
	}
	s.apply(documents(placementYAML("all", "clusters: {}, replicas: {mode: Divide}"), workloadYAML("Deployment", "web", "replicas: 5,")))
	s.rolledOut("deployment/web")
	s.has("deployment/web", ".status.replicas} {.status.availableReplicas", "5 5")

	s.simulateNodes(simulator.Options{Nodes: 1})
	s.kubectl("scale", "deployment/web", "--replicas=6")
	s.atoll("status", "--wait=ready")
	s.rolledOut("deployment/web")
	contains(t, s.get("deployment/web", conditionPath("Progressing", "message")), `ReplicaSet "web-`)
}
