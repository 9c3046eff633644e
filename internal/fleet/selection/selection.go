// Package selection decides which clusters and objects a Placement means, and which objects are never
// delivered. A user's mistake is a value, with the nearest thing that exists. Nothing here does I/O.
package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Mistake is a part of a Placement that cannot be followed.
type Mistake struct {
	// Reason is that of the Placement's conditions.
	Reason  string
	Message string
}

// Nearest returns the candidate that a word is most likely a slip for, and false if none is close.
func Nearest(word string, candidates []string) (string, bool) {
	nearest, least := "", max(2, len(word)/2)+1
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest, nearest != ""
}

// Suggest returns the end of a message that offers the nearest candidate, or "".
func Suggest(word string, candidates []string) string {
	if nearest, ok := Nearest(word, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// SuggestLabel is Suggest for the first label that a selector asks for and none of the sets has.
func SuggestLabel(selector *metav1.LabelSelector, sets []labels.Set) string {
	var existing, asked []string
	for _, set := range sets {
		for key, value := range set {
			existing = append(existing, key+"="+value)
		}
	}
	for key, value := range selector.MatchLabels {
		asked = append(asked, key+"="+value)
	}
	for _, requirement := range selector.MatchExpressions {
		if requirement.Operator == metav1.LabelSelectorOpIn {
			for _, value := range requirement.Values {
				asked = append(asked, requirement.Key+"="+value)
			}
		}
	}
	slices.Sort(asked)
	slices.Sort(existing)
	existing = slices.Compact(existing)
	for _, label := range asked {
		if !slices.Contains(existing, label) {
			return Suggest(label, existing)
		}
	}
	return ""
}
