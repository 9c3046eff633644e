package kubefed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// id names an object, of the input or of the output.
type id struct {
	kind            schema.GroupKind
	namespace, name string
}

func idOf(object *unstructured.Unstructured) id {
	return id{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func (a id) compare(b id) int {
	return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.kind.Kind, b.kind.Kind), cmp.Compare(a.name, b.name), cmp.Compare(a.kind.Group, b.kind.Group))
}

func title(object *unstructured.Unstructured) string {
	return federated.Title(kinds.Resource{GroupVersionKind: object.GroupVersionKind()}, object.GetNamespace(), object.GetName())
}

// inventory is the input. What a conversion has used is taken out, so what remains is not carried.
type inventory struct {
	types   []kinds.Type
	objects map[id]*unstructured.Unstructured
	// unreadable gathers the errors of take.
	unreadable error
}

// newInventory puts an object of KubeFed's that has no namespace in the given one, as kubectl would.
func newInventory(objects []*unstructured.Unstructured, namespace string) (*inventory, error) {
	types, err := typesIn(objects)
	if err != nil {
		return nil, err
	}
	scopes := map[schema.GroupKind]bool{kinds.Preferences.GroupKind(): true, kinds.LegacyPreferences.GroupKind(): true}
	for _, t := range types {
		for _, part := range t.Parts() {
			scopes[part.GroupKind()] = part.Namespaced
		}
	}
	// It is matched by name alone.
	scopes[kinds.LegacyNamespaces.Placement.GroupKind()] = false

	in := &inventory{types: types, objects: map[id]*unstructured.Unstructured{}}
	for _, object := range objects {
		if isTypeConfig(object) {
			continue
		}
		if namespaced, known := scopes[idOf(object).kind]; namespaced {
			object.SetNamespace(cmp.Or(object.GetNamespace(), namespace, metav1.NamespaceDefault))
		} else if known {
			object.SetNamespace("")
		}
		if other, twice := in.objects[idOf(object)]; twice && !equality.Semantic.DeepEqual(other, object) {
			return nil, fmt.Errorf("%s is given twice, differently; convert one of them at a time", title(object))
		}
		in.objects[idOf(object)] = object
	}
	return in, nil
}

// ids returns those of the remaining objects of a kind, sorted.
func (in *inventory) ids(kind kinds.Resource) []id {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(in.objects), id.compare), func(at id) bool { return at.kind != kind.GroupKind() })
}

// take removes the object of a kind that has another's name, and returns it, or nil.
func take[Spec, Status any](in *inventory, kind kinds.Resource, like id) *kinds.Object[Spec, Status] {
	like.kind = kind.GroupKind()
	object, exists := in.objects[like]
	if !exists {
		return nil
	}
	delete(in.objects, like)
	typed, err := decode[Spec, Status](object)
	in.unreadable = errors.Join(in.unreadable, err)
	return typed
}

// takeFederated removes all parts of the federated objects, and returns those objects, namespaces first.
func (in *inventory) takeFederated() []federated.Object {
	var all []federated.Object
	for _, t := range in.types {
		for _, at := range in.ids(t.Template) {
			if !t.Legacy() {
				if whole := take[kinds.FederatedSpec, kinds.PropagationStatus](in, t.Template, at); whole != nil {
					all = append(all, federated.New(t, whole))
				}
			} else if !t.OfNamespaces() {
				template := take[kinds.TemplateSpec, kinds.PropagationStatus](in, t.Template, at)
				placement := take[kinds.LegacyPlacementSpec, kinds.PropagationStatus](in, t.Placement, at)
				if override := take[kinds.LegacyOverrideSpec, kinds.PropagationStatus](in, t.Override, at); template != nil {
					all = append(all, federated.NewLegacy(t, template, placement, override))
				}
			}
		}
	}
	all = append(all, in.takeLegacyNamespaces(all)...)
	slices.SortStableFunc(all, func(a, b federated.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(fmt.Sprint(!a.Type.OfNamespaces()), fmt.Sprint(!b.Type.OfNamespaces())))
	})
	return all
}

// takeLegacyNamespaces returns those that have a placement, or hold one of the legacy objects.
func (in *inventory) takeLegacyNamespaces(objects []federated.Object) (namespaces []federated.Object) {
	var names []string
	for _, at := range in.ids(kinds.LegacyNamespaces.Placement) {
		names = append(names, at.name)
	}
	for _, object := range objects {
		if object.Type.Legacy() && object.Namespace != "" && !federated.StaysHome(object.Namespace) {
			names = append(names, object.Namespace)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		var plain metav1.Object = &metav1.ObjectMeta{Name: name}
		if given, exists := in.objects[id{kind: kinds.Namespaces.Target.GroupKind(), name: name}]; exists {
			plain = given
		}
		placement := take[kinds.LegacyPlacementSpec, kinds.PropagationStatus](in, kinds.LegacyNamespaces.Placement, id{name: name})
		namespaces = append(namespaces, federated.NewLegacyNamespace(kinds.LegacyNamespaces, plain, placement))
	}
	return namespaces
}
