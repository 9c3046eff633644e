package manifest

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Managed returns the fields of a managedFields entry.
func Managed(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	return fields, fields.FromJSON(entry.FieldsV1.GetRawReader())
}

// Written returns the fields that any manager owns.
func Written(entries []metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	written := fieldpath.NewSet()
	for _, entry := range entries {
		fields, err := Managed(entry)
		if err != nil {
			return nil, err
		}
		written = written.Union(fields)
	}
	return written, nil
}

// Items returns the objects in a list field.
func Items(parent map[string]any, field string) []map[string]any {
	list, _ := parent[field].([]any)
	var items []map[string]any
	for _, item := range list {
		if item, ok := item.(map[string]any); ok {
			items = append(items, item)
		}
	}
	return items
}

// Lookup returns the value at a path of field names and list keys.
func Lookup(node any, path fieldpath.Path) (any, bool) {
	for _, element := range path {
		var ok bool
		if node, ok = child(node, element); !ok {
			return nil, false
		}
	}
	return node, true
}

func child(node any, element fieldpath.PathElement) (any, bool) {
	if element.FieldName != nil {
		parent, _ := node.(map[string]any)
		found, ok := parent[*element.FieldName]
		return found, ok
	}
	list, _ := node.([]any)
	var partial any
	for _, item := range list {
		switch matched, complete := identifies(element, item); {
		case matched && complete:
			return item, true
		case matched:
			partial = item
		}
	}
	return partial, partial != nil
}

// identifies reports whether a list's item is the one that element names, and whether the item has
// every field of the key. It may lack one that is defaulted, such as a port's protocol.
func identifies(element fieldpath.PathElement, item any) (matched, complete bool) {
	if element.Value != nil {
		return value.Equals(*element.Value, value.NewValueInterface(item)), true
	}
	fields, ok := item.(map[string]any)
	if !ok || element.Key == nil {
		return false, false
	}
	present := 0
	for _, key := range *element.Key {
		if got, ok := fields[key.Name]; ok {
			if !value.Equals(key.Value, value.NewValueInterface(got)) {
				return false, false
			}
			present++
		}
	}
	return present > 0, present == len(*element.Key)
}

// Replace puts a value at a path that exists, or removes what is there if the value is nil.
func Replace(root map[string]any, path fieldpath.Path, replacement any) {
	parentPath, last := path[:len(path)-1], path[len(path)-1]
	parent, _ := Lookup(root, parentPath)
	switch parent := parent.(type) {
	case map[string]any:
		if last.FieldName == nil {
			return
		}
		if parent[*last.FieldName] = replacement; replacement == nil {
			delete(parent, *last.FieldName)
		}
	case []any:
		i := slices.IndexFunc(parent, func(item any) bool {
			matched, _ := identifies(last, item)
			return matched
		})
		if i < 0 {
			return
		}
		if parent[i] = replacement; replacement == nil {
			Replace(root, parentPath, slices.Delete(parent, i, i+1))
		}
	}
}
