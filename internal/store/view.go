package store

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// A view gathers objects from many workspaces, and Snapshot and Follow read it like a workspace. An object that
// enters or leaves it is seen to be created or deleted. Nothing can be written to it. It keeps only the windows
// that workspaces have opened to it, and reading it costs what those show, however many other workspaces there are.

const (
	// viewPrefix starts the name of a view, and no workspace's ID.
	viewPrefix = "*"
	// narrowing separates a view from the one workspace that it is narrowed to.
	narrowing = "@"
)

// View returns what stands in place of a workspace's ID for the view of this name.
func View(name string) string { return viewPrefix + name }

// ViewOf is View for the part of it that lies in one workspace.
func ViewOf(name, workspace string) string { return View(name) + narrowing + workspace }

// IsView reports whether what stands for a workspace is a view.
func IsView(workspace string) bool { return strings.HasPrefix(workspace, viewPrefix) }

// Window shows some of a workspace's objects in a view.
type Window struct {
	// View is a name without a slash or an at sign.
	View     string
	Resource Resource
	// Name and Labels, if set, limit the objects.
	Name   string
	Labels labels.Selector
}

func (w Window) shows(object *Object) bool {
	if w.Name != "" && w.Name != object.Key.Name {
		return false
	}
	if w.Labels == nil {
		return true
	}
	meta, err := object.Meta()
	return err == nil && w.Labels.Matches(labels.Set(meta.GetLabels()))
}

type viewKey struct {
	view     string
	resource Resource
}

// opening is the windows of one object.
type opening struct {
	path    string
	windows []Window
}

// openings are those of one workspace.
type openings []opening

// keys returns the views that are open, each once.
func (o openings) keys() []viewKey {
	var keys []viewKey
	for _, opening := range o {
		for _, window := range opening.windows {
			if key := (viewKey{window.View, window.Resource}); !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func (o openings) to(key viewKey) []Window {
	var windows []Window
	for _, opening := range o {
		for _, window := range opening.windows {
			if window.View == key.view && window.Resource == key.resource {
				windows = append(windows, window)
			}
		}
	}
	return windows
}

// shown returns an object if one of the windows shows it, and otherwise nil.
func shown(windows []Window, object *Object) *Object {
	if object != nil && slices.ContainsFunc(windows, func(w Window) bool { return w.shows(object) }) {
		return object
	}
	return nil
}

// views is the cache's record of all windows.
type views struct {
	openers map[Resource]func(*Object) []Window
	open    map[string]openings
	// workspaces are those that have a window to each view.
	workspaces map[viewKey]map[string]struct{}
}

func newViews() views {
	return views{openers: map[Resource]func(*Object) []Window{}, open: map[string]openings{}, workspaces: map[viewKey]map[string]struct{}{}}
}

// AddViews lets each stored object of a resource open windows on its own workspace. windows must depend on its
// argument alone, so a window opens and closes in the very revision that changes that object. It must be called
// before anything is written.
func (s *Store) AddViews(resource Resource, windows func(*Object) []Window) {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.cache.views.openers[resource] = windows
	s.cache.objects.Ascend(func(object *Object) bool {
		if object.Resource == resource {
			s.cache.views.reopen(Change{New: object})
		}
		return true
	})
}

// reopen replaces the windows of an object that has changed, and returns those of its workspace before and after.
func (v views) reopen(change Change) (before, after openings) {
	object := change.Object()
	workspace, opener := object.Key.Workspace, v.openers[object.Resource]
	before = v.open[workspace]
	if opener == nil {
		return before, before
	}
	after = slices.DeleteFunc(slices.Clone(before), func(o opening) bool { return o.path == object.path })
	if change.New != nil {
		if windows := opener(change.New); len(windows) > 0 {
			after = append(after, opening{object.path, windows})
		}
	}
	for _, key := range before.keys() {
		if delete(v.workspaces[key], workspace); len(v.workspaces[key]) == 0 {
			delete(v.workspaces, key)
		}
	}
	for _, key := range after.keys() {
		if v.workspaces[key] == nil {
			v.workspaces[key] = map[string]struct{}{}
		}
		v.workspaces[key][workspace] = struct{}{}
	}
	if v.open[workspace] = after; len(after) == 0 {
		delete(v.open, workspace)
	}
	return before, after
}

// publishInViews records what a change means to each view: the change itself, and the objects that the windows
// which it opens or closes let in or out.
func (c *cache) publishInViews(change Change, now time.Time) {
	before, after := c.views.reopen(change)
	changed := change.Object()
	opens := c.views.openers[changed.Resource] != nil
	for _, key := range slices.Concat(before, after).keys() {
		if key.resource != changed.Resource && !opens {
			continue
		}
		was, is := before.to(key), after.to(key)
		if opens && !reflect.DeepEqual(was, is) {
			for _, object := range c.list(key.resource, changed.Key.Workspace, "") {
				if old, current := shown(was, object), shown(is, object); old != current && object.path != changed.path {
					c.recordInView(key.view, Change{Old: old, New: current, Revision: change.Revision, OneOfMany: true}, now)
				}
			}
		}
		if key.resource == changed.Resource {
			c.recordInView(key.view, Change{Old: shown(was, change.Old), New: shown(is, change.New), Revision: change.Revision}, now)
		}
	}
}

func (c *cache) recordInView(view string, change Change, now time.Time) {
	if object := change.Object(); object != nil {
		c.history.record(View(view), change, now)
		c.history.record(ViewOf(view, object.Key.Workspace), change, now)
	}
}

func (c *cache) viewed(resource Resource, within Key) []*Object {
	name, only, narrowed := strings.Cut(strings.TrimPrefix(within.Workspace, viewPrefix), narrowing)
	key := viewKey{name, resource}
	workspaces := []string{only}
	if !narrowed {
		workspaces = slices.Sorted(maps.Keys(c.views.workspaces[key]))
	}
	var objects []*Object
	for _, workspace := range workspaces {
		windows := c.views.open[workspace].to(key)
		for _, object := range c.list(resource, workspace, within.Namespace) {
			if within.Covers(object.Key) && shown(windows, object) != nil {
				objects = append(objects, object)
			}
		}
	}
	return objects
}
