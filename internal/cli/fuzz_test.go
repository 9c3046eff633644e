package cli

import (
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
)

func FuzzLabelFlagsMeanWhatKubernetesWouldRead(f *testing.F) {
	f.Add("region=eu", " example.com/a=")
	f.Add("a=b", "a=c")
	f.Add("a=b,c=d", "a")
	f.Fuzz(func(t *testing.T, first, second string) {
		parsed, err := parseLabels([]string{first, second})
		if err != nil {
			return
		}
		if want, err := labels.ConvertSelectorToLabelsMap(first + "," + second); err != nil || !maps.Equal(parsed, map[string]string(want)) {
			t.Errorf("%q and %q give %v, want %v, %v", first, second, parsed, want, err)
		}
	})
}
