//go:build corpus

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

func TestKcpsManifestsApplyUnchangedAndTakeEffect(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(os.Getenv("ATOLL_CORPUS"), "kcp")
	untried := map[string]bool{}
	files, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	must(t, err)
	for _, file := range files {
		untried[filepath.Base(file)] = true
	}
	try := func(s *shell, verb string, names ...string) result {
		args := []string{verb}
		for _, name := range names {
			delete(untried, name+".yaml")
			args = append(args, "-f", filepath.Join(folder, name+".yaml"))
		}
		return s.tryKubectl(args...)
	}
	apply := func(s *shell, names ...string) {
		t.Helper()
		try(s, "apply", names...).succeeds(t)
	}
	// They name root and root:provider.
	root := inWorkspace(t, ownHub(t, rig.HubOptions{}), "root", "")
	provider, consumer, other := root.child("provider"), root.child("consumer"), root.child("other")
	apply(provider, "schema-cowboys", "export-today-cowboys", "export-cowboys", "policy-cowboys")
	apply(consumer, "binding-today-cowboys")
	consumer.kubectl("wait", "--for=condition=Ready", "apibinding/cowboys")
	apply(consumer, "cowboy")
	consumer.tryKubectl("patch", "cowboy/john-wayne", "--type=merge", "-p", `{"spec":{"intent":"bad"}}`).fails(t, `must not be "bad"`)

	apply(provider, "schema-cowboys-selectable")
	provider.patch("apiexport/today-cowboys", `[{"op": "replace", "path": "/spec/resources/0/schema", "value": "selectable.cowboys.wildwest.dev"}]`, "--type=json")
	consumer.await("cowboy.wildwest.dev/john-wayne", "get", "cowboys", "--field-selector=spec.intent=good", "-o", "name")

	apply(other, "schema-cowboys-versions", "schema-sheriffs", "schema-tlsroutes", "crd-cowboys", "access-schema1", "access-export1", "access-binding1")
	other.await("", "get", "widgets.example.io", "-o", "name")
	apply(consumer, "authorizer-schemas", "workspacetype-organization", "workspacetype-team")
	apply(root, "export-tenancy", "clusterrole-tenancy-maximal-policy", "clusterrolebinding-tenancy-maximal-policy", "provider-apiexport-bundle")
	try(root, "create", "provider-apiexport-workspace").succeeds(t)
	root.kubectl("wait", "--for=jsonpath={.status.phase}=Ready", "workspaces", "--all")
	all := root.consumers("examples-apiexport-multicluster", "*")
	equal(t, "the example's consumers", all.kubectl("get", "apibindings.v1alpha1.apis.kcp.io", "-o", "jsonpath={.items[*].status.phase}"), "Bound Bound Bound Bound")
	contains(t, all.kubectl("get", "configmaps", "-A"), "kube-root-ca.crt")
	root.kubectl("delete", "workspace/example1", "workspace/example2", "workspace/example3")
	apply(root, "provider-initializer-bundle")

	try(other, "apply", "workspacetype-universal").fails(t, "defaultChildren")
	try(other, "apply", "endpointslice-partitioned").fails(t, "spec.partition")
	if len(untried) > 0 {
		t.Errorf("these were not tried: %v", untried)
	}
}
