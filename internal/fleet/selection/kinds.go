package selection

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// Resources returns the entries that can be followed, each with its API group filled in. Only those
// of a placement that spans the workspace may name a cluster-scoped kind.
func Resources(entries []fleetv1.ResourceSelector, kinds []catalog.Kind, spans bool) ([]fleetv1.ResourceSelector, []Mistake) {
	var resolved []fleetv1.ResourceSelector
	var mistakes []Mistake
	for i, entry := range entries {
		reason := fleetv1.ReasonUnknownKind
		kind, err := resolve(entry, kinds, spans)
		if err == nil {
			reason = fleetv1.ReasonInvalidSelector
			_, err = metav1.LabelSelectorAsSelector(entry.LabelSelector)
		}
		if err != nil {
			mistakes = append(mistakes, Mistake{reason, fmt.Sprintf("resources[%d]: %v", i, err)})
			continue
		}
		entry.APIGroup = &kind.Group
		resolved = append(resolved, entry)
	}
	return resolved, mistakes
}

func resolve(entry fleetv1.ResourceSelector, kinds []catalog.Kind, spans bool) (catalog.Kind, error) {
	named := filter(kinds, func(kind catalog.Kind) bool { return kind.Kind == entry.Kind })
	found := filter(named, func(kind catalog.Kind) bool { return entry.APIGroup == nil || *entry.APIGroup == kind.Group })
	switch {
	case len(named) == 0:
		return catalog.Kind{}, unknownKind(entry.Kind, kinds)
	case len(found) == 0:
		return catalog.Kind{}, fmt.Errorf("apiGroup %q has no kind %s; did you mean apiGroup %s?", *entry.APIGroup, entry.Kind, groupsOf(named))
	case len(found) > 1:
		return catalog.Kind{}, fmt.Errorf("kind %s is ambiguous; give apiGroup %s", entry.Kind, groupsOf(found))
	case !found[0].Namespaced && !spans:
		return catalog.Kind{}, fmt.Errorf("kind %s is cluster-scoped, and a Placement selects only objects in its namespace; use a ClusterPlacement", entry.Kind)
	case !found[0].Namespaced && entry.Namespace != "":
		return catalog.Kind{}, fmt.Errorf("kind %s is cluster-scoped; leave out the namespace", entry.Kind)
	default:
		return found[0], nil
	}
}

// FindKind returns the kind that a command line means by a kind, a plural or a short name, in any
// case, with or without a dot and the API group.
func FindKind(text string, kinds []catalog.Kind) (catalog.Kind, error) {
	name, group, qualified := strings.Cut(strings.ToLower(text), ".")
	found := filter(kinds, func(kind catalog.Kind) bool {
		return slices.Contains(namesOf(kind), name) && (!qualified || group == kind.Group || group == kind.Version+"."+kind.Group)
	})
	switch len(found) {
	case 0:
		return catalog.Kind{}, unknownKind(text, kinds)
	case 1:
		return found[0], nil
	default:
		return catalog.Kind{}, fmt.Errorf("kind %s is ambiguous; add a dot and the group %s", text, groupsOf(found))
	}
}

func unknownKind(text string, kinds []catalog.Kind) error {
	kindOf := map[string]string{}
	var names []string
	for _, kind := range kinds {
		for _, name := range namesOf(kind) {
			// A short name is near to any short word, so it counts only when it is met exactly.
			if !slices.Contains(kind.ShortNames, name) || strings.EqualFold(name, text) {
				kindOf[name], names = kind.Kind, append(names, name)
			}
		}
	}
	if nearest, ok := Nearest(text, names); ok {
		return fmt.Errorf("this workspace has no kind %q; did you mean %q?", text, kindOf[nearest])
	}
	return fmt.Errorf(`this workspace has no kind %q; see "kubectl api-resources"`, text)
}

func namesOf(kind catalog.Kind) []string {
	return append([]string{strings.ToLower(kind.Kind), kind.Resource.Name}, kind.ShortNames...)
}

func groupsOf(kinds []catalog.Kind) string {
	var groups []string
	for _, kind := range kinds {
		groups = append(groups, fmt.Sprintf("%q", kind.Group))
	}
	slices.Sort(groups)
	return strings.Join(groups, " or ")
}

func filter(kinds []catalog.Kind, keep func(catalog.Kind) bool) []catalog.Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(kind catalog.Kind) bool { return !keep(kind) })
}
