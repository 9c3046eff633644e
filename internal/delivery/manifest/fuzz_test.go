package manifest

import (
	"slices"
	"testing"
)

func FuzzNoListOfPatternsCoversTheStampAndEachStandsAlone(f *testing.F) {
	for _, seed := range []string{".spec.replicas, .data.a", `.spec.ports[port=80,protocol="TCP"].name`, ".webhooks[*].x\n.a", ".metadata", ".a[", `.a\[*]`, ".\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		patterns, _ := parsePatterns(list)
		if slices.ContainsFunc(stampPaths(), patterns.Cover) {
			t.Errorf("%q covers the stamp", list)
		}
		for _, pattern := range patterns {
			if alone, err := parsePatterns(pattern.Text); err != nil || len(alone) != 1 || alone[0].Text != pattern.Text {
				t.Errorf("%q alone gives %v, %v", pattern.Text, alone, err)
			}
		}
	})
}
