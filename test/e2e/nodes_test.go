package e2e

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/simulator"
)

// simulateNodes gives the shell's API simulated nodes until the test ends. It is for a workspace, or a
// member of the test's own.
func (s *shell) simulateNodes(options simulator.Options) {
	s.t.Helper()
	config, ready, ended := s.config(), make(chan struct{}), make(chan error, 1)
	options.Ready = func() { close(ready) }
	go func() { ended <- simulator.Run(s.t.Context(), config, options) }()
	select {
	case <-ready:
		s.t.Cleanup(func() { must(s.t, <-ended) })
	case err := <-ended:
		s.t.Fatal(err)
	}
}

func (s *shell) rolledOut(workload string) {
	s.t.Helper()
	s.kubectl("rollout", "status", workload, "--timeout", patience.String())
}

func (s *shell) awaitPodImages(want string) {
	s.t.Helper()
	s.await(want, "get", "pods", "-o", "jsonpath={.items[*].spec.containers[0].image}")
}

// words returns a table without its alignment.
func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func runOnceYAML(name, image string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {backoffLimit: 0,
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: %q}]}}}}`, name, image)
}

func TestWorkloadControllersRunFromTheFirstNodeToTheLast(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.apply(documents(workloadYAML("Deployment", "web", "replicas: 2,"), workloadYAML("StatefulSet", "db", "replicas: 2,"),
		runOnceYAML("good", "app:1"), runOnceYAML("bad", "app:"+simulator.FailureMark)))
	equal(t, "what is made without Nodes", s.kubectl("get", "replicasets,pods", "-o", "name"), "")
	s.tryAtoll("simulate", "--nodes", "0").fails(t, "at least one")

	simulate := theRig.Atoll(t.Context(), s.kubeconfig, "simulate", "--nodes", "2")
	stdout, err := simulate.StdoutPipe()
	must(t, err)
	simulate.Stderr = t.Output()
	must(t, simulate.Start())
	said, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	contains(t, said, "has simulated nodes")

	s.rolledOut("deployment/web")
	s.rolledOut("statefulset/db")
	s.awaitField("job/good", ".status.succeeded", "1")
	s.awaitField("job/bad", ".status.failed", "1")
	contains(t, words(s.kubectl("get", "nodes")), "simulated-1 Ready simulated", "simulated-2 Ready simulated")
	s.kubectl("delete", "node", "simulated-2")
	s.await("simulated-1 simulated-1", "get", "pods", "-l", "app=web", "-o", "jsonpath={.items[*].spec.nodeName}")
	s.kubectl("set", "image", "deployment/web", "app=app:"+simulator.FailureMark)
	eventually(t, func() error {
		if pods := s.kubectl("get", "pods"); !strings.Contains(pods, "CrashLoopBackOff") {
			return fmt.Errorf("no pod fails:\n%s", pods)
		}
		return nil
	})

	// Its pod is never bound, so it outlasts the Job controller with that controller's finalizer.
	s.apply(strings.Replace(runOnceYAML("unbound", "app:1"), "restartPolicy:", "nodeSelector: {zone: none}, restartPolicy:", 1))
	s.await("Unschedulable", "get", "pods", "-l", "job-name=unbound", "-o", "jsonpath={.items[*].status.conditions[0].reason}")
	must(t, simulate.Process.Signal(os.Interrupt))
	must(t, simulate.Wait())
	equal(t, "the Nodes left", s.kubectl("get", "nodes", "-o", "name"), "")
	equal(t, "the ready pods left", strings.TrimSpace(s.get("deployments,statefulsets", ".items[*].status.readyReplicas")), "")
	s.kubectl("delete", "job", "unbound")
	s.awaitGone("pods", "-l", "job-name=unbound")
	s.apply(workloadYAML("Deployment", "late", ""))
	equal(t, "what is made after the last Node", s.kubectl("get", "replicasets", "-l", "app=late", "-o", "name"), "")

	s.simulateNodes(simulator.Options{Nodes: 1})
	s.rolledOut("deployment/late")
}

func TestKubectlRolloutWorksOnADaemonSet(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.simulateNodes(simulator.Options{Nodes: 2})
	s.apply(workloadYAML("DaemonSet", "agent", ""))
	s.rolledOut("daemonset/agent")
	s.kubectl("set", "image", "daemonset/agent", "app=app:2")
	s.rolledOut("daemonset/agent")
	s.awaitPodImages("app:2 app:2")
	contains(t, s.kubectl("rollout", "history", "daemonset/agent", "--revision", "1"), "app:1")

	s.kubectl("rollout", "undo", "daemonset/agent")
	s.rolledOut("daemonset/agent")
	s.awaitPodImages("app:1 app:1")
	contains(t, words(s.kubectl("rollout", "history", "daemonset/agent")), "CHANGE-CAUSE 2 <none> 3 <none>")
}

func TestADaemonSetsRevisionAvoidsATakenNameAndReusesEqualData(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	workspace.simulateNodes(simulator.Options{Nodes: 2})
	start := func(namespace string) *shell {
		workspace.kubectl("create", "namespace", namespace)
		s := workspace.in(namespace)
		s.apply(workloadYAML("DaemonSet", "agent", ""))
		s.rolledOut("daemonset/agent")
		return s
	}
	// update changes the template, and returns the revisions by their numbers.
	update := func(s *shell, namespace string) map[int64]appsv1.ControllerRevision {
		s.kubectl("set", "image", "daemonset/agent", "app=app:2")
		s.rolledOut("daemonset/agent")
		s.awaitPodImages("app:2 app:2")
		list, err := s.client().AppsV1().ControllerRevisions(namespace).List(t.Context(), metav1.ListOptions{})
		must(t, err)
		revisions := map[int64]appsv1.ControllerRevision{}
		for _, revision := range list.Items {
			revisions[revision.Revision] = revision
		}
		return revisions
	}
	// The hash depends on upstream's Go types, so the next name is learned from a twin.
	twin := update(start("twin"), "twin")
	first, next := twin[1], twin[2]
	const plantedNumber = 77
	plant := func(namespace string, like appsv1.ControllerRevision, labels map[string]string) *appsv1.ControllerRevision {
		revision := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: next.Name, Labels: labels}, Data: like.Data, Revision: plantedNumber}
		planted, err := workspace.client().AppsV1().ControllerRevisions(namespace).Create(t.Context(), revision, metav1.CreateOptions{})
		must(t, err)
		return planted
	}

	s := start("other")
	planted := plant("other", first, nil)
	revisions := update(s, "other")
	s.has("daemonset/agent", ".status.collisionCount", "1")
	if made := revisions[2]; made.Name == "" || made.Name == next.Name {
		t.Fatalf("the new revision is named %q, and the planted one %q", made.Name, next.Name)
	}
	equal(t, "the planted revision's version", revisions[plantedNumber].ResourceVersion, planted.ResourceVersion)

	s = start("equal")
	// Without the template's labels it is not adopted beforehand, so its name is found taken here too.
	hash := next.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	planted = plant("equal", next, map[string]string{appsv1.DefaultDaemonSetUniqueLabelKey: hash})
	revisions = update(s, "equal")
	s.has("daemonset/agent", ".status.collisionCount", "")
	equal(t, "the number of revisions", len(revisions), 2)
	equal(t, "the revision in use", revisions[plantedNumber].UID, planted.UID)
	s.has("pods", ".items[0].metadata.labels.controller-revision-hash", hash)
}
