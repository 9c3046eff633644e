package manifest

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	admissionregistrationv1 "k8s.io/kubernetes/pkg/apis/admissionregistration/v1"
	appsv1 "k8s.io/kubernetes/pkg/apis/apps/v1"
	autoscalingv1 "k8s.io/kubernetes/pkg/apis/autoscaling/v1"
	autoscalingv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"
	batchv1 "k8s.io/kubernetes/pkg/apis/batch/v1"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	discoveryv1 "k8s.io/kubernetes/pkg/apis/discovery/v1"
	flowcontrolv1 "k8s.io/kubernetes/pkg/apis/flowcontrol/v1"
	networkingv1 "k8s.io/kubernetes/pkg/apis/networking/v1"
	nodev1 "k8s.io/kubernetes/pkg/apis/node/v1"
	policyv1 "k8s.io/kubernetes/pkg/apis/policy/v1"
	rbacv1 "k8s.io/kubernetes/pkg/apis/rbac/v1"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	storagev1 "k8s.io/kubernetes/pkg/apis/storage/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func newDefaultingScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		appsv1.AddToScheme, autoscalingv1.AddToScheme, autoscalingv2.AddToScheme, batchv1.AddToScheme,
		corev1.AddToScheme, discoveryv1.AddToScheme, networkingv1.AddToScheme, policyv1.AddToScheme,
		rbacv1.AddToScheme, storagev1.AddToScheme, admissionregistrationv1.AddToScheme, flowcontrolv1.AddToScheme,
		nodev1.AddToScheme, schedulingv1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// withoutDefaults returns a copy of an object without the fields that defaulting puts back unchanged.
func (m *Maker) withoutDefaults(full *unstructured.Unstructured) *unstructured.Unstructured {
	object := full.DeepCopy()
	want, ok := m.defaulted(object)
	if !ok {
		return object
	}
	dropWhile(object.Object, func() bool {
		got, ok := m.defaulted(object)
		return ok && reflect.DeepEqual(got, want)
	})
	return object
}

// defaulted returns an object as a server would read it, and false if its kind is not built in.
func (m *Maker) defaulted(object *unstructured.Unstructured) (runtime.Object, bool) {
	typed, err := m.scheme.New(object.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) != nil {
		return nil, false
	}
	m.scheme.Default(typed)
	return typed, true
}

// dropWhile removes each field under node whose absence leaves unchanged true.
func dropWhile(node any, unchanged func() bool) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			dropWhile(item, unchanged)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			if alwaysSent(key) {
				continue
			}
			value := node[key]
			delete(node, key)
			if !unchanged() {
				node[key] = value
				dropWhile(value, unchanged)
			}
		}
	}
}

// alwaysSent reports whether a field travels whole, even where defaulting would put it back.
func alwaysSent(field string) bool {
	switch field {
	case "apiVersion", "kind", "name", "namespace", "labels", "annotations", "data", "binaryData":
		// These identify, or are the user's own maps. Trying each entry would only take time.
		return true
	case "replicas", "podSelector":
		// An empty selector is a choice: every Pod.
		return true
	case "emptyDir", "serviceAccount", "serviceAccountName":
		// A member keeps a default for good, so these would outlive the edit that replaces them.
		return true
	}
	return false
}

// defaults returns the fields that full has and sent lacks.
func (m *Maker) defaults(full, sent *unstructured.Unstructured) ([]Default, error) {
	if reflect.DeepEqual(full.Object, sent.Object) {
		return nil, nil
	}
	all, err := m.leaves(full)
	if err != nil {
		return nil, err
	}
	var defaults []Default
	for path := range all.All() {
		if _, isSent := Lookup(sent.Object, path); isSent {
			continue
		}
		if value, ok := Lookup(full.Object, path); ok {
			defaults = append(defaults, Default{Path: append(fieldpath.Path(nil), path...), Value: value})
		}
	}
	return defaults, nil
}
