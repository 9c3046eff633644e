package store

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/btree"
)

// cache is the whole store as of one revision.
type cache struct {
	overlay overlay

	mu       sync.RWMutex
	revision int64
	// advanced is closed and replaced whenever revision rises.
	advanced   chan struct{}
	objects    *btree.BTreeG[*Object]
	usage      map[string]usage
	leadership leadership
	views      views
	history    history
	observers  []func(Change)
}

func newCache(defaults []Default) *cache {
	return &cache{
		overlay:    newOverlay(defaults),
		advanced:   make(chan struct{}),
		objects:    btree.NewG(32, func(a, b *Object) bool { return a.path < b.path }),
		usage:      map[string]usage{},
		leadership: leadership{changed: make(chan struct{})},
		views:      newViews(),
		history:    newHistory(),
	}
}

func comparePaths(a, b *Object) int { return strings.Compare(a.path, b.path) }

// Get returns an object, or nil. Like every read, it sees what the feed has brought so far: call
// Sync first to see every completed write.
func (s *Store) Get(resource Resource, key Key) *Object {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return s.cache.get(resource, key)
}

// HasWorkspace reports whether the workspace with this ID exists.
func (s *Store) HasWorkspace(id string) bool { return s.Get(logicalClusters, anchorKey(id)) != nil }

// Workspaces returns the IDs of all workspaces.
func (s *Store) Workspaces() []string {
	var ids []string
	for from := KeyPrefix; ; {
		// The lock is taken for one step at a time, so that a long walk holds up no write.
		s.cache.mu.RLock()
		object := s.cache.first(KeyPrefix, from)
		s.cache.mu.RUnlock()
		if object == nil {
			return ids
		}
		ids, from = append(ids, object.Key.Workspace), prefixEnd(workspacePrefix(object.Key.Workspace))
	}
}

// List returns a resource's objects in a namespace, or in all if it is empty, ordered by path.
func (s *Store) List(resource Resource, workspace, namespace string) []*Object {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return s.cache.list(resource, workspace, namespace)
}

// Resources returns the resources that have stored objects in a namespace, or anywhere in the
// workspace if it is empty.
func (s *Store) Resources(workspace, namespace string) []Resource {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	var found []Resource
	within := workspacePrefix(workspace)
	for object := s.cache.first(within, within); object != nil; {
		resource := object.Resource
		if prefix := resource.Prefix(workspace, namespace); s.cache.first(prefix, prefix) != nil {
			found = append(found, resource)
		}
		object = s.cache.first(within, prefixEnd(resource.Prefix(workspace, "")))
	}
	return found
}

// prefixEnd returns the first path after all that start with a prefix, which ends in a slash.
func prefixEnd(prefix string) string { return prefix[:len(prefix)-1] + "0" }

// The methods below need the lock held.

func (c *cache) stored(path string) *Object {
	object, _ := c.objects.Get(&Object{path: path})
	return object
}

// anchor returns the LogicalCluster by which a workspace exists, or nil.
func (c *cache) anchor(workspace string) *Object {
	return c.stored(logicalClusters.path(anchorKey(workspace)))
}

func (c *cache) get(resource Resource, key Key) *Object {
	if object := c.stored(resource.path(key)); object != nil {
		return object
	}
	return c.computed(resource, key)
}

// ascend visits the stored objects under a prefix, from a path on, until visit returns false.
func (c *cache) ascend(prefix, from string, visit func(*Object) bool) {
	c.objects.AscendRange(&Object{path: from}, &Object{path: prefixEnd(prefix)}, visit)
}

func (c *cache) first(prefix, from string) (found *Object) {
	c.ascend(prefix, from, func(object *Object) bool {
		found = object
		return false
	})
	return found
}

func (c *cache) list(resource Resource, workspace, namespace string) []*Object {
	var objects []*Object
	prefix := resource.Prefix(workspace, namespace)
	c.ascend(prefix, prefix, func(object *Object) bool {
		objects = append(objects, object)
		return true
	})
	if c.overlay[resource] != nil {
		objects = append(objects, c.computedIn(resource, workspace, namespace, objects)...)
		slices.SortFunc(objects, comparePaths)
	}
	return objects
}
