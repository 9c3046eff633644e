package store

import "time"

// Change is one step in the life of an object. Old is nil for a creation, and New for a deletion.
type Change struct {
	Old, New *Object
	Revision int64
	// OneOfMany is set on an object that enters or leaves a view with its window, and has not changed itself.
	OneOfMany bool
}

// Object returns the new version, or the last one of a deleted object.
func (c Change) Object() *Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// BeginsOrEndsWorkspace reports whether the change creates or purges a workspace. The defaults that
// come and go with it have no Change of their own.
func (c Change) BeginsOrEndsWorkspace() bool {
	return c.Object().Resource == logicalClusters && (c.Old == nil || c.New == nil)
}

// Observe calls observe for every stored object, as a creation, and then for every change, in order.
// No reader sees a change before observe has returned from it.
func (s *Store) Observe(observe func(Change)) {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.cache.objects.Ascend(func(object *Object) bool {
		observe(Change{New: object, Revision: object.Revision})
		return true
	})
	s.cache.observers = append(s.cache.observers, observe)
}

// apply stores or removes one object, and publishes every change that a reader could see for it.
// Like the other methods here, it needs the lock held for writing.
func (c *cache) apply(object *Object, deleted bool, revision int64) {
	affected := []*Object{object}
	if object.Resource == namespaces {
		affected = append(affected, c.defaultsIn(object.Key)...)
	}
	before := make([]*Object, len(affected))
	for i, at := range affected {
		before[i] = c.get(at.Resource, at.Key)
	}
	c.set(object, deleted)
	for i, at := range affected {
		after := c.get(at.Resource, at.Key)
		if (before[i] == nil) != (after == nil) || at == object && after != nil {
			c.publish(Change{Old: before[i], New: after, Revision: revision})
		}
	}
}

// defaultsIn returns the places of the defaults that come and go with a namespace.
func (c *cache) defaultsIn(namespace Key) []*Object {
	var places []*Object
	for resource, scopes := range c.overlay {
		if _, clusterScoped := scopes[""]; clusterScoped {
			continue
		}
		for _, key := range c.overlay.keys(resource, namespace.Workspace, namespace.Name) {
			places = append(places, &Object{Resource: resource, Key: key})
		}
	}
	return places
}

func (c *cache) publish(change Change) {
	workspace := change.Object().Key.Workspace
	now := time.Now()
	c.history.record(workspace, change, now)
	c.publishInViews(change, now)
	if change.New == nil && c.anchor(workspace) == nil {
		c.history.endWorkspace(workspace)
	}
	for _, observe := range c.observers {
		observe(change)
	}
	if change.Old != nil {
		// The history keeps the old version for minutes, and needs only its bytes.
		change.Old.typed.Store(nil)
		change.Old.meta.Store(nil)
	}
}

func (c *cache) advance(revision int64) {
	if revision > c.revision {
		c.revision = revision
		close(c.advanced)
		c.advanced = make(chan struct{})
	}
}

// Replaced reports whether the change deletes a default and makes it anew in one step.
func (s *Store) Replaced(change Change) bool {
	if change.Old == nil || change.New == nil || s.cache.overlay.template(change.New.Resource, change.New.Key) == nil {
		return false
	}
	old, oldErr := change.Old.Meta()
	current, newErr := change.New.Meta()
	return oldErr == nil && newErr == nil && old.GetUID() != current.GetUID()
}
