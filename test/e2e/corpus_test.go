//go:build corpus

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/atoll-dev/atoll/test/rig"
)

// realApps returns the folder of other projects' manifests: one application in each subfolder.
func realApps(t *testing.T) string {
	t.Helper()
	corpus := os.Getenv("ATOLL_CORPUS")
	if corpus == "" {
		t.Fatal("set ATOLL_CORPUS to a folder that has apps/namespaced")
	}
	return filepath.Join(corpus, "apps", "namespaced")
}

func TestRealAppsArriveAsIfAppliedDirectlyRestAndGoAgain(t *testing.T) {
	t.Parallel()
	apps, err := os.ReadDir(realApps(t))
	must(t, err)
	if len(apps) == 0 {
		t.Fatal("there is no application in", realApps(t))
	}
	for _, app := range apps {
		t.Run(app.Name(), func(t *testing.T) {
			t.Parallel()
			deliverRealApp(t, app.Name())
		})
	}
}

func deliverRealApp(t *testing.T, app string) {
	files, namespace := filepath.Join(realApps(t), app), uniqueName(app)
	if app == "minio" {
		namespace = "default" // Its arguments name it.
	}
	workspace := newWorkspace(t)
	gateways := []*gateway{workspace.joinThrough(euMember(t)), workspace.joinThrough(usMember(t))}
	p := workspace.withNamespace(namespace)
	p.kubectl("apply", "-f", files)
	p.deliver(everythingEverywhere())

	for _, member := range []*shell{p.eu, p.us} {
		if diff := cmp.Diff(p.contentOf(files), member.contentOf(files)); diff != "" {
			t.Errorf("a member's objects differ from the workspace's:\n%s", diff)
		}
		member.awaitControllers()
	}
	if app == "voting-app" {
		p.eu.has("services", ".items[*].spec.ports[*].nodePort", "31001 31000")
		secondInstallIsRefusedItsNodePorts(t, files, euMember(t))
	}

	gateways[0].takeWrites()
	gateways[1].takeWrites()
	p.kubectl("apply", "-f", files)
	p.staysAtRest(gateways[0])
	equal(t, "the writes to the other member", len(gateways[1].takeWrites()), 1)
	if app == "podinfo" {
		p.eu.awaitField("deployment/podinfo", ".spec.replicas", "2")
	}

	p.kubectl("delete", "-f", files)
	p.kubectl("delete", "configmap/marker")
	p.eu.awaitGone("-f", files)
	p.us.awaitGone("-f", files)
}

// contentOf returns the specs of the objects in files, without what each cluster decides for itself.
func (s *shell) contentOf(files string) map[string]any {
	s.t.Helper()
	var list unstructured.UnstructuredList
	must(s.t, json.Unmarshal([]byte(s.kubectl("get", "-f", files, "-o", "json")), &list))
	specs := map[string]any{}
	for _, object := range list.Items {
		spec, _ := object.Object["spec"].(map[string]any)
		if spec["clusterIP"] != "None" {
			delete(spec, "clusterIP")
			delete(spec, "clusterIPs")
		}
		if ports, _ := spec["ports"].([]any); spec["type"] == "LoadBalancer" {
			for _, port := range ports {
				delete(port.(map[string]any), "nodePort")
			}
		}
		if object.GetName() == "podinfo" {
			delete(spec, "replicas") // It has an autoscaler.
		}
		specs[object.GetKind()+"/"+object.GetName()] = spec
	}
	return specs
}

// awaitControllers waits until a member's controllers have written to every workload in the namespace.
func (s *shell) awaitControllers() {
	s.t.Helper()
	s.kubectl("wait", "deployments,statefulsets", "--all", "--for=jsonpath={.status.observedGeneration}", "--timeout", patience.String())
}

func secondInstallIsRefusedItsNodePorts(t *testing.T, files string, member *rig.Member) {
	workspace := newWorkspace(t)
	workspace.join(member)
	p := workspace.withNamespace(uniqueName("second"))
	p.kubectl("apply", "-f", files)
	p.apply(everythingEverywhere())
	p.awaitField("placement/all", ".status.clusters[0].delivered", "7")
	p.await("2", "get", "placement/all", "-o", "go-template={{len .status.problems}}")
	status := p.awaitStatus("all", "False Refused")
	contains(t, status, "service "+p.namespace+"/vote is refused", "service "+p.namespace+"/result is refused")
	if !strings.Contains(status, "provided port is already allocated") {
		t.Errorf("the cause is not in %s", status)
	}
	p.kubectl("delete", "placement/all")
	p.eu.awaitGone("-f", files)
}
