package override

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// Targets reports whether an override's target matches an object. An omitted API group matches any.
func Targets(target *fleetv1.ResourceSelector, base *manifest.Manifest) bool {
	if target == nil {
		return base.Kind.GroupKind().String() != "Namespace"
	}
	object := unstructured.Unstructured{Object: base.Body}
	if target.Kind != base.Kind.Kind || target.APIGroup != nil && *target.APIGroup != base.Kind.Group ||
		target.Name != "" && target.Name != object.GetName() || target.Namespace != "" && target.Namespace != object.GetNamespace() {
		return false
	}
	if target.LabelSelector == nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(target.LabelSelector)
	return err == nil && selector.Matches(labels.Set(base.Labels()))
}

// Check returns what is wrong with an override, whatever object and cluster it is applied for.
func Check(o fleetv1.Override) error {
	if _, err := expand(decode(o), func(string) (string, error) { return "", nil }); err != nil {
		return err
	}
	for i, operation := range o.JSONPatch {
		if err := checkOperation(operation); err != nil {
			return fmt.Errorf("jsonPatch[%d]: %w", i, err)
		}
	}
	for _, path := range Writes(o) {
		if len(path) == 3 && path[0] == "metadata" && manifest.IsStamp(path[2]) {
			return untouchable(path...)
		}
	}
	for _, path := range operationPaths(o) {
		if slices.Contains([]string{"apiVersion", "kind", "metadata/name", "metadata/namespace"}, strings.Join(path, "/")) {
			return untouchable(path...)
		}
	}
	return nil
}

func checkOperation(operation fleetv1.PatchOperation) error {
	switch {
	case !strings.HasPrefix(operation.Path, "/"):
		return fmt.Errorf("path %q must begin with a slash, as in /spec/replicas", operation.Path)
	case slices.Contains([]string{"move", "copy"}, operation.Op) && !strings.HasPrefix(operation.From, "/"):
		return errors.New(operation.Op + " needs from, a path that begins with a slash")
	case slices.Contains([]string{"add", "replace", "test"}, operation.Op) && operation.Value == nil:
		return errors.New(operation.Op + " needs a value")
	}
	return nil
}

// Writes returns the paths that an override may change. Those of a merge patch end three keys deep.
func Writes(o fleetv1.Override) [][]string {
	paths := operationPaths(o)
	var walk func(prefix []string, node any)
	walk = func(prefix []string, node any) {
		fields, _ := node.(map[string]any)
		if len(prefix) > 0 && (len(fields) == 0 || len(prefix) == 3) {
			paths = append(paths, prefix)
			return
		}
		for _, key := range sortedKeys(fields) {
			walk(append(slices.Clone(prefix), key), fields[key])
		}
	}
	walk(nil, decode(o))
	return paths
}

func operationPaths(o fleetv1.Override) [][]string {
	var paths [][]string
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	add := func(pointer string) {
		path := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
		for i := range path {
			path[i] = unescape.Replace(path[i])
		}
		paths = append(paths, path)
	}
	for _, operation := range o.JSONPatch {
		if operation.Op != "test" {
			add(operation.Path)
		}
		if operation.Op == "move" {
			add(operation.From)
		}
	}
	return paths
}
