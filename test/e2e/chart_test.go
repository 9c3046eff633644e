package e2e

import (
	"strings"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/atoll-dev/atoll/internal/simulator"
	"github.com/atoll-dev/atoll/test/rig"
)

// recordJobs returns a function that lists the Jobs which have been made through a shell's API, in order.
func (s *shell) recordJobs() func() string {
	s.t.Helper()
	jobs, err := s.client().BatchV1().Jobs("").Watch(s.t.Context(), metav1.ListOptions{})
	must(s.t, err)
	var mu sync.Mutex
	var names []string
	go func() {
		for event := range jobs.ResultChan() {
			if job, ok := event.Object.(*batchv1.Job); ok && event.Type == watch.Added {
				mu.Lock()
				names = append(names, job.Name)
				mu.Unlock()
			}
		}
	}()
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(names, " ")
	}
}

func TestAMeshsChartGoesOutWithOneClusterPlacementAndHelmWaitsForTheFleet(t *testing.T) {
	t.Parallel()
	program, err := theRig.Programs.Helm(t.Context())
	must(t, err)
	workspace := newWorkspace(t).in("mesh-system")
	helm := func(args ...string) result {
		return run(theRig.Command(t.Context(), program, workspace.kubeconfig, append(args, "--wait", "--timeout", patience.String())...))
	}
	member := ownMember(t, "real", rig.MemberOptions{Controllers: true})
	workspace.join(member)
	first, second := onMember(t, member).in("mesh-system"), workspace.joinChild("second").in("mesh-system")
	first.simulateNodes(simulator.Options{Nodes: 1})
	second.simulateNodes(simulator.Options{Nodes: 1})
	firstJobs, secondJobs := first.recordJobs(), second.recordJobs()

	workspace.apply(clusterPlacementYAML("mesh", `clusters: {}, helmRelease: {namespace: mesh-system, name: mesh},
  overrides: [{target: {kind: ConfigMap, name: mesh}, patch: {data: {cluster: "${cluster.name}"}}}]`))
	helm("install", "mesh", "testdata/mesh", "--create-namespace").succeeds(t)
	installed := func(member *shell, name string) {
		t.Helper()
		member.has("deployment/meshd", ".status.availableReplicas", "2")
		member.has("configmap/mesh", ".data.cluster", name)
		member.kubectl("get", "filter/stats", "trustdomain/default", "clusterrolebinding/meshd", "validatingwebhookconfiguration/meshd")
		member.kubectl("get", "-n", "kube-system", "role/meshd-election", "rolebinding/meshd-election")
		member.awaitGone("jobs")
		member.awaitGone("serviceaccount/mesh-setup")
		equal(t, "Helm's records there", member.kubectl("get", "secrets", "-o", "name"), "")
	}
	installed(first, "real")
	installed(second, "second")
	contains(t, workspace.atoll("status", "--wait=ready"), "clusterplacement mesh: delivered and ready", "deployment mesh-system/meshd", "4/4")
	equal(t, "the runs of the migration", strings.Count(firstJobs()+secondJobs(), "migrate"), 1)

	late := workspace.child("late").in("mesh-system")
	lateJobs := late.recordJobs()
	workspace.atoll("cluster", "join", "late", "--member-kubeconfig", late.kubeconfig)
	late.await("job.batch/certificates", "get", "jobs", "-o", "name")
	late.lacks("deployment/meshd")
	late.simulateNodes(simulator.Options{Nodes: 1})
	workspace.atoll("status", "--wait=ready")
	installed(late, "late")
	equal(t, "the late member's Jobs", lateJobs(), "certificates verify")

	helm("upgrade", "mesh", "testdata/mesh", "--set", "image=meshd:2").succeeds(t)
	for _, member := range []*shell{first, second, late} {
		member.has("deployment/meshd", ".spec.template.spec.containers[0].image", "meshd:2")
		member.has("deployment/meshd", ".status.updatedReplicas", "2")
	}
	equal(t, "the first member's Jobs", strings.ReplaceAll(firstJobs(), "migrate ", ""), "certificates verify certificates")

	helm("uninstall", "mesh").succeeds(t)
	first.awaitGone("deployment/meshd", "clusterrole/meshd", "validatingwebhookconfiguration/meshd", "trustdomain/default")
	first.awaitGone("-n", "kube-system", "role/meshd-election")
	first.kubectl("get", "crd/filters.mesh.example.com")
}
