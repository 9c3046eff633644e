// Package override makes the content of one cluster's copy from the content that all share. Nothing
// here does I/O.
//
// A patch is applied to the object as if it had been written that way: without the hub's defaults, and
// without the stamps, which it can neither see nor set. No error repeats a Secret's content.
package override

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// maxCopied bounds what the copy operations of one patch can grow an object to.
const maxCopied = 3 << 20

// Patch is an override with its variables expanded. It can be compared, and equal ones do the same.
type Patch struct {
	// Index is the override's place in its list.
	Index int
	// JSON is a list of operations, or else a merge patch.
	JSON string
}

// For returns the patches of those overrides that apply to an object on a cluster, in order. An
// override without a target passes over namespaces.
func For(overrides []fleetv1.Override, base *manifest.Manifest, cluster Cluster) ([]Patch, error) {
	var patches []Patch
	for i, o := range overrides {
		if !Targets(o.Target, base) || !o.Clusters.Matches(cluster.Name, cluster.Labels) {
			continue
		}
		expanded, err := expand(decode(o), cluster.lookup)
		if err != nil {
			return nil, fmt.Errorf("overrides[%d] does not apply: %w", i, err)
		}
		encoded, _ := json.Marshal(expanded) // It was decoded from JSON.
		patches = append(patches, Patch{Index: i, JSON: string(encoded)})
	}
	return patches, nil
}

// decode returns an override's patch as plain JSON values.
func decode(o fleetv1.Override) (patch any) {
	encoded, _ := json.Marshal(o.JSONPatch)
	if o.Patch != nil {
		encoded = o.Patch.Raw
	}
	_ = json.Unmarshal(encoded, &patch) // The API server has parsed it.
	return patch
}

// Apply returns an object's unstamped content with patches applied, for Maker.Vary.
func Apply(maker *manifest.Maker, base *manifest.Manifest, patches []Patch) (map[string]any, error) {
	body := base.Unstamped()
	for _, patch := range patches {
		patched, err := patch.apply(maker, base.Kind, body)
		if err == nil {
			err = checkUntouched(base.Body, patched)
		}
		if err != nil {
			return nil, fmt.Errorf("overrides[%d] does not apply: %w", patch.Index, err)
		}
		body = patched
		EncodeStringData(body)
	}
	return body, nil
}

func (p Patch) apply(maker *manifest.Maker, kind schema.GroupVersionKind, body map[string]any) (_ map[string]any, err error) {
	// The libraries panic on some malformed patches, which is the placement's mistake and no reason to try again.
	defer func() {
		if recover() != nil {
			err = errors.New("the patch has an object, a list or null where a key or a plain value must be")
		}
	}()
	if !strings.HasPrefix(p.JSON, "[") {
		return p.merge(kind, body)
	}
	patched, err := p.operate(body)
	if err != nil {
		// The path may be that of a default, which the user sees on the hub.
		return maker.WithDefaults(body, p.operate)
	}
	return patched, nil
}

func (p Patch) merge(kind schema.GroupVersionKind, body map[string]any) (map[string]any, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	if typed, notBuiltIn := scheme.Scheme.New(kind); notBuiltIn == nil {
		encoded, err = strategicpatch.StrategicMergePatch(encoded, []byte(p.JSON), typed)
	} else {
		encoded, err = jsonpatch.MergePatch(encoded, []byte(p.JSON))
	}
	if err != nil && isSecret(body) {
		return nil, errors.New("the patch does not fit a Secret")
	}
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", p.firstLeaf(), err)
	}
	return parse(encoded)
}

// firstLeaf returns the path down to where a merge patch forks, or has a list or a value.
func (p Patch) firstLeaf() (path string) {
	var node map[string]any
	_ = json.Unmarshal([]byte(p.JSON), &node) // For has encoded it.
	for len(node) == 1 {
		key := sortedKeys(node)[0]
		path += "/" + key
		node, _ = node[key].(map[string]any)
	}
	return cmp.Or(path, "/")
}

// operate applies a JSON patch step by step, so that a failure names its own.
func (p Patch) operate(body map[string]any) (map[string]any, error) {
	operations, err := jsonpatch.DecodePatch([]byte(p.JSON))
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	for _, operation := range operations {
		steps := jsonpatch.Patch{operation}
		if operation.Kind() == "replace" && string(*operation["path"]) != `""` {
			// The library would add a key that is missing, which RFC 6902 calls an error.
			steps = jsonpatch.Patch{withKind(operation, "remove"), withKind(operation, "add")}
		}
		path, _ := operation.Path()
		switch encoded, err = steps.Apply(encoded); {
		case errors.Is(err, jsonpatch.ErrTestFailed):
			return nil, fmt.Errorf("test %s: it has another value", path)
		case err != nil:
			return nil, fmt.Errorf("%s %s: the object has no such path", operation.Kind(), describePaths(operation))
		case len(encoded) > maxCopied:
			return nil, fmt.Errorf("%s %s: the object grows too large", operation.Kind(), path)
		}
	}
	return parse(encoded)
}

func withKind(operation jsonpatch.Operation, kind string) jsonpatch.Operation {
	other, _ := jsonpatch.DecodePatch([]byte(`[{"op":"` + kind + `"}]`))
	changed := maps.Clone(operation)
	changed["op"] = other[0]["op"]
	return changed
}

func describePaths(operation jsonpatch.Operation) string {
	path, _ := operation.Path()
	if from, err := operation.From(); err == nil {
		return from + " to " + path
	}
	return path
}

func parse(encoded []byte) (body map[string]any, err error) {
	if json.Unmarshal(encoded, &body) != nil {
		return nil, errors.New("the result is not an object")
	}
	return body, nil
}

// checkUntouched returns an error if a patch has changed what identifies a copy, or what is not content.
func checkUntouched(original, patched map[string]any) error {
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"status"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		before, _, _ := unstructured.NestedFieldNoCopy(original, path...)
		if after, _, _ := unstructured.NestedFieldNoCopy(patched, path...); !reflect.DeepEqual(before, after) {
			return untouchable(path...)
		}
	}
	metadata, _ := patched["metadata"].(map[string]any)
	for _, field := range sortedKeys(metadata) {
		set, _ := metadata[field].(map[string]any)
		if !slices.Contains([]string{"name", "namespace", "labels", "annotations"}, field) {
			return untouchable("metadata", field)
		}
		for _, key := range sortedKeys(set) {
			if manifest.IsStamp(key) {
				return untouchable("metadata", field, key)
			}
			if _, isText := set[key].(string); !isText {
				return fmt.Errorf("/metadata/%s/%s must be a string; put it in quotes", field, key)
			}
		}
	}
	return nil
}

func untouchable(path ...string) error {
	return fmt.Errorf("an override cannot change /%s", strings.Join(path, "/"))
}

func isSecret(body map[string]any) bool {
	return body["kind"] == "Secret" && body["apiVersion"] == "v1"
}

// EncodeStringData moves a Secret's stringData into its data, where a member tracks who set it.
func EncodeStringData(body map[string]any) {
	texts, _ := body["stringData"].(map[string]any)
	if !isSecret(body) || texts == nil {
		return
	}
	for key, text := range texts {
		_ = unstructured.SetNestedField(body, base64.StdEncoding.EncodeToString(fmt.Append(nil, text)), "data", key)
	}
	delete(body, "stringData")
}

func sortedKeys(fields map[string]any) []string { return slices.Sorted(maps.Keys(fields)) }
