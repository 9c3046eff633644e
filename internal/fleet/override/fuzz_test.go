package override

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

func FuzzAnyTextCanBeEscapedAndNoValueIsExpandedAgain(f *testing.F) {
	for _, seed := range []string{"plain $", "${cluster.name}", "$${a}", "$$${cluster.labels.a}", "${", "${cluster.labels.}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lookup := Cluster{Name: text}.lookup
		_, _ = expandText(text, lookup)
		for _, template := range []string{strings.ReplaceAll(text, "${", "$${"), "${cluster.name}"} {
			if got, err := expandText(template, lookup); err != nil || got != text {
				t.Errorf("%q gives %q, %v", template, got, err)
			}
		}
	})
}

func FuzzNoOverrideChangesWhatACopyIs(f *testing.F) {
	for _, seed := range []string{
		`{"patch": {"spec": {"ports": [{"port": 80, "$patch": "delete"}]}}}`, `{"patch": {"metadata": {"name": "${cluster.name}"}}}`,
		`{"patch": {"$patch": "replace"}}`, `{"patch": {"metadata": null}}`, `{"patch": {"$retainKeys": [{}]}}`,
		`{"patch": {"spec": {"ports": [{"port": {}}]}}}`, `{"patch": {"spec": {"$setElementOrder/ports": [null]}}}`,
		`{"jsonPatch": [{"op": "copy", "from": "/spec", "path": "/metadata"}]}`, `{"jsonPatch": [{"op": "replace", "path": "/spec/ports/-1", "value": 1}]}`,
		`{"jsonPatch": [{"op": "test", "path": "/spec/ports", "value": [null]}]}`,
	} {
		f.Add([]byte(seed))
	}
	maker := manifest.NewMaker()
	base, err := maker.Make(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"namespace": "shop", "name": "web"},
		"spec": map[string]any{"ports": []any{map[string]any{"port": int64(80)}}},
	}}, stamp.Owner{Hub: "h", Workspace: "w"}, "origin")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var o fleetv1.Override
		if json.Unmarshal(text, &o) != nil || Check(o) != nil {
			return
		}
		patches, _ := For([]fleetv1.Override{o}, base, Cluster{Name: "eu"})
		body, err := Apply(maker, base, patches)
		if got := (unstructured.Unstructured{Object: body}); err == nil && (got.GetKind() != "Service" || got.GetNamespace() != "shop" || got.GetName() != "web") {
			t.Errorf("%s makes %v", text, body)
		}
	})
}
