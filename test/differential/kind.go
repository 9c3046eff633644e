package differential

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// Kind is the material from which requests for one resource are made.
type Kind struct {
	// Resource is the plural name.
	Resource string `json:"resource"`
	// Versions are the apiVersions in which requests are made, such as apps/v1.
	Versions      []string `json:"versions"`
	ClusterScoped bool     `json:"clusterScoped"`
	Subresources  []string `json:"subresources"`
	// HasDefaults says that a server may start with some of these objects, which are left out of lists.
	HasDefaults bool `json:"hasDefaults"`
	// Selectors are field selectors, valid and not.
	Selectors []string `json:"selectors"`
	// Needs are objects of the core group that are created in the namespace first, by resource.
	Needs map[string]json.RawMessage `json:"needs"`
	// Object is valid once it has a name and an apiVersion.
	Object json.RawMessage `json:"object"`
	// Edits are merge patches, valid and not.
	Edits []json.RawMessage `json:"edits"`
}

// generatedPrefix starts the names that a server makes up.
const generatedPrefix = "generated-"

// commonEdits suit every kind.
var commonEdits = []string{
	`{}`,
	`{"metadata": {"labels": {"tier": "web"}}}`,
	`{"metadata": {"labels": {"tier": "db"}}}`,
	`{"metadata": {"labels": {"tier": null}}}`,
	`{"metadata": {"labels": {"tier": "not a label"}}}`,
	`{"metadata": {"annotations": {"example.com/note": "hello"}}}`,
	`{"metadata": {"finalizers": ["example.com/hold"]}}`,
	`{"metadata": {"finalizers": null}}`,
	`{"metadata": {"ownerReferences": [{"kind": "Nameless"}]}}`,
	`{"metadata": {"resourceVersion": "1"}}`,
	`{"metadata": {"namespace": "elsewhere"}}`,
	`{"metadata": {"unknown": true}}`,
	`{"unknown": true}`,
}

var scaleEdits = []string{`{"spec": {"replicas": 0}}`, `{"spec": {"replicas": 4}}`, `{"spec": {"replicas": -1}}`, `{"spec": {"replicas": "many"}}`}

// Merge applies merge patches to a document. It panics unless all are JSON objects.
func Merge(document []byte, patches ...string) []byte {
	for _, patch := range patches {
		merged, err := jsonpatch.MergePatch(document, []byte(patch))
		if err != nil {
			panic(fmt.Sprintf("merging %s into %s: %v", patch, document, err))
		}
		document = merged
	}
	return document
}

// asJSONPatch returns a JSON patch that sets or removes the first leaf of a merge patch.
func asJSONPatch(edit string) []byte {
	var value any
	_ = json.Unmarshal([]byte(edit), &value) // edits are JSON
	path := ""
	for object, ok := value.(map[string]any); ok && len(object) > 0; object, ok = value.(map[string]any) {
		key := slices.Min(slices.Collect(maps.Keys(object)))
		path, value = path+"/"+strings.ReplaceAll(key, "/", "~1"), object[key]
	}
	operation := map[string]any{"op": "add", "path": path, "value": value}
	if value == nil {
		operation = map[string]any{"op": "remove", "path": path}
	}
	patch, _ := json.Marshal([]any{operation}) // made of JSON values
	return patch
}
