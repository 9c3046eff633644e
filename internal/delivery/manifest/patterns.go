package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

// Pattern is a path as a status prints it, in which [*] stands for any item of a list.
type Pattern struct {
	Text    string
	matcher *regexp.Regexp
}

// Patterns name parts of an object.
type Patterns []Pattern

var (
	// patternText finds the patterns in a list. A comma between brackets separates nothing.
	patternText = regexp.MustCompile(`(?:\[[^]\n]*\]|[^,\s])+`)
	wellFormed  = regexp.MustCompile(`^(?:\.[^\[\]]+|\[(?:\*|[^]]*=[^]]*)\])+$`)
)

// ignoredIn returns the paths that an object's annotation leaves to members.
func ignoredIn(object metav1.Object) (Patterns, error) {
	patterns, err := parsePatterns(object.GetAnnotations()[fleetv1.IgnoreAnnotation])
	if err != nil {
		return nil, fmt.Errorf("its annotation %s: %w", fleetv1.IgnoreAnnotation, err)
	}
	return patterns, nil
}

func parsePatterns(list string) (Patterns, error) {
	var patterns Patterns
	for _, text := range patternText.FindAllString(list, -1) {
		if !strings.HasPrefix(text, ".") || !wellFormed.MatchString(text) {
			return nil, fmt.Errorf(`%q is not a path such as .spec.replicas, .webhooks[*].failurePolicy or .spec.containers[name="app"].image`, text)
		}
		expression := strings.ReplaceAll(regexp.QuoteMeta(text), `\[\*\]`, `\[[^]]*\]`)
		matcher, err := regexp.Compile("^" + expression + "$")
		if err != nil {
			return nil, err
		}
		pattern := Pattern{text, matcher}
		if slices.ContainsFunc(stampPaths(), func(path fieldpath.Path) bool { return pattern.Root(path) != nil }) {
			return nil, fmt.Errorf("%s covers the copy's stamp; name single labels or annotations", text)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func stampPaths() []fieldpath.Path {
	return []fieldpath.Path{
		fieldpath.MakePathOrDie("metadata", "labels", stamp.HubLabel),
		fieldpath.MakePathOrDie("metadata", "labels", stamp.WorkspaceLabel),
		fieldpath.MakePathOrDie("metadata", "annotations", stamp.Annotation),
		fieldpath.MakePathOrDie("metadata", "annotations", stamp.HashAnnotation),
	}
}

// Root returns the beginning of a path that the pattern matches, or nil.
func (p Pattern) Root(path fieldpath.Path) fieldpath.Path {
	for end := 1; end <= len(path); end++ {
		if p.matcher.MatchString(path[:end].String()) {
			return slices.Clone(path[:end])
		}
	}
	return nil
}

// Cover reports whether a path is at or under one of the patterns.
func (p Patterns) Cover(path fieldpath.Path) bool {
	return slices.ContainsFunc(p, func(pattern Pattern) bool { return pattern.Root(path) != nil })
}
