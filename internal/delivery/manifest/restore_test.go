package manifest

import (
	"encoding/json"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

func TestStoredContentIsRestoredToTheSameManifest(t *testing.T) {
	maker := NewMaker()
	for _, text := range []string{
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, labels: {a: b}}, spec: {replicas: 3, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1", ports: [{containerPort: 80}]}]}}}}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: shop}, imagePullSecrets: [{name: registry}]}`,
		`{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: shop, uid: "1"}, spec: {template: {spec: {containers: [{name: app, image: app}]}}}}`,
		`{apiVersion: example.com/v1, kind: Oven, metadata: {name: one, namespace: shop}, spec: {serial: 9007199254740993, heat: 0.5}}`,
	} {
		object := &unstructured.Unstructured{}
		encoded, err := yaml.YAMLToJSON([]byte(text))
		if err == nil {
			err = object.UnmarshalJSON(encoded)
		}
		if typed, builtIn := maker.defaulted(object); builtIn {
			object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		}
		if err != nil {
			t.Fatal(err)
		}
		made, err := maker.Make(object, stamp.Owner{Hub: "hub", Workspace: "team"}, "origin")
		if err != nil {
			t.Fatal(err)
		}
		var stored map[string]any
		if encoded, err = json.Marshal(made.Unhashed()); err == nil {
			err = utiljson.Unmarshal(encoded, &stored)
		}
		if err != nil {
			t.Fatal(err)
		}
		restored, err := maker.Restore(stored)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(restored.Body, made.Body) || !restored.Fields.Equals(made.Fields) || len(restored.Defaults) != len(made.Defaults) {
			t.Errorf("made\n%+v\nand restored\n%+v", made, restored)
		}
	}
}
