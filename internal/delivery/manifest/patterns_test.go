package manifest

import (
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func TestAPatternCoversWholeNamesAndNeverTheStamp(t *testing.T) {
	patterns, err := parsePatterns(".data.tls\n.spec.ports[port=80,protocol=\"TCP\"].name")
	if err != nil {
		t.Fatal(err)
	}
	for want, paths := range map[bool][]fieldpath.Path{
		true:  {fieldpath.MakePathOrDie("data", "tls"), fieldpath.MakePathOrDie("spec", "ports", fieldpath.KeyByFields("port", 80, "protocol", "TCP"), "name")},
		false: {fieldpath.MakePathOrDie("data", "tls.crt"), fieldpath.MakePathOrDie("data")},
	} {
		for _, path := range paths {
			if patterns.Cover(path) != want {
				t.Errorf("covers %s = %t", path, !want)
			}
		}
	}
	for list, want := range map[string]string{"spec.replicas": "is not a path", ".spec.ports[0]": "is not a path", ".metadata.labels": "covers the copy's stamp"} {
		if _, err := parsePatterns(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", list, err, want)
		}
	}
}
