package view

import (
	"fmt"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/internal/fleet/report"
)

// Hunks returns a unified diff of a copy's YAML, from what is found to what is wanted. It is empty for a change
// without content.
func Hunks(change report.Change) (string, error) {
	if change.After == nil {
		return "", nil
	}
	diff := difflib.UnifiedDiff{Context: 3}
	for side, object := range map[*[]string]map[string]any{&diff.A: change.Before, &diff.B: change.After} {
		encoded, err := yaml.Marshal(object)
		if err != nil {
			return "", fmt.Errorf("showing %s: %w", change.Object, err)
		}
		if object != nil {
			*side = difflib.SplitLines(strings.TrimSuffix(string(encoded), "\n"))
		}
	}
	return difflib.GetUnifiedDiffString(diff)
}
