package kubefed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	kjson "sigs.k8s.io/json"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// ReadFiles returns the objects in files or folders, read as kubectl reads them.
func ReadFiles(files resource.FilenameOptions) ([]*unstructured.Unstructured, error) {
	infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &files).Flatten().Do().Infos()
	var objects []*unstructured.Unstructured
	for _, info := range infos {
		object := info.Object.(*unstructured.Unstructured)
		if kinds.IsKubeFedGroup(object.GroupVersionKind().Group) && len(validation.IsDNS1123Subdomain(object.GetName())) > 0 {
			return nil, fmt.Errorf("%s: a %s has the metadata.name %q; it needs one of lower-case letters, digits, dashes and dots", info.Source, object.GetKind(), object.GetName())
		}
		objects = append(objects, object)
	}
	return objects, err
}

// ReadServer returns KubeFed's objects on a control plane, in one namespace or in all, and the namespaces that they are about.
func ReadServer(ctx context.Context, config *rest.Config, namespace string) ([]*unstructured.Unstructured, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	api, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	read := func(within string, keep func(*unstructured.Unstructured) bool, all ...kinds.Resource) error {
		for _, kind := range all {
			list, err := api.Resource(kind.GroupVersionResource()).Namespace(within).List(ctx, metav1.ListOptions{})
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				return fmt.Errorf("listing %s: %w", kind.GroupResource(), err)
			}
			for i := range list.Items {
				if object := &list.Items[i]; object.GetDeletionTimestamp() == nil && (keep == nil || keep(object)) {
					objects = append(objects, object)
				}
			}
		}
		return nil
	}
	if err := read("", nil, kinds.TypeConfigs, kinds.LegacyTypeConfigs, kinds.Configs, kinds.KubeFedClusters, kinds.FederatedClusters); err != nil {
		return nil, err
	}
	types, err := typesIn(objects)
	if err != nil {
		return nil, err
	}
	wanted := slices.Concat([]kinds.Resource{kinds.Preferences, kinds.LegacyPreferences}, kinds.ServiceRecords, kinds.IngressRecords)
	for _, t := range types {
		if t.Target.Namespaced || t.OfNamespaces() && !t.Legacy() || namespace == "" && !t.OfNamespaces() {
			wanted = append(wanted, t.Parts()...)
		}
	}
	if err := read(namespace, nil, wanted...); err != nil {
		return nil, err
	}
	decides := func(placement *unstructured.Unstructured) bool {
		conditions, _, _ := unstructured.NestedSlice(placement.Object, "status", "conditions")
		return (namespace == "" || placement.GetName() == namespace) && !slices.ContainsFunc(conditions, func(condition any) bool {
			fields, _ := condition.(map[string]any)
			return fields["reason"] == kinds.Superseded
		})
	}
	if err := read("", decides, kinds.LegacyNamespaces.Placement); err != nil {
		return nil, err
	}
	// Only a legacy namespace is its own template.
	err = read("", func(plain *unstructured.Unstructured) bool {
		return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
			return o.GroupVersionKind() == kinds.LegacyNamespaces.Placement.GroupVersionKind && o.GetName() == plain.GetName() || o.GetNamespace() == plain.GetName() &&
				slices.ContainsFunc(types, func(t kinds.Type) bool { return t.Legacy() && t.Template.GroupVersionKind == o.GroupVersionKind() })
		})
	}, kinds.Namespaces.Target)
	return objects, err
}

// decode returns an object's spec as its Go type, with its name, labels and annotations. A field that KubeFed does
// not have is an error, since the conversion would lose it.
func decode[Spec, Status any](object *unstructured.Unstructured) (*kinds.Object[Spec, Status], error) {
	typed := &kinds.Object[Spec, Status]{}
	written := maps.Clone(object.Object)
	// An exported object has what any version of a server added to these.
	delete(written, "metadata")
	delete(written, "status")
	encoded, encodeErr := json.Marshal(written)
	unknown, err := kjson.UnmarshalStrict(encoded, typed)
	if err := errors.Join(append(unknown, encodeErr, err)...); err != nil {
		return nil, fmt.Errorf("%s: %w", title(object), err)
	}
	typed.ObjectMeta = metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), Labels: object.GetLabels(), Annotations: object.GetAnnotations()}
	return typed, nil
}

// typeIn returns what a type config of either generation federates.
func typeIn(object *unstructured.Unstructured) (kinds.Type, error) {
	if object.GroupVersionKind() == kinds.LegacyTypeConfigs.GroupVersionKind {
		config, err := decode[kinds.LegacyTypeConfigSpec, kinds.TypeConfigStatus](object)
		if err != nil {
			return kinds.Type{}, err
		}
		return config.Spec.Type(config.Name), nil
	}
	config, err := decode[kinds.TypeConfigSpec, kinds.TypeConfigStatus](object)
	if err != nil {
		return kinds.Type{}, err
	}
	return config.Spec.Type(config.Name), nil
}

func isTypeConfig(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind() == kinds.TypeConfigs.GroupVersionKind || object.GroupVersionKind() == kinds.LegacyTypeConfigs.GroupVersionKind
}

// typesIn returns the default types, and those of the type configs among some objects. A default keeps its target,
// which an old config may give in a version that is gone.
func typesIn(objects []*unstructured.Unstructured) ([]kinds.Type, error) {
	types := kinds.Defaults()
	for _, object := range objects {
		if !isTypeConfig(object) {
			continue
		}
		t, err := typeIn(object)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(types, func(other kinds.Type) bool { return other.Template.GroupKind() == t.Template.GroupKind() }); i >= 0 {
			t.Target, t.Template = types[i].Target, types[i].Template
			types[i] = t
		} else {
			types = append(types, t)
		}
	}
	return types, nil
}
