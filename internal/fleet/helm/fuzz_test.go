package helm

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func FuzzARecordGivesObjectsOfABoundedSizeOrAnError(f *testing.F) {
	for _, seed := range []string{
		"kind: A\nmetadata: {name: a}\n---\n# nothing\n---\n{kind: List, items: [{metadata: {name: b}}]}", "{kind: List, items: [7]}", "- a", "null", `{"version": 1, "hooks": [null]}`,
		"metadata: {name: a}\na: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", 2000) + "]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		asManifest, _ := json.Marshal(map[string]string{"manifest": text})
		for _, content := range [][]byte{[]byte(text), asManifest} {
			record, err := Read(&corev1.Secret{Data: map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, content)}})
			if err != nil {
				continue
			}
			encoded, err := json.Marshal(record.Objects)
			if err != nil || slices.Contains(record.Objects, nil) || len(encoded) > 10*len(text)+16<<20 {
				t.Errorf("%d bytes give %d: %v", len(text), len(encoded), err)
			}
		}
	})
}
