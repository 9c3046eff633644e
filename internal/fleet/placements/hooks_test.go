package placements

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/atoll-dev/atoll/internal/fleet/helm"
)

func TestWhatAHookNamesArrivesNoLaterThanTheHook(t *testing.T) {
	parse := func(text string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	job := func(name, sources string) *unstructured.Unstructured {
		return parse(`{apiVersion: batch/v1, kind: Job, metadata: {name: ` + name + `}, spec: {template: {spec: {containers: [{envFrom: [` + sources + `]}]}}}}`)
	}
	phases := map[string]int{}
	for object, phase := range phasesAround(keptHooks(helm.Record{
		PreInstall: []*unstructured.Unstructured{
			job("first", "{configMapRef: {name: template}}, {secretRef: {name: later-hook}}"), job("second", "{configMapRef: {name: template}}"),
		},
		PostInstall: []*unstructured.Unstructured{parse(`{apiVersion: v1, kind: Secret, metadata: {name: later-hook}}`), job("last", "{configMapRef: {name: in-time}}")},
	})) {
		phases[object.Name] = phase
	}
	first := phases["first"]
	if phases["template"] != first || phases["later-hook"] != first || first >= phases["second"] || phases["second"] >= 0 || phases["in-time"] != 0 || phases["last"] <= 0 {
		t.Errorf("the phases are %v", phases)
	}
}
