package member

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// copyOn returns a Deployment as the nth member of a fleet would send it.
func copyOn(t *testing.T, n int, image string, into runtime.Object) *Object {
	text := fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "Deployment",
		"metadata": {"name": "web", "namespace": "shop", "uid": "uid-%[1]d", "resourceVersion": "%[1]d", "creationTimestamp": "2026-01-0%[1]dT00:00:00Z",
			"labels": {"app": "web"}, "annotations": {"note": "n", "fleet.atoll.dev/revision": "term.%[1]d"},
			"managedFields": [{"manager": "atoll", "time": "2026-02-0%[1]dT00:00:00Z", "fieldsV1": {"f:spec": {}}}, {"manager": "timeless"}]},
		"spec": {"template": {"spec": {"containers": [{"name": "web", "image": %[2]q}]}}},
		"status": {"replicas": %[1]d}}`, n, image)
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatal(err)
	}
	object, err := NewObject(into)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestCopiesShareTheirContentAndEachComesBackWhole(t *testing.T) {
	for name, empty := range map[string]func() runtime.Object{
		"built-in": func() runtime.Object { return &appsv1.Deployment{} },
		"custom":   func() runtime.Object { return &unstructured.Unstructured{} },
	} {
		t.Run(name, func(t *testing.T) {
			all, images := newShapes(), []string{"web:1", "web:1", "web:2", "web:1"}
			var kept []*packed
			for i, image := range images {
				object := copyOn(t, i+1, image, empty())
				if kept = append(kept, all.pack(object)); !reflect.DeepEqual(object, copyOn(t, i+1, image, empty())) {
					t.Errorf("packing changed the object: %+v", object)
				}
			}
			for i, image := range images {
				if got, want := kept[i].object(), copyOn(t, i+1, image, empty()); !reflect.DeepEqual(got, want) {
					t.Errorf("member %d has\n%+v\nwant\n%+v", i+1, got, want)
				}
				if shares := kept[i].shape == kept[0].shape; shares != (image == images[0]) {
					t.Errorf("member %d with %s shares the shape of %s: %t", i+1, image, images[0], shares)
				}
			}
		})
	}
}

func TestCopiesWhoseManagersOwnOtherFieldsShareNoShape(t *testing.T) {
	all, other := newShapes(), copyOn(t, 2, "web:1", &appsv1.Deployment{})
	other.ManagedFields[0].FieldsV1.SetRawString(`{"f:metadata": {}}`)

	if one := all.pack(copyOn(t, 1, "web:1", &appsv1.Deployment{})); all.pack(other).shape == one.shape {
		t.Error("they share one")
	}
}

func TestContentIsTheSameOnlyIfEveryValueIs(t *testing.T) {
	texts := []string{`{}`, `[]`, `null`, `1`, `"1"`, `{"a": null}`, `{"b": null}`, `{"a": [1, 2]}`, `{"a": [2, 1]}`, `{"a": [1]}`, `{"a": {"b": true}}`}
	for _, one := range texts {
		for _, other := range texts {
			var a, b any
			if err := errors.Join(json.Unmarshal([]byte(one), &a), json.Unmarshal([]byte(other), &b)); err != nil {
				t.Fatal(err)
			}
			if isSame(a, b) != (one == other) {
				t.Errorf("%s and %s are the same: %t", one, other, isSame(a, b))
			}
		}
	}
}
