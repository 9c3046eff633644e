package kubefed_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/cli-runtime/pkg/resource"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/kubefed"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/fleet/override"
	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// failer is what tests and property tests share.
type failer interface{ Fatal(args ...any) }

func must[T any](value T, err error) func(failer) T {
	return func(t failer) T {
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func parse[T any](t failer, text string) *T {
	object := new(T)
	encoded, err := yaml.YAMLToJSON([]byte(text))
	return must(object, errors.Join(err, json.Unmarshal(encoded, object)))(t)
}

func convert(t failer, manifests ...string) (kubefed.Conversion, error) {
	var objects []*unstructured.Unstructured
	for _, text := range manifests {
		objects = append(objects, parse[unstructured.Unstructured](t, text))
	}
	return kubefed.Convert(objects, "")
}

func manifestOf(kind kinds.Resource, name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: shop, name: %s}, spec: {%s}}", kind.GroupVersion(), kind.Kind, name, spec)
}

func typeOf(kind string, legacy bool) kinds.Type {
	all := kinds.Defaults()
	return all[slices.IndexFunc(all, func(t kinds.Type) bool { return t.Target.Kind == kind && t.Legacy() == legacy })]
}

// sample is a template, the steps that a patch of it may have, and the fields that a legacy override may.
type sample struct {
	kind, template     string
	operations, values []string
}

var samples = []sample{{
	kind: "ConfigMap", template: `metadata: {annotations: {note: "${HOME}"}}, data: {a: one, b/c~: two}`,
	operations: []string{
		`{path: /data/a, value: "${cluster.name} $${x}"}`, `{op: remove, path: /data/b~1c~0}`, `{op: add, path: /metadata/labels, value: {k: v}}`,
		`{op: remove, path: /metadata/annotations}`, `{op: add, path: /immutable, value: true}`,
	},
	values: []string{`data: {}`, `data: {z: "${x}"}`},
}, {
	kind: "Secret", template: `type: Opaque, data: {a: b25l}`,
	operations: []string{`{path: /data, value: {a: null}}`, `{op: add, path: /stringData, value: {b: two}}`}, values: []string{`data: {a: null}`},
}, {
	kind: "Service", template: `spec: {type: NodePort, ports: [{name: http, port: 80}]}`,
	operations: []string{`{op: add, path: /spec/ports/0/nodePort, value: 30080}`, `{op: add, path: /spec/ports/-, value: {name: tls, port: 443}}`, `{path: /spec/type, value: LoadBalancer}`},
}, {
	kind: "Deployment",
	template: `spec: {replicas: 3, strategy: {type: RollingUpdate}, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
	  spec: {containers: [{name: app, image: app, imagePullPolicy: Always, envFrom: [{configMapRef: {name: o0}}]}]}}}`,
	operations: []string{
		`{path: /spec/replicas, value: 0}`, `{path: /spec/template/spec/containers/0/image, value: "app:2"}`, `{path: /spec/strategy/type, value: Recreate}`,
		`{op: add, path: /spec/template/spec/containers/0/resources, value: {limits: {cpu: 0.5}}}`, `{op: add, path: /spec/template/spec/containers/-, value: {name: side, image: side}}`,
	},
	values: []string{"replicas: 0", "replicas: 5"},
}}

var names = []string{"a", "b", "c", "unknown"}

func some(t *rapid.T, all []string, format string) string {
	var picked []string
	for _, one := range all {
		if rapid.Bool().Draw(t, one) {
			picked = append(picked, fmt.Sprintf(format, one))
		}
	}
	return strings.Join(picked, ", ")
}

func drawPlacement(t *rapid.T) string {
	terms := rapid.SampledFrom([]string{
		"clusters: [" + some(t, names, "{name: %s}") + "]", "clusterSelector: {}", "clusterSelector: {matchLabels: {env: prod}}", "clusterSelector: {matchLabels: {env: test}}",
		"clusterSelector: {matchExpressions: [{key: env, operator: NotIn, values: [test]}]}", "clusters: [{name: a}], clusterSelector: {}", "",
	}).Draw(t, "placement")
	return "placement: {" + terms + "}"
}

