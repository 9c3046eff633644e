package override

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1", imagePullPolicy: IfNotPresent}, {name: proxy, image: "proxy:1"}]}}}}`
	oven   = `{apiVersion: example.com/v1, kind: Oven, metadata: {name: main, namespace: shop}, spec: {trays: [a, b], heat: 200}}`
	secret = `{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: shop}, data: {key: aHVudGVyMg==}}`
)

var maker = manifest.NewMaker()

func parsed[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func render(t *testing.T, object, overrides string) (base, variant *manifest.Manifest, err error) {
	t.Helper()
	if base, err = maker.Make(parsed[*unstructured.Unstructured](t, object), stamp.Owner{Hub: "h", Workspace: "w"}, "origin"); err != nil {
		t.Fatal(err)
	}
	patches, err := For(parsed[[]fleetv1.Override](t, overrides), base, Cluster{Name: "eu-1", Labels: map[string]string{"region": "eu", "example.com/odd": `"${x}`}})
	if err != nil {
		return base, nil, err
	}
	body, err := Apply(maker, base, patches)
	if err == nil {
		variant, err = maker.Vary(base, body)
	}
	return base, variant, err
}

func TestOverridesApplyInOrder(t *testing.T) {
	tests := map[string]struct{ object, overrides, want string }{
		"a built-in list is merged by key": {deployment, `[{patch: {spec: {template: {spec: {containers: [{name: proxy, image: "${cluster.labels.region}/proxy"}]}}}}}]`,
			`[{"image":"app:1","name":"app"},{"image":"eu/proxy","name":"proxy"}]`},
		"a custom list is replaced":  {oven, `[{patch: {spec: {trays: [c], heat: null}}}]`, `"spec":{"trays":["c"]}`},
		"the later one wins":         {oven, `[{patch: {spec: {heat: 1}}}, {jsonPatch: [{op: replace, path: /spec/heat, value: 2}]}]`, `"heat":2,`},
		"a default can be replaced":  {deployment, `[{jsonPatch: [{op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: Never}]}]`, `"imagePullPolicy":"Never"`},
		"a first label can be added": {oven, `[{jsonPatch: [{op: add, path: /metadata/labels/at, value: "${cluster.name}"}]}]`, `"at":"eu-1"`},
		"stamps outlive their map":   {oven, `[{patch: {metadata: {labels: null}}}]`, `"fleet.atoll.dev/hub":"h"`},
		"values stay text":           {oven, `[{patch: {spec: {a: "$${HOME} ${cluster.labels.example.com/odd}"}}}]`, `"a":"${HOME} \"${x}"`},
		"stringData becomes data":    {secret, `[{patch: {stringData: {at: "${cluster.name}"}}}]`, `"data":{"at":"ZXUtMQ==","key"`},
	}
	for name, test := range tests {
		_, variant, err := render(t, test.object, test.overrides)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got, _ := json.Marshal(variant.Body); !strings.Contains(string(got), test.want) {
			t.Errorf("%s: want %s in %s", name, test.want, got)
		}
	}
}

func TestAnOverrideThatChangesNothingKeepsTheHash(t *testing.T) {
	base, variant, err := render(t, deployment, `[{patch: {spec: {replicas: 2}}}, {clusters: {names: [us-1]}, patch: {spec: {replicas: 3}}}, {target: {kind: Service}, patch: {a: b}}]`)
	if err != nil || variant.Hash != base.Hash {
		t.Errorf("got %+v, %v; want %+v", variant, err, base)
	}
}

func TestAnOverrideThatDoesNotApplyNamesThePath(t *testing.T) {
	tests := []struct{ object, overrides, want string }{
		{deployment, `[{patch: {}}, {jsonPatch: [{op: replace, path: /spec/nope/deep, value: 1}]}]`, "overrides[1] does not apply: replace /spec/nope/deep"},
		{oven, `[{jsonPatch: [{op: replace, path: /spec/nope, value: 1}]}]`, "replace /spec/nope"},
		{deployment, `[{patch: {spec: {replica: 1}}}]`, ".spec.replica"},
		{deployment, `[{patch: {spec: {template: {spec: {containers: [{image: x}]}}}}}]`, "/spec/template/spec/containers"},
		{oven, `[{patch: {spec: {a: "${cluster.labels.zone}"}}}]`, `no label "zone"`},
		{oven, `[{patch: {metadata: {name: other}}}]`, "/metadata/name"},
		{oven, `[{patch: {kind: Stove}}]`, "/kind"},
		{oven, `[{patch: {metadata: {finalizers: [x]}}}]`, "/metadata/finalizers"},
		{oven, `[{jsonPatch: [{op: add, path: /metadata/labels, value: {fleet.atoll.dev/workspace: other}}]}]`, "fleet.atoll.dev/workspace"},
		{secret, `[{jsonPatch: [{op: test, path: /data/key, value: guess}]}]`, "test /data/key"},
	}
	for _, test := range tests {
		if _, _, err := render(t, test.object, test.overrides); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "aHVudGVy") {
			t.Errorf("%s: want %q, got %v", test.overrides, test.want, err)
		}
	}
}

func TestWhatCanNeverApplyIsRefusedAtOnce(t *testing.T) {
	for text, want := range map[string]string{
		`{patch: {data: {a: "${HOME}"}}}`:                                          "write $${",
		`{patch: {metadata: {annotations: {fleet.atoll.dev/stamp: null}}}}`:        "cannot change",
		`{jsonPatch: [{op: remove, path: /metadata/labels/fleet.atoll.dev~1hub}]}`: "cannot change",
		`{jsonPatch: [{op: replace, path: /metadata/namespace, value: x}]}`:        "cannot change",
		`{jsonPatch: [{op: add, path: spec, value: x}]}`:                           "begin with a slash",
		`{jsonPatch: [{op: add, path: /spec}]}`:                                    "needs a value",
	} {
		if err := Check(parsed[fleetv1.Override](t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}
