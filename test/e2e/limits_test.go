package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestEachLimitRefusesByNameAndOnlyTheHubsAdminSetsIt(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.makeAdmin(developer)
	set := func(by *shell, setting string) result {
		return by.tryKubectl("annotate", "--overwrite", "logicalcluster/cluster", "limits.atoll.dev/"+setting)
	}
	set(s.as(developer), "objects=1G").fails(t, "only the hub writes it")
	set(s, "objects=many").fails(t, "wants a whole number")
	set(s, "object=1").fails(t, "there is no limit")
	s.tryKubectl("annotate", "--overwrite", "logicalcluster/cluster", "kcp.io/path=root").fails(t, "only the hub writes it")

	s.kubectl("create", "namespace", "doomed")
	s.kubectl("create", "configmap", "inside", "-n", "doomed")
	definition := `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: caps.example.com}, spec: {group: example.com,
		scope: Cluster, names: {kind: Cap, plural: caps}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	for limit, try := range map[string]func() result{
		"objects":  func() result { return s.tryKubectl("create", "configmap", "counted") },
		"bytes":    func() result { return s.tryKubectl("annotate", "configmap/inside", "-n", "doomed", "more=bytes") },
		"children": func() result { return s.tryAtoll("workspace", "create", "child") },
		"depth":    func() result { return s.tryAtoll("workspace", "create", "deep") },
		"crds":     func() result { return s.tryApply(definition) },
	} {
		set(s, limit+"=0").succeeds(t)
		try().fails(t, fmt.Sprintf("limit %q of 0", limit))
		set(s, limit+"-").succeeds(t)
		try().succeeds(t)
	}

	set(s, "watches=1").succeeds(t)
	first, err := s.client().CoreV1().Secrets("").Watch(t.Context(), metav1.ListOptions{})
	must(t, err)
	_, err = s.client().CoreV1().Secrets("").Watch(t.Context(), metav1.ListOptions{})
	contains(t, fmt.Sprint(err), `limit "watches" of 1`)
	first.Stop()
	set(s, "watches-").succeeds(t)

	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}`)
	set(s, "bytes=0").succeeds(t)
	s.kubectl("delete", "configmap/held", "--wait=false")
	s.tryKubectl("annotate", "configmap/held", "more=bytes").fails(t, `limit "bytes"`)
	s.kubectl("patch", "configmap/held", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	s.kubectl("delete", "namespace", "doomed")
}
