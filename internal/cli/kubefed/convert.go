// Package kubefed does what the "atoll kubefed" commands ask: it federates a kind, and converts KubeFed's objects.
//
// A conversion renders each object as the hub would, and writes the differences between clusters as overrides. So it
// does not depend on a patch meaning the same to KubeFed and to a Placement.
package kubefed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// Conversion is objects in an order in which they can be applied, and a sentence for each thing that they do not carry.
type Conversion struct {
	Objects []*unstructured.Unstructured
	Notes   []string
}

// converted is a plain object, and what a placement must say of it.
type converted struct {
	plain *unstructured.Unstructured
	// spec has no resources. It is nil for an object that goes nowhere.
	spec *fleetv1.PlacementSpec
}

type converter struct {
	*inventory

	maker *manifest.Maker
	// limited lets objects go where their namespace is not federated.
	limited bool
	// homes has the clusters of each FederatedNamespace, or nil for none.
	homes  map[string]*fleetv1.ClusterTerms
	plains map[id]converted
	notes  []string
}

// Convert converts KubeFed's objects, and passes other objects through. It may change what it is given.
func Convert(objects []*unstructured.Unstructured, namespace string) (Conversion, error) {
	in, err := newInventory(objects, namespace)
	if err != nil {
		return Conversion{}, err
	}
	c := &converter{inventory: in, maker: manifest.NewMaker(), homes: map[string]*fleetv1.ClusterTerms{}, plains: map[id]converted{}}
	for _, at := range in.ids(kinds.Configs) {
		c.limited = c.limited || fieldOf(in.objects[at], "spec", "scope") == kinds.NamespacedScope
	}
	all := in.takeFederated()
	for _, object := range all {
		c.convert(object)
	}
	if in.unreadable != nil {
		return Conversion{}, in.unreadable
	}
	placements, err := c.placements()
	output := slices.Concat(c.passThrough(), c.plainObjects(), placements)
	if len(all) == 0 && len(c.notes) == 0 {
		return Conversion{}, errors.New("there is no federated object to convert")
	}
	slices.SortStableFunc(output, func(a, b *unstructured.Unstructured) int { return cmp.Compare(stage(a), stage(b)) })
	return Conversion{Objects: output, Notes: slices.Compact(slices.Sorted(slices.Values(c.notes)))}, err
}

// stage puts first what other objects need to be accepted.
func stage(object *unstructured.Unstructured) int {
	return -slices.Index([]string{"CustomResourceDefinition", "Namespace"}, object.GetKind())
}

func (c *converter) note(about any, format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf("%s: %s", about, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "; ")))
}

