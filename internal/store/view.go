package store

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// A view is a set of one resource's objects from many workspaces, which Snapshot and Follow read like a
// workspace. An object that enters or leaves it is seen to be created or deleted. Nothing can be
// written to it, and reading it costs what it holds, however many workspaces there are.

// viewPrefix starts the name of a view, and no workspace's ID.
const viewPrefix = "*"

// View returns what stands in place of a workspace's ID for the view of this name.
func View(name string) string { return viewPrefix + name }

// IsView reports whether what stands for a workspace is a view.
func IsView(workspace string) bool { return strings.HasPrefix(workspace, viewPrefix) }

type viewKey struct {
	view     string
	resource Resource
}

// AddViews puts each object of a resource in the views that names returns for it. A name has no slash,
// and names must depend on its argument alone. It must be called before anything is written.
func (s *Store) AddViews(resource Resource, names func(*Object) []string) {
	viewsOf := func(object *Object) []string {
		if object == nil {
			return nil
		}
		return names(object)
	}
	s.Observe(func(change Change) {
		if change.Object().Resource != resource {
			return
		}
		before, after := viewsOf(change.Old), viewsOf(change.New)
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, after)))) {
			seen := change
			if !slices.Contains(before, name) {
				seen.Old = nil
			}
			if !slices.Contains(after, name) {
				seen.New = nil
			}
			s.cache.changeView(viewKey{View(name), resource}, seen)
		}
	})
}

func (c *cache) changeView(key viewKey, change Change) {
	if change.New == nil {
		delete(c.views[key], change.Old.path)
		if len(c.views[key]) == 0 {
			delete(c.views, key)
		}
	} else {
		if c.views[key] == nil {
			c.views[key] = map[string]*Object{}
		}
		c.views[key][change.New.path] = change.New
	}
	// What was there when the views were added is older than the history.
	if change.Revision > c.history.since {
		c.history.record(key.view, change, time.Now())
	}
}

func (c *cache) viewed(resource Resource, within Key) []*Object {
	objects := slices.SortedFunc(maps.Values(c.views[viewKey{within.Workspace, resource}]), comparePaths)
	return slices.DeleteFunc(objects, func(object *Object) bool { return !within.Covers(object.Key) })
}
