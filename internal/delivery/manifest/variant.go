package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

// IsStamp reports whether a label or annotation is the hub's own, which no variant may set or remove.
func IsStamp(key string) bool { return isBookkeeping(key) || key == "fleet.atoll.dev/definition" }

// Unstamped returns a copy of the content without its stamps, to be edited and given to Vary.
func (m *Manifest) Unstamped() map[string]any {
	body := runtime.DeepCopyJSON(m.Body)
	metadata := body["metadata"].(map[string]any)
	for _, field := range []string{"labels", "annotations"} {
		set, _ := metadata[field].(map[string]any)
		maps.DeleteFunc(set, func(key string, _ any) bool { return IsStamp(key) })
	}
	return body
}

// WithDefaults edits content as a server would show it, and returns it without the defaults again.
func (m *Maker) WithDefaults(body map[string]any, edit func(map[string]any) (map[string]any, error)) (map[string]any, error) {
	typed, builtIn := m.defaulted(&unstructured.Unstructured{Object: body})
	if !builtIn {
		return edit(body)
	}
	full, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	delete(full, "status")
	full["metadata"] = runtime.DeepCopyJSONValue(body["metadata"])
	if full, err = edit(full); err != nil {
		return nil, err
	}
	return m.withoutDefaults(&unstructured.Unstructured{Object: full}).Object, nil
}

// Vary returns the Manifest of an edited copy of base's Unstamped content, which it keeps. All that the
// edit set travels. If it changed nothing, the hash is base's.
func (m *Maker) Vary(base *Manifest, body map[string]any) (*Manifest, error) {
	object, original := &unstructured.Unstructured{Object: body}, &unstructured.Unstructured{Object: base.Body}
	object.SetLabels(restamped(object.GetLabels(), original.GetLabels()))
	object.SetAnnotations(without(restamped(object.GetAnnotations(), original.GetAnnotations()), is(stamp.HashAnnotation, PullSecretsAnnotation)))
	if base.Kind.GroupKind().String() == "ServiceAccount" {
		stripServiceAccount(object)
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encode its content: %w", err)
	}
	sum := sha256.Sum256(encoded)
	variant := *base
	variant.Body, variant.Hash = body, hex.EncodeToString(sum[:16])
	annotate(object, stamp.HashAnnotation, variant.Hash)
	variant.Defaults = slices.DeleteFunc(slices.Clone(base.Defaults), func(d Default) bool {
		_, isSent := Lookup(body, d.Path)
		return isSent
	})
	if variant.Ignored, err = ignoredIn(object); err != nil {
		return nil, err
	}
	if variant.Fields, err = m.leaves(object); err != nil {
		return nil, err
	}
	return &variant, nil
}

func restamped(edited, original map[string]string) map[string]string {
	maps.DeleteFunc(original, func(key, _ string) bool { return !IsStamp(key) })
	all := map[string]string{}
	maps.Copy(all, edited)
	maps.Copy(all, original)
	return all
}
