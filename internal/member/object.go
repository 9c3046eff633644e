package member

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Kind is a kind, and where a member serves it.
type Kind struct {
	schema.GroupVersionKind
	// Resource is the kind's plural.
	Resource string
}

// GroupVersionResource returns the kind's address in the API.
func (k Kind) GroupVersionResource() schema.GroupVersionResource {
	return k.GroupVersion().WithResource(k.Resource)
}

// Object is one version of an object on a member, of any kind. It is shared, and never changed.
type Object struct {
	metav1.ObjectMeta
	// Content is the whole object but for its managedFields. It is nil if only metadata was asked for.
	Content map[string]any
}

// NewObject converts what a Client or a metadata client received, which it may change.
func NewObject(received runtime.Object) (*Object, error) {
	switch received := received.(type) {
	case *metav1.PartialObjectMetadata:
		return &Object{ObjectMeta: received.ObjectMeta}, nil
	case *unstructured.Unstructured:
		object := &Object{Content: received.Object}
		metadata, _ := received.Object["metadata"].(map[string]any)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(metadata, &object.ObjectMeta); err != nil {
			return nil, fmt.Errorf("the member sent malformed metadata: %w", err)
		}
		delete(metadata, "managedFields")
		return object, nil
	case metav1.ObjectMetaAccessor:
		metadata, _ := received.GetObjectMeta().(*metav1.ObjectMeta)
		object := &Object{ObjectMeta: *metadata}
		metadata.ManagedFields = nil
		var err error
		object.Content, err = runtime.DefaultUnstructuredConverter.ToUnstructured(received)
		return object, err
	default:
		return nil, fmt.Errorf("the member sent a %T in place of an object", received)
	}
}

// ObjectsOf converts a list as NewObject does one object.
func ObjectsOf(list runtime.Object) ([]*Object, error) {
	var objects []*Object
	err := meta.EachListItem(list, func(item runtime.Object) error {
		object, err := NewObject(item)
		objects = append(objects, object)
		return err
	})
	return objects, err
}

// isAfter reports whether one resourceVersion is known to be later than another.
func isAfter(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order > 0
}