// drawObject returns an object's manifests, and what the hub makes of them.
func drawObject(t *rapid.T, name string) ([]string, federated.Object) {
	s := rapid.SampledFrom(samples).Draw(t, "sample")
	kind, template := typeOf(s.kind, rapid.Bool().Draw(t, "legacy")), "template: {"+strings.ReplaceAll(s.template, "\n\t", "")+"}"
	var overrides []string
	if !kind.Legacy() {
		for _, cluster := range names {
			overrides = append(overrides, fmt.Sprintf("{clusterName: %s, clusterOverrides: [%s]}", cluster, some(t, s.operations, "%s")))
		}
		retains := s.kind == "Deployment" && rapid.Bool().Draw(t, "retains")
		whole := manifestOf(kind.Template, name, fmt.Sprintf("%s, %s, retainReplicas: %v, overrides: [%s]", template, drawPlacement(t), retains, strings.Join(overrides, ", ")))
		return []string{whole}, federated.New(kind, parse[kinds.Federated](t, whole))
	}
	spelling := rapid.SampledFrom([]string{"clusterName", "clustername"}).Draw(t, "spelling")
	for _, value := range s.values {
		overrides = append(overrides, fmt.Sprintf("{%s: %s, %s}", spelling, rapid.SampledFrom(names).Draw(t, "cluster"), value))
	}
	parts := []string{manifestOf(kind.Template, name, template), manifestOf(kind.Placement, name, spelling+"s: ["+some(t, names, "%s")+"]")}
	var values *kinds.LegacyOverride
	if kind.Override.Exists() {
		parts = append(parts, manifestOf(kind.Override, name, "overrides: ["+strings.Join(overrides, ", ")+"]"))
		values = parse[kinds.LegacyOverride](t, parts[2])
	}
	return parts, federated.NewLegacy(kind, parse[kinds.Template](t, parts[0]), parse[kinds.LegacyPlacement](t, parts[1]), values)
}

// copies holds content by cluster, kind and name.
type copies map[string]map[string]any

// placed returns the copies that the Placements of a conversion select, made by the fleet's own code.
func placed(t failer, maker *manifest.Maker, conversion kubefed.Conversion, clusters []federated.Cluster) copies {
	all := copies{}
	for _, object := range conversion.Objects {
		if object.GetKind() != "Placement" {
			continue
		}
		placement := &fleetv1.Placement{}
		must(0, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, placement))(t)
		for _, plain := range conversion.Objects {
			id := delivery.ObjectID{GroupKind: plain.GroupVersionKind().GroupKind(), Namespace: plain.GetNamespace(), Name: plain.GetName()}
			for _, cluster := range clusters {
				if !delivery.Selects(placement.Spec.Resources, id, plain.GetLabels()) || !placement.Spec.Clusters.Terms().Matches(cluster.Name, cluster.Labels) {
					continue
				}
				base := must(maker.MakeUnstored(plain, stamp.Owner{}, ""))(t)
				patches := must(override.For(placement.Spec.Overrides, base, override.Cluster(cluster)))(t)
				all[fmt.Sprint(cluster.Name, " ", id)] = must(maker.Vary(base, must(override.Apply(maker, base, patches))(t)))(t).Unstamped()
			}
		}
	}
	return all
}

func TestTheOriginalAndTheConvertedFormGiveTheSameCopies(t *testing.T) {
	maker, compared := manifest.NewMaker(), 0
	rapid.Check(t, func(t *rapid.T) {
		var clusters []federated.Cluster
		for _, name := range names[:3] {
			clusters = append(clusters, federated.Cluster{Name: name, Labels: map[string]string{"env": rapid.SampledFrom([]string{"prod", "test"}).Draw(t, "env")}})
		}
		manifests := []string{manifestOf(kinds.Namespaces.Template, "shop", drawPlacement(t))}
		home := must(federated.Select(parse[kinds.Federated](t, manifests[0]).Spec.Placement, clusters))(t)
		want := copies{}
		for i := range rapid.IntRange(1, 3).Draw(t, "objects") {
			parts, object := drawObject(t, fmt.Sprint("o", i))
			manifests = append(manifests, parts...)
			candidates := clusters
			if object.FollowsNamespace() {
				candidates = home
			}
			for _, cluster := range must(federated.Select(object.Placement, candidates))(t) {
				id := delivery.ObjectID{GroupKind: object.Type.Target.GroupKind(), Namespace: object.Namespace, Name: object.Name}
				want[fmt.Sprint(cluster.Name, " ", id)] = must(maker.MakeUnstored(must(object.Render(cluster.Name, nil))(t), stamp.Owner{}, ""))(t).Unstamped()
			}
		}
		conversion := must(convert(t, rapid.Permutation(manifests).Draw(t, "order")...))(t)
		if diff := cmp.Diff(want, placed(t, maker, conversion, clusters)); diff != "" {
			t.Fatalf("%s\nnotes: %q", diff, conversion.Notes)
		}
		compared += len(want)
	})
	if compared == 0 {
		t.Error("no copy was compared")
	}
}

