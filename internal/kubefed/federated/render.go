package federated

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// OverrideError is a failure of Render that the overrides, and not the template, are to blame for.
type OverrideError struct{ error }

// Overridden reports whether a cluster's content may differ from the template.
func (o Object) Overridden(cluster string) bool {
	return o.Values[cluster] != nil || len(o.patchFor(cluster)) > 0
}

// IsBare reports whether a cluster's copy gets no labels, no annotations and no overrides.
func (o Object) IsBare(cluster string) bool {
	template := unstructured.Unstructured{Object: o.Template}
	return len(template.GetLabels())+len(template.GetAnnotations()) == 0 && !o.Overridden(cluster)
}

func (o Object) patchFor(cluster string) []kinds.Operation {
	if i := slices.IndexFunc(o.Patches, func(p kinds.ClusterOverrides) bool { return p.ClusterName == cluster }); i >= 0 {
		return o.Patches[i].ClusterOverrides
	}
	return nil
}

// Render returns the plain object that a cluster should have, or the template's if the name is empty. replicas,
// unless it is nil, is the cluster's share, and beats any override.
func (o Object) Render(cluster string, replicas *int64) (*unstructured.Unstructured, error) {
	if o.Mistake != "" {
		return nil, OverrideError{errors.New(o.Mistake)}
	}
	object := &unstructured.Unstructured{Object: map[string]any{}}
	if o.Template != nil {
		object.Object = runtime.DeepCopyJSON(o.Template)
	}
	if err := o.identify(object); err != nil {
		return nil, err
	}
	if err := o.override(object, cluster); err != nil {
		return nil, OverrideError{err}
	}
	if replicas != nil {
		if unstructured.SetNestedField(object.Object, *replicas, "spec", "replicas") != nil {
			return nil, errors.New("spec is not an object")
		}
	}
	setsReplicas := slices.ContainsFunc(o.patchFor(cluster), func(op kinds.Operation) bool { return op.Path == "/spec/replicas" })
	if o.RetainReplicas && replicas == nil && !setsReplicas {
		ignored := strings.TrimPrefix(object.GetAnnotations()[fleetv1.IgnoreAnnotation]+",.spec.replicas", ",")
		if err := unstructured.SetNestedField(object.Object, ignored, "metadata", "annotations", fleetv1.IgnoreAnnotation); err != nil {
			return nil, err
		}
	}
	return object, checkShape(object)
}

// identify gives content its kind and name, and leaves of its metadata only what a copy has.
func (o Object) identify(object *unstructured.Unstructured) error {
	written, _ := object.Object["metadata"].(map[string]any)
	metadata := map[string]any{"name": o.Name}
	for _, field := range []string{"labels", "annotations"} {
		if written[field] == nil {
			continue
		}
		if _, _, err := unstructured.NestedStringMap(written, field); err != nil {
			return fmt.Errorf("metadata.%s must map names to strings; put numbers and booleans in quotes", field)
		}
		metadata[field] = written[field]
	}
	object.Object["metadata"] = metadata
	delete(object.Object, "status")
	object.SetNamespace(o.Namespace)
	object.SetKind(o.Type.Target.Kind)
	object.SetAPIVersion(cmp.Or(object.GetAPIVersion(), o.Type.Target.GroupVersion().String()))

	version, err := schema.ParseGroupVersion(object.GetAPIVersion())
	switch kind := version.WithKind(o.Type.Target.Kind); {
	case err == nil && version == o.Type.Target.GroupVersion():
		return nil
	case err == nil && IsGone(kind):
		return fmt.Errorf("%s %s is gone from Kubernetes; write it for %s", version, kind.Kind, o.Type.Target.GroupVersion())
	case err != nil || version.Group != o.Type.Target.Group:
		return fmt.Errorf("the apiVersion must be in the group of %s", o.Type.Target.GroupVersion())
	}
	return nil
}

// IsGone reports whether Kubernetes once had a kind in a version, and serves it no longer.
func IsGone(kind schema.GroupVersionKind) bool {
	object, _ := scheme.Scheme.New(kind)
	lifecycle, removed := object.(interface{ APILifecycleRemoved() (major, minor int) })
	if !removed {
		return false
	}
	_, minor := lifecycle.APILifecycleRemoved()
	return minor <= lastRemoval
}

// lastRemoval is the minor version of Kubernetes by which every version of KubeFed's time that is gone had gone.
const lastRemoval = 32

func (o Object) override(object *unstructured.Unstructured, cluster string) error {
	if value := o.Values[cluster]; value != nil {
		if unstructured.SetNestedField(object.Object, value, o.Type.OverridePath...) != nil {
			return fmt.Errorf("the template has no place for %s", strings.Join(o.Type.OverridePath, "."))
		}
	}
	for _, operation := range o.patchFor(cluster) {
		if err := apply(object, operation); err != nil {
			return err
		}
	}
	return o.identify(object)
}

func apply(object *unstructured.Unstructured, operation kinds.Operation) error {
	operation.Op = cmp.Or(operation.Op, "replace")
	if !strings.HasPrefix(operation.Path, "/") {
		return fmt.Errorf("the override's path %q must be a JSON pointer, such as /spec/replicas", operation.Path)
	}
	// KubeFed patched an object that had the member's annotations, so a template needed none of its own.
	metadata, _ := object.Object["metadata"].(map[string]any)
	for _, field := range []string{"labels", "annotations"} {
		if metadata != nil && metadata[field] == nil && strings.HasPrefix(operation.Path, "/metadata/"+field+"/") {
			metadata[field] = map[string]any{}
		}
	}
	step, stepErr := json.Marshal([]kinds.Operation{operation})
	document, documentErr := json.Marshal(object.Object)
	patch, err := jsonpatch.DecodePatch(step)
	if err := errors.Join(stepErr, documentErr, err); err != nil {
		return err
	}
	if document, err = patch.Apply(document); err != nil {
		return fmt.Errorf("the override cannot %s %s: the object has no such path", operation.Op, operation.Path)
	}
	object.Object = nil
	return json.Unmarshal(document, &object.Object)
}

// checkShape explains the one form that KubeFed's own samples have and Kubernetes has dropped.
func checkShape(object *unstructured.Unstructured) error {
	if object.GroupVersionKind().GroupKind().String() == "Ingress.networking.k8s.io" && hasField(object.Object["spec"], "serviceName") {
		return errors.New("a backend with serviceName and servicePort belongs to extensions/v1beta1, which is gone from Kubernetes; " +
			"for networking.k8s.io/v1 write service.name and service.port.number, and give each path a pathType")
	}
	return nil
}

func hasField(node any, name string) bool {
	switch node := node.(type) {
	case []any:
		return slices.ContainsFunc(node, func(item any) bool { return hasField(item, name) })
	case map[string]any:
		for key, value := range node {
			if key == name || hasField(value, name) {
				return true
			}
		}
	}
	return false
}
