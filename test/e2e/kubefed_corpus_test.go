//go:build corpus

package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// samples is a federation with the two members that KubeFed's samples name, and shells in their namespace.
type samples struct {
	*shell

	first, second *shell
}

func newSamples(t *testing.T, workspace *shell) samples {
	t.Helper()
	first, second := newWorkspace(t), newWorkspace(t)
	workspace.atoll("cluster", "join", "cluster1", "--member-kubeconfig", first.kubeconfig)
	workspace.atoll("cluster", "join", "cluster2", "--member-kubeconfig", second.kubeconfig)
	return samples{workspace, first.in("test-namespace"), second.in("test-namespace")}
}

func kubeFedCorpus(path string) string {
	return filepath.Join(os.Getenv("ATOLL_CORPUS"), "kubefed", path)
}

func (s samples) applyFiles(paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		s.kubectl("apply", "--warnings-as-errors", "-f", kubeFedCorpus(path))
	}
}

func (s samples) awaitOnEach(object, path, first, second string) {
	s.t.Helper()
	s.first.awaitField(object, path, first)
	s.second.awaitField(object, path, second)
}

// awaitCommonCopies waits for what the samples of both generations have.
func (s samples) awaitCommonCopies() {
	s.t.Helper()
	s.awaitOnEach("deploy/test-deployment", ".spec.replicas", "3", "5")
	s.awaitOnEach("configmap/test-configmap", ".data", `{"A":"ala ma kota"}`, `{"foo":"bar"}`)
	s.awaitOnEach("service/test-service", ".spec.type", "NodePort", "NodePort")
}

func TestKubeFedsSamplesOf2018ApplyUnchangedAndTakeEffect(t *testing.T) {
	t.Parallel()
	s := newSamples(t, newFederation(t))
	s.applyFiles("2018-08/federatedtypes", "2018-08/sample1/federatednamespace-template.yaml", "2018-08/sample1")
	s.awaitCommonCopies()
	s.awaitOnEach("secret/test-secret", ".type} {.data.A", "Opaque YWxhIG1hIGtvdGE=", "Opaque")
	const configs = "federatedtypeconfigs.core.federation.k8s.io"
	s.await("ingresses.extensions", "get", configs, "-o", `jsonpath={.items[?(@.status.propagationController=="NotRunning")].metadata.name}`)
	contains(t, s.get(configs+"/ingresses.extensions", ".status"), "extensions/v1beta1 Ingress is gone from Kubernetes")

	s.applyFiles("v0.0.2")
	s.awaitOnEach("deploy/test-deployment", ".spec.replicas", "4", "6")
}

func TestKubeFedsLastSamplesApplyUnchangedAndTakeEffect(t *testing.T) {
	t.Parallel()
	s := newSamples(t, newFederation(t))
	s.applyFiles("v0.10.0/kubefedconfig.yaml", "v0.10.0/federatedtypeconfig.yaml", "v0.10.0/sample1/namespace.yaml", "v0.10.0/sample1", "v0.6.1")
	s.awaitCommonCopies()
	s.awaitOnEach("deploy/test-deployment", ".spec.template.spec.containers[0].image", "nginx", "nginx:1.17.0-alpine")
	s.awaitOnEach("clusterrole/test-clusterrole", ".rules[0].verbs[0]", "*", "*")
	inside := s.in("test-namespace")
	contains(t, inside.awaitPropagation("fing/test-ingress", "False CheckClusters ComputeResourceFailed ComputeResourceFailed"), "extensions/v1beta1, which is gone from Kubernetes")
	inside.awaitField("servicednsrecord/test-service", ".status.domain} {.status.dns[*].cluster", "your.domain.name cluster1 cluster2")

	s.applyFiles("v0.10.0/federateddeployment-rsp.yaml")
	s.awaitOnEach("deploy/test-deployment", ".spec.replicas", "4", "6")
}

func TestKubeFedsSamplesGiveTheSameCopiesOnceConverted(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"2018-08/sample1", "v0.10.0/sample1"} {
		s := newSamples(t, newWorkspace(t))
		s.apply(s.atoll("kubefed", "convert", "-f", kubeFedCorpus(folder)))
		s.atoll("status", "--wait")
		s.awaitCommonCopies()
	}
}
