package federated_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

func parse[T any](t *testing.T, spec string) *T {
	t.Helper()
	object := new(T)
	encoded, err := utilyaml.ToJSON([]byte("metadata: {name: web, namespace: shop}\nspec: {" + spec + "}"))
	if err := errors.Join(err, json.Unmarshal(encoded, object)); err != nil {
		t.Fatal(err)
	}
	return object
}

func typeOf(kind string, legacy bool) kinds.Type {
	all := kinds.Defaults()
	return all[slices.IndexFunc(all, func(t kinds.Type) bool { return t.Target.Kind == kind && t.Legacy() == legacy })]
}

// rendered returns a cluster's content as JSON, or the error.
func rendered(o federated.Object, cluster string) string {
	object, err := o.Render(cluster, nil)
	if err != nil {
		return "error: " + err.Error()
	}
	encoded, _ := json.Marshal(object.Object)
	return string(encoded)
}

func TestAListOfClustersBeatsASelectorAndNeitherSelectsNone(t *testing.T) {
	clusters := []federated.Cluster{{Name: "a", Labels: map[string]string{"env": "prod"}}, {Name: "b"}}
	for placement, want := range map[string]string{
		"": "", "clusterSelector: {}": "a b", "clusterSelector: {matchLabels: {env: prod}}": "a",
		"clusters: [], clusterSelector: {}": "", "clusters: [{name: b}, {name: unknown}], clusterSelector: {}": "b",
	} {
		selected, err := federated.Select(parse[kinds.Federated](t, "placement: {"+placement+"}").DeepCopy().Spec.Placement, clusters)
		if got := strings.Join(federated.Names(selected), " "); got != want || err != nil {
			t.Errorf("{%s} selects %q (%v), want %q", placement, got, err, want)
		}
	}
}

func TestAnObjectOfTheLastReleaseIsRenderedOrRefusedWithItsCause(t *testing.T) {
	on := func(operations string) string {
		return "overrides: [{clusterName: a, clusterOverrides: [" + operations + "]}]"
	}
	for _, c := range []struct{ kind, spec, want string }{
		{"ConfigMap", "template: {metadata: {name: other, namespace: other, annotations: {k: v}, finalizers: [x]}}", `"metadata":{"annotations":{"k":"v"},"name":"web","namespace":"shop"}`},
		{"ConfigMap", "template: {data: {x: one}}, " + on("{path: /data/x, value: two}, {op: add, path: /data/z, value: three}"), `"data":{"x":"two","z":"three"}`},
		{"ConfigMap", on("{op: add, path: /metadata/annotations/k, value: v}"), `"annotations":{"k":"v"}`},
		{"ConfigMap", on("{op: remove, path: /data/x}"), "error: the override cannot remove /data/x"},
		{"ConfigMap", on("{path: data.x, value: one}"), "must be a JSON pointer"},
		{"ConfigMap", on("{path: /metadata/name, value: x}"), "cannot change /metadata/name"},
		{"ConfigMap", on("{path: /metadata, value: {namespace: other}}"), `"metadata":{"name":"web","namespace":"shop"}`},
		{"ConfigMap", on("{path: /data, value: {}}, {path: /data, value: {}}"), "the path /data twice"},
		{"ConfigMap", "overrides: [{clusterName: b}, {clusterName: b}]", "list cluster b twice"},
		{"ConfigMap", "template: {metadata: {labels: {version: 1}}}", "put numbers and booleans in quotes"},
		{"ConfigMap", "template: {apiVersion: example.com/v1}", "must be in the group of v1"},
		{"Deployment", "retainReplicas: true, template: {spec: {replicas: 1}}", `"fleet.atoll.dev/ignore":".spec.replicas"`},
		{"Deployment", "retainReplicas: true, template: {spec: {replicas: 1}}, " + on("{path: /spec/replicas, value: 2}"), `"metadata":{"name":"web","namespace":"shop"},"spec":{"replicas":2}`},
		{"Deployment", "template: {apiVersion: apps/v1beta2}", "apps/v1beta2 Deployment is gone from Kubernetes; write it for apps/v1"},
		{"Ingress", "template: {spec: {backend: {serviceName: web, servicePort: 80}}}", "extensions/v1beta1, which is gone"},
	} {
		if got := rendered(federated.New(typeOf(c.kind, false), parse[kinds.Federated](t, c.spec)), "a"); !strings.Contains(got, c.want) {
			t.Errorf("{%s} gives %s, want %s in it", c.spec, got, c.want)
		}
	}
}

func TestALegacyOverrideReplacesTheWholeFieldInEitherSpellingAndTheFirstWins(t *testing.T) {
	template := parse[kinds.Template](t, "template: {data: {x: one}}")
	with := func(overrides string) federated.Object {
		return federated.NewLegacy(typeOf("ConfigMap", true), template, nil, parse[kinds.LegacyOverride](t, "overrides: ["+overrides+"]"))
	}
	object := with("{clustername: a, data: {k: first}}, {clusterName: a, data: {k: second}}, {clusterName: b, data: {}}")
	for cluster, want := range map[string]string{"a": `"data":{"k":"first"}`, "b": `"data":{}`, "c": `"data":{"x":"one"}`} {
		if got := rendered(object, cluster); !strings.Contains(got, want) {
			t.Errorf("cluster %s gets %s, want %s in it", cluster, got, want)
		}
	}
	if got := rendered(with("{clusterName: a, dta: {}}"), "a"); !strings.Contains(got, `has the field "dta"`) {
		t.Errorf("a misspelt field gives %s", got)
	}
}
