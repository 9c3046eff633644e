package manifest

import (
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

// MakeUnstored is Make for an object that no server has stored, such as a template. The result is that of the
// same object applied to the workspace: nothing in it counts as the hub's allocation.
func (m *Maker) MakeUnstored(object *unstructured.Unstructured, owner stamp.Owner, origin string) (*Manifest, error) {
	typed, err := m.scheme.New(object.GroupVersionKind())
	if err != nil {
		// Its kind is not built in, so there is nothing to fill in.
		return m.Make(object, owner, origin)
	}
	encoded, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	unknown, err := kjson.UnmarshalStrict(encoded, typed)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return nil, err
	}
	m.scheme.Default(typed)
	if secret, ok := typed.(*corev1.Secret); ok {
		settleData(secret)
	}
	stored := &unstructured.Unstructured{}
	if stored.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
		return nil, err
	}
	if kind := object.GetKind(); kind == "Service" || kind == "Pod" {
		if err := m.markWritten(stored); err != nil {
			return nil, err
		}
	}
	return m.Make(stored, owner, origin)
}

// settleData does to a Secret what storing it does.
func settleData(secret *corev1.Secret) {
	data := map[string][]byte{}
	for key, value := range secret.Data {
		data[key] = append([]byte{}, value...)
	}
	for key, text := range secret.StringData {
		data[key] = append([]byte{}, text...)
	}
	secret.Data, secret.StringData = data, nil
}

// markWritten gives all of an object's fields a manager.
func (m *Maker) markWritten(object *unstructured.Unstructured) error {
	fields, err := m.leaves(object)
	if err != nil {
		return err
	}
	encoded, err := fields.ToJSON()
	if err != nil {
		return err
	}
	written := &metav1.FieldsV1{}
	if err := written.UnmarshalJSON(encoded); err != nil {
		return err
	}
	object.SetManagedFields([]metav1.ManagedFieldsEntry{{FieldsV1: written}})
	return nil
}
