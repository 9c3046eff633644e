package drift

import (
	"iter"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// paths yields a set's paths, which the caller may keep.
func paths(set *fieldpath.Set) iter.Seq[fieldpath.Path] {
	return func(yield func(fieldpath.Path) bool) {
		for path := range set.All() {
			if !yield(slices.Clone(path)) {
				return
			}
		}
	}
}

// within reports whether path is root, or lies under it.
func within(path, root fieldpath.Path) bool {
	return len(path) >= len(root) && path[:len(root)].Equals(root)
}

// fieldNames returns a path without its list keys, as in spec.ports.name.
func fieldNames(path fieldpath.Path) string {
	var names []string
	for _, element := range path {
		if element.FieldName != nil {
			names = append(names, *element.FieldName)
		}
	}
	return strings.Join(names, ".")
}

// set puts a value at a path that ends in a field's name, and makes the maps on the way.
func set(root map[string]any, path fieldpath.Path, value any) {
	parentPath, name := path[:len(path)-1], path[len(path)-1].FieldName
	if name == nil {
		return
	}
	if _, exists := manifest.Lookup(root, parentPath); !exists {
		set(root, parentPath, map[string]any{})
	}
	parent, _ := manifest.Lookup(root, parentPath)
	if parent, ok := parent.(map[string]any); ok {
		parent[*name] = value
	}
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}
