package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/atoll-dev/atoll/test/rig"
)

// placed is a new namespace of a workspace, with shells in the same namespace on both shared members.
type placed struct {
	*shell
	namespace string
	eu, us    *shell
}

// newPlaced joins both members to a new workspace, labelled by region.
func newPlaced(t *testing.T) placed {
	t.Helper()
	workspace := newWorkspace(t)
	workspace.join(euMember(t), "--label", "region=eu")
	workspace.join(usMember(t), "--label", "region=us")
	return workspace.withNamespace(uniqueName("app"))
}

// newPlacedOnOne is newPlaced for a test that needs only eu-1.
func newPlacedOnOne(t *testing.T) placed {
	t.Helper()
	workspace := newWorkspace(t)
	workspace.join(euMember(t), "--label", "region=eu")
	return workspace.withNamespace(uniqueName("app"))
}

func (s *shell) withNamespace(namespace string) placed {
	s.t.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, namespace))
	return placed{
		shell: s.in(namespace), namespace: namespace,
		eu: onMember(s.t, euMember(s.t)).in(namespace), us: onMember(s.t, usMember(s.t)).in(namespace),
	}
}

// in returns a shell whose context names a namespace.
func (s *shell) in(namespace string) *shell {
	s.t.Helper()
	config, err := clientcmd.LoadFromFile(s.kubeconfig)
	must(s.t, err)
	config.Contexts[config.CurrentContext].Namespace = namespace
	other := *s
	other.kubeconfig = filepath.Join(s.t.TempDir(), "kubeconfig")
	must(s.t, clientcmd.WriteToFile(*config, other.kubeconfig))
	return &other
}

// joinThrough joins a member by way of a new gateway.
func (s *shell) joinThrough(member *rig.Member) *gateway {
	s.t.Helper()
	g := newGateway(s.t, member)
	s.atoll("cluster", "join", member.Name, "--member-kubeconfig", g.kubeconfig)
	g.takeWrites()
	return g
}

// deliver applies manifests and waits until all is delivered.
func (p placed) deliver(manifests ...string) string {
	p.t.Helper()
	p.apply(documents(manifests...))
	return p.delivered()
}

// delivered waits until all is delivered, and returns what "atoll status" then says.
func (p placed) delivered() string {
	p.t.Helper()
	return p.atoll("status", "--wait")
}

// awaitStatus waits until a Placement's stored Delivered condition has a status and a reason, and
// returns the whole status.
func (p placed) awaitStatus(name, want string) string {
	p.t.Helper()
	const condition = `.status.conditions[?(@.type=="Delivered")]`
	p.await(want, "get", "placement", name, "-o", fmt.Sprintf("jsonpath={%s.status} {%s.reason}", condition, condition))
	return p.get("placement/"+name, ".status")
}

// get returns a field of an object.
func (s *shell) get(object, path string) string {
	s.t.Helper()
	return s.kubectl("get", object, "-o", "jsonpath={"+path+"}")
}

// has checks a field of an object, without waiting.
func (s *shell) has(object, path, want string) {
	s.t.Helper()
	equal(s.t, object+" "+path, s.get(object, path), want)
}

// awaitField waits until a field of an object has a value.
func (s *shell) awaitField(object, path, want string) {
	s.t.Helper()
	s.await(want, "get", object, "-o", "jsonpath={"+path+"}")
}

// lacks checks that an object does not exist, without waiting.
func (s *shell) lacks(object string) {
	s.t.Helper()
	equal(s.t, "get "+object, s.kubectl("get", object, "--ignore-not-found", "-o", "name"), "")
}

func (s *shell) patch(object, patch string, flags ...string) {
	s.t.Helper()
	s.kubectl(append([]string{"patch", object, "-p", patch}, flags...)...)
}

func documents(manifests ...string) string {
	var all string
	for _, manifest := range manifests {
		all += "---\n" + manifest + "\n"
	}
	return all
}

func placementYAML(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: Placement, metadata: {name: %s}, spec: {%s}}`, name, spec)
}

func everythingEverywhere() string { return placementYAML("all", "clusters: {}") }

func configMapYAML(name, data string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}`, name, data)
}

// workloadYAML returns a workload with one container, whose spec begins with extra.
func workloadYAML(kind, name, extra string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %[2]s}, spec: {%s selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: "app:1", env: [{name: A, value: a}]}]}}}}`, kind, name, extra)
}

func serviceYAML(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: web}, %s}}`, name, spec)
}
