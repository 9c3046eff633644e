package store

import (
	"slices"
	"strings"
)

// Revision returns the revision that the cache has reached.
func (s *Store) Revision() int64 {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return s.cache.revision
}

// Snapshot returns what a key held at a revision that the cache has reached, or now if that is 0,
// and the revision that it read. A key without a name stands for its namespace, or for all of them.
// The objects are ordered by path.
func (s *Store) Snapshot(resource Resource, key Key, revision int64) ([]*Object, int64, error) {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	var objects []*Object
	if IsView(key.Workspace) {
		objects = s.cache.viewed(resource, key)
	} else if key.Name == "" {
		objects = s.cache.list(resource, key.Workspace, key.Namespace)
	} else if object := s.cache.get(resource, key); object != nil {
		objects = []*Object{object}
	}
	if revision == 0 {
		return objects, s.cache.revision, nil
	}
	// A paged list ends with time, as it does on a compacted etcd, even if nothing in it has changed.
	if revision < s.cache.history.aged {
		return nil, 0, ErrExpired
	}
	changes, err := s.cache.history.peek(key.Workspace, resource).after(revision)
	if err != nil {
		return nil, 0, err
	}
	return undo(objects, changes, key), revision, nil
}

// Covers reports whether other is this key or, if this one has no name, lies in its range.
func (k Key) Covers(other Key) bool {
	return (k.Workspace == other.Workspace || IsView(k.Workspace)) &&
		(k.Namespace == "" || k.Namespace == other.Namespace) &&
		(k.Name == "" || k.Name == other.Name)
}

// undo returns the objects in a range as they were before some changes.
func undo(objects []*Object, changes []Change, within Key) []*Object {
	earlier := map[string]*Object{}
	for _, change := range slices.Backward(changes) {
		if object := change.Object(); within.Covers(object.Key) {
			earlier[object.path] = change.Old
		}
	}
	if len(earlier) == 0 {
		return objects
	}
	objects = slices.DeleteFunc(objects, func(object *Object) bool {
		_, changed := earlier[object.path]
		return changed
	})
	for _, object := range earlier {
		if object != nil {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, comparePaths)
	return objects
}

// From returns the objects of a snapshot whose paths are not before path.
func From(objects []*Object, path string) []*Object {
	first, _ := slices.BinarySearchFunc(objects, path, func(o *Object, path string) int { return strings.Compare(o.path, path) })
	return objects[first:]
}
