package manifest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

// Unhashed returns a copy of the content without its hash, which is all that Restore needs.
func (m *Manifest) Unhashed() map[string]any {
	body := runtime.DeepCopyJSON(m.Body)
	unstructured.RemoveNestedField(body, "metadata", "annotations", stamp.HashAnnotation)
	return body
}

// Restore returns the Manifest of content from Unhashed. Unless that was edited, the hash is as it was.
func (m *Maker) Restore(body map[string]any) (*Manifest, error) {
	sent := &unstructured.Unstructured{Object: body}
	base := &Manifest{Kind: sent.GroupVersionKind(), Body: body}
	if typed, builtIn := m.defaulted(sent); builtIn {
		full, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		if err != nil {
			return nil, err
		}
		delete(full, "status")
		full["metadata"] = body["metadata"]
		if base.Defaults, err = m.defaults(&unstructured.Unstructured{Object: full}, sent); err != nil {
			return nil, err
		}
	}
	return m.Vary(base, base.Unstamped())
}
