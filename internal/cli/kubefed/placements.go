package kubefed

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
)

const (
	// A placement takes 1000 entries and as many overrides, and a namespace's placements 64 KiB of entries together.
	maxOverrides = 500
	maxNamed     = 1000
	maxBytes     = 48 << 10
	// placementLabel selects objects that are too many to be named.
	placementLabel = "kubefed.atoll.dev/placement"
)

// gathering is the objects that one placement selects.
type gathering struct {
	spec    fleetv1.PlacementSpec
	objects []id
}

// placements returns one for all objects of a namespace that have the same clusters and policies. Each is named after
// its first object, so that converting other files gives other names.
func (c *converter) placements() ([]*unstructured.Unstructured, error) {
	var all []*gathering
	byKey := map[string]*gathering{}
	for _, at := range slices.SortedFunc(maps.Keys(c.plains), id.compare) {
		if c.plains[at].spec == nil {
			continue
		}
		shared := *c.plains[at].spec
		shared.Overrides = nil
		key, err := json.Marshal([]any{at.namespace, shared})
		if err != nil {
			return nil, err
		}
		g := byKey[string(key)]
		if g == nil || len(g.spec.Overrides) >= maxOverrides {
			g = &gathering{spec: shared}
			all = append(all, g)
		}
		if shared.Replicas == nil {
			// One that divides would divide whatever else it selected.
			byKey[string(key)] = g
		}
		g.objects = append(g.objects, at)
		g.spec.Resources = append(g.spec.Resources, fleetv1.ResourceSelector{APIGroup: &at.kind.Group, Kind: at.kind.Kind, Name: at.name})
		g.spec.Overrides = append(g.spec.Overrides, c.plains[at].spec.Overrides...)
	}
	c.labelCrowded(all)
	var placements []*unstructured.Unstructured
	for _, g := range all {
		c.addNeeded(g)
		spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&g.spec)
		if err != nil {
			return nil, err
		}
		placement, kind := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}, "Placement"
		if g.objects[0].namespace == "" {
			kind = "ClusterPlacement"
		}
		placement.SetGroupVersionKind(fleetv1.SchemeGroupVersion.WithKind(kind))
		placement.SetNamespace(g.objects[0].namespace)
		placement.SetName(nameAfter(g.objects[0]))
		placements = append(placements, placement)
	}
	return placements, nil
}

// labelCrowded has the placements of a namespace select by label, if naming their objects would pass a limit.
func (c *converter) labelCrowded(all []*gathering) {
	size := map[string]int{}
	for _, g := range all {
		encoded, _ := json.Marshal(g.spec.Resources) // It holds only strings.
		size[g.objects[0].namespace] += len(encoded)
	}
	for _, g := range all {
		if len(g.objects) == 1 || len(g.objects) <= maxNamed && size[g.objects[0].namespace] <= maxBytes {
			continue
		}
		name := nameAfter(g.objects[0])
		mark := labels.Set{placementLabel: name}
		for i, at := range g.objects {
			c.plains[at].plain.SetLabels(labels.Merge(c.plains[at].plain.GetLabels(), mark))
			g.spec.Resources[i].Name, g.spec.Resources[i].LabelSelector = "", &metav1.LabelSelector{MatchLabels: mark}
		}
		g.spec.Resources = slices.CompactFunc(g.spec.Resources, func(a, b fleetv1.ResourceSelector) bool { return reflect.DeepEqual(a, b) })
		c.note("placement "+name, "its %d objects are too many to name, so they and their copies get the label %s", len(g.objects), mark)
	}
}

// addNeeded repeats the overrides of what a placement will bring along for its pods, so that two placements of one
// copy agree.
func (c *converter) addNeeded(g *gathering) {
	seen := slices.Clone(g.objects)
	for _, at := range g.objects {
		for _, named := range selection.Needs(c.plains[at].plain.Object) {
			key := id{named.GroupKind, named.Namespace, named.Name}
			needed, isConverted := c.plains[key]
			if !isConverted || slices.Contains(seen, key) {
				continue
			}
			if seen = append(seen, key); needed.spec != nil {
				g.spec.Overrides = append(g.spec.Overrides, needed.spec.Overrides...)
			}
			if needed.spec == nil || !reflect.DeepEqual(needed.spec.Clusters, g.spec.Clusters) {
				c.note(title(needed.plain), "it now also goes wherever %s does, whose pods name it", title(c.plains[at].plain))
			}
		}
	}
}

func nameAfter(object id) string {
	name := strings.ToLower(object.kind.Kind) + "-" + object.name
	if len(name) <= validation.DNS1123LabelMaxLength && len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	sum := sha256.Sum256([]byte(object.name))
	return fmt.Sprintf("%.40s-%x", strings.ToLower(object.kind.Kind), sum[:5])
}
