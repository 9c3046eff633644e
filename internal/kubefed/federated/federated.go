// Package federated says what a federated object means, whichever generation it is written in: which clusters get
// it, and with what content. Nothing here does I/O, and no error repeats a value.
package federated

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// Object is a federated object, with all its parts.
type Object struct {
	Type            kinds.Type
	Namespace, Name string
	Template        map[string]any
	Placement       kinds.Placement
	// Patches are the overrides of the last release, and Values the legacy ones, by cluster.
	Patches []kinds.ClusterOverrides
	Values  map[string]any
	// Mistake says why the overrides cannot be followed on any cluster.
	Mistake        string
	RetainReplicas bool
	// Orphans says that the copies stay when the object is deleted.
	Orphans bool
}

// DeleteCopiesAnnotation with the value "true" is put on a legacy template whose deletion has asked for that of its copies.
const DeleteCopiesAnnotation = "kubefed.atoll.dev/delete-copies"

// Orphans reports whether deleting a type's template or federated object, as it is now, leaves its copies.
func Orphans(t kinds.Type, object metav1.Object) bool {
	if t.Legacy() {
		return object.GetAnnotations()[DeleteCopiesAnnotation] != "true"
	}
	return object.GetAnnotations()[kinds.OrphanAnnotation] == "true"
}

// New returns an object of the last release.
func New(t kinds.Type, f *kinds.Federated) Object {
	o := Object{
		Type: t, Namespace: f.Namespace, Name: f.Name, Template: f.Spec.Template, Placement: f.Spec.Placement,
		Patches: f.Spec.Overrides, Mistake: checkPatches(f.Spec.Overrides), RetainReplicas: f.Spec.RetainReplicas, Orphans: Orphans(t, f),
	}
	if t.OfNamespaces() {
		o.Namespace = ""
	}
	return o
}

func checkPatches(all []kinds.ClusterOverrides) string {
	for i, overrides := range all {
		if slices.ContainsFunc(all[:i], func(other kinds.ClusterOverrides) bool { return other.ClusterName == overrides.ClusterName }) {
			return fmt.Sprintf("overrides list cluster %s twice", overrides.ClusterName)
		}
		for j, operation := range overrides.ClusterOverrides {
			if slices.Contains([]string{"/kind", "/metadata/name", "/metadata/namespace", "/metadata/generateName"}, operation.Path) {
				return fmt.Sprintf("overrides for cluster %s cannot change %s", overrides.ClusterName, operation.Path)
			}
			if slices.ContainsFunc(overrides.ClusterOverrides[:j], func(other kinds.Operation) bool { return other.Path == operation.Path }) {
				return fmt.Sprintf("overrides for cluster %s have the path %s twice", overrides.ClusterName, operation.Path)
			}
		}
	}
	return ""
}

// NewLegacy returns a legacy object. Its placement and its override may be nil.
func NewLegacy(t kinds.Type, template *kinds.Template, placement *kinds.LegacyPlacement, override *kinds.LegacyOverride) Object {
	o := Object{Type: t, Namespace: template.Namespace, Name: template.Name, Template: template.Spec.Template, Orphans: Orphans(t, template)}
	if placement != nil {
		o.Placement = named(placement)
	}
	if override != nil && len(t.OverridePath) > 0 {
		o.Values, o.Mistake = valuesOf(override.Spec.Overrides, t.OverridePath[len(t.OverridePath)-1])
	}
	return o
}

// valuesOf returns the first value for each cluster, and what is wrong with the entries.
func valuesOf(entries []map[string]any, field string) (map[string]any, string) {
	values := map[string]any{}
	for i, entry := range entries {
		for _, key := range slices.Sorted(maps.Keys(entry)) {
			if key != field && key != "clusterName" && key != "clustername" {
				return nil, fmt.Sprintf("overrides[%d] has the field %q; only clusterName and %s can be given", i, key, field)
			}
		}
		camel, _ := entry["clusterName"].(string)
		lower, _ := entry["clustername"].(string)
		cluster := cmp.Or(camel, lower)
		if cluster == "" {
			return nil, fmt.Sprintf("overrides[%d] has no clusterName", i)
		}
		if values[cluster] == nil && entry[field] != nil {
			values[cluster] = entry[field]
		}
	}
	return values, ""
}

// NewLegacyNamespace returns a plain namespace as a legacy object. Without a placement, it goes everywhere.
func NewLegacyNamespace(t kinds.Type, namespace metav1.Object, placement *kinds.LegacyPlacement) Object {
	metadata, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&metav1.ObjectMeta{Labels: namespace.GetLabels(), Annotations: namespace.GetAnnotations()})
	o := Object{Type: t, Name: namespace.GetName(), Template: map[string]any{"metadata": metadata}, Placement: kinds.Placement{ClusterSelector: &metav1.LabelSelector{}}}
	if placement != nil {
		o.Placement = named(placement)
	}
	return o
}

// StaysHome reports whether a legacy namespace is one that goes nowhere unless a placement says so.
func StaysHome(namespace string) bool {
	return namespace == metav1.NamespaceSystem || namespace == kinds.LegacySystemNamespace
}

func named(placement *kinds.LegacyPlacement) kinds.Placement {
	clusters := []kinds.Reference{}
	for _, name := range slices.Concat(placement.Spec.ClusterNames, placement.Spec.Clusternames) {
		clusters = append(clusters, kinds.Reference{Name: name})
	}
	return kinds.Placement{Clusters: clusters}
}

// Title returns an object of a kind as messages show it: federateddeployment shop/web.
func Title(kind kinds.Resource, namespace, name string) string {
	return strings.ToLower(kind.Kind) + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

func (o Object) String() string { return Title(o.Type.Template, o.Namespace, o.Name) }
