// Package dryrun tells what "kubectl apply" would store, and stores nothing.
package dryrun

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes/scheme"
)

// Apply returns an object of a file as the workspace would store it, with its defaults and after its
// admission. One whose namespace does not exist yet comes back as it was written, if it is valid.
func Apply(info *resource.Info) (map[string]any, error) {
	helper := resource.NewHelper(info.Client, info.Mapping).DryRun(true).WithFieldManager("kubectl").WithFieldValidation(metav1.FieldValidationStrict)
	live, err := helper.Get(info.Namespace, info.Name)
	var applied runtime.Object
	switch {
	case apierrors.IsNotFound(err):
		if applied, err = helper.Create(info.Namespace, true, info.Object); apierrors.IsNotFound(err) {
			applied, err = info.Object, checkElsewhere(helper, info.Object)
		}
	case err == nil:
		applied, err = update(helper, info, live)
	}
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(applied)
}

// checkElsewhere has the namespace default judge an object. Any refusal but an invalid field is about that namespace.
func checkElsewhere(helper *resource.Helper, object runtime.Object) error {
	object = object.DeepCopyObject()
	if err := meta.NewAccessor().SetNamespace(object, metav1.NamespaceDefault); err != nil {
		return err
	}
	if _, err := helper.Create(metav1.NamespaceDefault, true, object); apierrors.IsInvalid(err) {
		return err
	}
	return nil
}

// update applies in the way that the object was last applied, so that a field which the file has lost goes.
func update(helper *resource.Helper, info *resource.Info, live runtime.Object) (runtime.Object, error) {
	written, err := runtime.Encode(unstructured.UnstructuredJSONScheme, info.Object)
	if err != nil {
		return nil, err
	}
	annotations, _ := meta.NewAccessor().Annotations(live)
	last := annotations[corev1.LastAppliedConfigAnnotation]
	if last == "" {
		return helper.Patch(info.Namespace, info.Name, types.ApplyPatchType, written, &metav1.PatchOptions{Force: new(true)})
	}
	current, err := runtime.Encode(unstructured.UnstructuredJSONScheme, live)
	if err != nil {
		return nil, err
	}
	patchType, patch, err := threeWay(info.Mapping.GroupVersionKind, []byte(last), written, current)
	if err != nil {
		return nil, err
	}
	return helper.Patch(info.Namespace, info.Name, patchType, patch, nil)
}

func threeWay(kind schema.GroupVersionKind, last, written, current []byte) (types.PatchType, []byte, error) {
	typed, notBuiltIn := scheme.Scheme.New(kind)
	if notBuiltIn != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, written, current)
		return types.MergePatchType, patch, err
	}
	keys, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(last, written, current, keys, true)
	return types.StrategicMergePatchType, patch, err
}