func TestAConversionListsWhatItDoesNotCarryAndKeepsOtherObjects(t *testing.T) {
	deployments := typeOf("Deployment", false)
	conversion := must(convert(t,
		manifestOf(kinds.Namespaces.Template, "shop", "placement: {clusterSelector: {}}"),
		manifestOf(deployments.Template, "web", "template: {spec: {replicas: 1}}"),
		manifestOf(kinds.Preferences, "web", "targetKind: FederatedDeployment, totalReplicas: 10, clusters: {a: {weight: 2}, b: {weight: 3, maxReplicas: 7}}"),
		manifestOf(typeOf("ConfigMap", true).Placement, "lonely", "clusterNames: [a]"),
		manifestOf(typeOf("Ingress", false).Template, "old", "template: {spec: {backend: {serviceName: web}}}"),
		manifestOf(deployments.Template, "odd", "placement: {clusterSelector: {matchExpressions: [{key: env, operator: Is}]}}"),
		manifestOf(kinds.ServiceRecords[0], "web", "domainRef: fed"),
		"{apiVersion: core.kubefed.io/v1beta1, kind: KubeFedCluster, metadata: {name: a, labels: {env: prod}}}",
		"{apiVersion: types.kubefed.io/v1beta1, kind: FederatedOven, metadata: {name: hot}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: shop}}",
	))(t)
	var output []string
	for _, object := range conversion.Objects {
		output = append(output, fmt.Sprint(object.GetKind(), " ", object.GetName(), " ", string(must(json.Marshal(object.Object["spec"]))(t))))
	}
	want := []string{
		"Namespace shop null", "ConfigMap plain null", `Deployment web {"replicas":10}`,
		`ClusterPlacement namespace-shop {"clusters":{},"conflictPolicy":"Adopt","resources":[{"apiGroup":"","kind":"Namespace","name":"shop"}]}`,
		`Placement deployment-web {"clusters":{"names":["a","b"]},"conflictPolicy":"Adopt","replicas":{"mode":"Divide","weights":[{"clusters":{"names":["a"]},"weight":2},` +
			`{"clusters":{"names":["b"]},"max":7,"weight":3}]},"resources":[{"apiGroup":"apps","kind":"Deployment","name":"web"}]}`,
	}
	if diff := cmp.Diff(want, output); diff != "" {
		t.Error(diff)
	}
	for _, phrase := range []string{
		"shop/odd: it is left out: placement.clusterSelector", "shop/web: a Placement rounds", "shop/lonely: there is no FederatedConfigMap", "shop/old: it is left out: a backend with serviceName",
		"servicednsrecord shop/web: put the names", "atoll cluster join a --member-kubeconfig FILE --label env=prod", "federatedoven hot: no type config",
	} {
		if notes := strings.Join(conversion.Notes, "\n"); !strings.Contains(notes, phrase) {
			t.Errorf("want %q in:\n%s", phrase, notes)
		}
	}
}

func TestObjectsThatAreTooManyToNameAreSelectedByLabel(t *testing.T) {
	manifests := []string{manifestOf(kinds.Namespaces.Template, "shop", "placement: {clusterSelector: {}}")}
	for i := range 1001 {
		manifests = append(manifests, manifestOf(typeOf("ConfigMap", false).Template, fmt.Sprint("c", i), "placement: {clusterSelector: {}}"))
	}
	conversion := must(convert(t, manifests...))(t)
	entries, _, _ := unstructured.NestedSlice(conversion.Objects[len(conversion.Objects)-1].Object, "spec", "resources")
	if made := placed(t, manifest.NewMaker(), conversion, []federated.Cluster{{Name: "a"}}); len(entries) != 1 || len(made) != 1001 {
		t.Errorf("%d entries select %d objects, want 1 and 1001", len(entries), len(made))
	}
}

func TestInputThatWouldBeLostIsRefused(t *testing.T) {
	kind := typeOf("ConfigMap", false).Template
	for want, manifests := range map[string][]string{
		`unknown field "spec.placment"`: {manifestOf(kind, "x", "placment: {}")},
		`unknown field "spce"`:          {strings.Replace(manifestOf(kind, "x", ""), "spec:", "spce:", 1)},
		"spec.placement.clusters":       {manifestOf(kind, "x", "placement: {clusters: [a]}")},
		"shop/x is given twice":         {manifestOf(kind, "x", ""), manifestOf(kind, "x", "retainReplicas: true")},
		"no federated object":           {"{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}"},
	} {
		if _, err := convert(t, manifests...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnObjectWithoutANameIsRefusedWithItsFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "nameless.yaml")
	must(0, os.WriteFile(file, []byte("apiVersion: types.kubefed.io/v1beta1\nkind: FederatedConfigMap\n"), 0o600))(t)
	if _, err := kubefed.ReadFiles(resource.FilenameOptions{Filenames: []string{file}}); err == nil || !strings.Contains(err.Error(), `nameless.yaml: a FederatedConfigMap has the metadata.name ""`) {
		t.Errorf("got %v", err)
	}
}
