package console

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

const hiddenValue = "(hidden)"

// hideSecrets replaces what an object holds of a Secret's values, and reports whether it held any.
func hideSecrets(object *unstructured.Unstructured) bool {
	var h hider
	spec, _ := object.Object["spec"].(map[string]any)
	switch kind := object.GroupVersionKind(); {
	case kind.Group == "" && kind.Kind == "Secret":
		h.values(object.Object)
	case kind.Kind == "FederatedSecret":
		template, _ := spec["template"].(map[string]any)
		h.values(template)
		for _, override := range objectsIn(spec["overrides"]) {
			h.field(override, "clusterOverrides")
		}
	case kind.Group == fleetv1.GroupName:
		for _, override := range objectsIn(spec["overrides"]) {
			if target, _, _ := unstructured.NestedString(override, "target", "kind"); target == "Secret" {
				h.field(override, "patch")
				h.field(override, "jsonPatch")
			}
		}
	}
	if h.hid {
		h.lastApplied(object.Object)
	}
	return h.hid
}

type hider struct{ hid bool }

func (h *hider) field(object map[string]any, name string) {
	if _, has := object[name]; has {
		object[name], h.hid = hiddenValue, true
	}
}

// values hides those of a Secret, and keeps their keys.
func (h *hider) values(secret map[string]any) {
	for _, name := range []string{"data", "stringData"} {
		values, _ := secret[name].(map[string]any)
		for key := range values {
			h.field(values, key)
		}
	}
	h.lastApplied(secret)
}

// lastApplied hides the annotation in which kubectl repeats the whole object.
func (h *hider) lastApplied(object map[string]any) {
	metadata, _ := object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	h.field(annotations, corev1.LastAppliedConfigAnnotation)
}

func objectsIn(list any) (objects []map[string]any) {
	entries, _ := list.([]any)
	for _, entry := range entries {
		if object, ok := entry.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
