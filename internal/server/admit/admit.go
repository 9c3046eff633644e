// Package admit gives admission checks the Go types of the custom resources that are built into the hub.
package admit

import (
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/atoll-dev/atoll/internal/store"
)

// Typed returns a copy of a request's object as its Go type, or a refusal that names the field which does not fit.
func Typed[T store.Typed](object runtime.Object) (T, error) {
	result := store.New[T]()
	encoded, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(encoded, result)
	}
	if err != nil {
		return result, apierrors.NewBadRequest("this is not a valid " + object.GetObjectKind().GroupVersionKind().Kind + ": " + err.Error())
	}
	return result, nil
}

// Edit changes a request's object as its Go type.
func Edit[T store.Typed](object *unstructured.Unstructured, change func(T) error) error {
	edited, err := Typed[T](object)
	if err == nil {
		err = change(edited)
	}
	if err == nil {
		object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(edited)
	}
	return err
}