func (c *converter) convert(object federated.Object) {
	spec := &fleetv1.PlacementSpec{ConflictPolicy: fleetv1.ConflictPolicyAdopt, Suspend: object.Type.Disabled}
	terms := termsOf(object.Placement)
	if object.Type.OfNamespaces() && !object.Type.Legacy() {
		c.homes[object.Name] = terms
	}
	var total *int64
	if preference := c.takePreference(object); preference != nil {
		total = new(int64(preference.Spec.TotalReplicas))
		spec.Replicas, terms = divisionOf(preference.Spec, object.Placement)
		c.note(federated.Title(kinds.Preferences, object.Namespace, object.Name),
			"a Placement rounds shares evenly, so some may differ; it moves them from a cluster that is down only with spec.failover, and rebalances only when asked")
	}
	if home, isFederated := c.homes[object.Namespace]; object.FollowsNamespace() && isFederated {
		terms = intersect(terms, home)
	} else if object.FollowsNamespace() && !c.limited {
		c.note("namespace "+object.Namespace, "it has no FederatedNamespace here, without which KubeFed sends nothing; its objects get their own placements' clusters")
	}

	plain, err := object.Render("", total)
	if err == nil {
		_, err = federated.Select(object.Placement, nil)
	}
	if err == nil {
		spec.Overrides, err = c.overridesOf(object, total)
	}
	if err != nil {
		c.note(object, "it is left out: %v", err)
		return
	}
	if _, taken := c.plains[idOf(plain)]; taken {
		c.note(object, "it is left out: another federated object makes %s too", title(plain))
		return
	}
	unstructured.RemoveNestedField(plain.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if len(plain.GetAnnotations()) == 0 {
		plain.SetAnnotations(nil)
	}
	c.plains[idOf(plain)] = converted{plain, c.finish(object, spec, terms)}
}

// finish gives a spec its clusters and its policy, or returns nil if it has no cluster.
func (c *converter) finish(object federated.Object, spec *fleetv1.PlacementSpec, terms *fleetv1.ClusterTerms) *fleetv1.PlacementSpec {
	if terms == nil {
		c.note(object, "it goes to no cluster, so no Placement selects it")
		return nil
	}
	spec.Clusters = fleetv1.ClusterSelector{Names: terms.Names, LabelSelector: terms.LabelSelector}
	if object.Orphans {
		spec.DeletionPolicy = fleetv1.DeletionPolicyOrphan
		c.note("deletionPolicy Orphan", "as before, copies outlive their object; unlike before, they also stay on a cluster that is no longer selected")
	}
	if len(spec.Overrides) > 0 && object.Type.Target.Kind == "Secret" {
		c.note(object, "its overrides are now in a Placement, which the namespace's viewers can read")
	}
	if object.Type.Target.GroupKind().String() == "Job.batch" {
		c.note(object, "the plain Job is a new one, and runs again where a workspace ran this one or where its copy is gone")
	}
	if len(spec.Overrides) > 0 && object.Type.OfNamespaces() {
		c.note(object, "the Placements in the namespace send it without its overrides, and will report a conflict")
	}
	return spec
}

func (c *converter) takePreference(object federated.Object) *kinds.Preference {
	kind, scheduled := kinds.PreferencesFor(object.Type)
	at := id{kind.GroupKind(), object.Namespace, object.Name}
	if given, exists := c.objects[at]; !scheduled || !exists || fieldOf(given, "spec", "targetKind") != object.Type.Template.Kind {
		return nil
	}
	return take[kinds.PreferenceSpec, kinds.PreferenceStatus](c.inventory, kind, at)
}

// plainObjects returns the converted objects, and the namespaces that they need and the input lacks.
func (c *converter) plainObjects() (objects []*unstructured.Unstructured) {
	added := map[id]bool{}
	for _, at := range slices.SortedFunc(maps.Keys(c.plains), id.compare) {
		home := id{kind: kinds.Namespaces.Target.GroupKind(), name: at.namespace}
		if at.namespace != "" && c.plains[home].plain == nil && c.objects[home] == nil && !added[home] {
			namespace := &unstructured.Unstructured{}
			namespace.SetGroupVersionKind(kinds.Namespaces.Target.GroupVersionKind)
			namespace.SetName(at.namespace)
			objects, added[home] = append(objects, namespace), true
		}
		objects = append(objects, c.plains[at].plain)
	}
	return objects
}

// passThrough returns the remaining objects that are not KubeFed's, and notes those that are.
func (c *converter) passThrough() (objects []*unstructured.Unstructured) {
	for _, at := range slices.SortedFunc(maps.Keys(c.objects), id.compare) {
		switch object := c.objects[at]; {
		case c.plains[at].plain != nil && at.kind != kinds.Namespaces.Target.GroupKind():
			c.note(title(object), "it is left out, since a federated object becomes one of its name")
		case c.plains[at].plain != nil:
			if lost := lostLabels(object, c.plains[at].plain); len(lost) > 0 {
				c.note(title(object), "it loses the labels %s, which its FederatedNamespace does not give the copies", strings.Join(lost, ", "))
			}
		case kinds.IsKubeFedGroup(at.kind.Group) || strings.HasPrefix(at.kind.Kind, "Federated"):
			c.note(title(object), "%s", c.adviceOn(object))
		case at.kind.Kind == "CustomResourceDefinition" && kinds.IsKubeFedGroup(fieldOf(object, "spec", "group")):
		default:
			objects = append(objects, object)
		}
	}
	return objects
}

// lostLabels returns the keys of those that a namespace has, and its converted form has not.
func lostLabels(given, plain *unstructured.Unstructured) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(given.GetLabels())), func(key string) bool {
		return key == corev1.LabelMetadataName || labels.Set(plain.GetLabels()).Has(key)
	})
}

// adviceOn says what takes the place of one of KubeFed's objects that has no plain form.
func (c *converter) adviceOn(object *unstructured.Unstructured) string {
	for _, t := range c.types {
		if slices.ContainsFunc(t.Parts(), func(part kinds.Resource) bool { return part.GroupKind() == idOf(object).kind }) {
			return "there is no " + t.Template.Kind + " of its name, so it did nothing"
		}
	}
	switch kind := object.GetKind(); {
	case kind == kinds.KubeFedClusters.Kind, kind == kinds.FederatedClusters.Kind, kind == kinds.RegistryClusters.Kind:
		command := "atoll cluster join " + object.GetName() + " --member-kubeconfig FILE"
		for _, key := range slices.Sorted(maps.Keys(object.GetLabels())) {
			command += " --label " + labels.Set{key: object.GetLabels()[key]}.String()
		}
		return "join the member with: " + command
	case strings.HasSuffix(kind, "DNSRecord"), kind == "Domain":
		return "put the names in the annotation external-dns.kubernetes.io/hostname of the plain Service or Ingress"
	case kind == kinds.Preferences.Kind:
		return "there is no " + fieldOf(object, "spec", "targetKind") + " of its name, so it did nothing"
	case kind == kinds.Configs.Kind, kind == kinds.PropagatedVersions.Kind, kind == "DNSEndpoint":
		return "Placements need nothing like it"
	}
	return fmt.Sprintf("no type config here names its kind in %s; give that with the other files", object.GetAPIVersion())
}

func fieldOf(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}
