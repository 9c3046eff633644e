package reconcile

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/store"
)

// Stored is one built-in resource across all workspaces, as its Go type. It holds nothing itself, so
// any number of them can read one resource. What it returns is shared with the cache: copy before editing.
//
// It is a Source of the keys of stored objects. Unedited defaults are seen by Get and List, but are
// in no source and no index, which is why they cost an idle workspace nothing.
type Stored[T store.Typed] struct {
	runtime  *Runtime
	resource store.Resource
	kind     schema.GroupVersionKind
}

// NewStored returns the table of a resource. T and the version must be those that it is stored in.
func NewStored[T store.Typed](r *Runtime, resource schema.GroupVersionResource) *Stored[T] {
	kind := resource.GroupVersion().WithKind(reflect.TypeFor[T]().Elem().Name())
	return &Stored[T]{runtime: r, resource: store.ResourceOf(resource.GroupResource()), kind: kind}
}

// NewStoredAt returns the table of a kind that is not built in, from where its objects are stored.
func NewStoredAt[T store.Typed](r *Runtime, resource store.Resource, kind schema.GroupVersionKind) *Stored[T] {
	return &Stored[T]{runtime: r, resource: resource, kind: kind}
}

// Resource returns where the table's objects are stored.
func (s *Stored[T]) Resource() store.Resource { return s.resource }

// Get returns an object, and whether it exists.
func (s *Stored[T]) Get(pass *Pass, key store.Key) (T, bool) {
	return decode[T](pass, pass.Object(s.resource, key))
}

// List returns the objects in a namespace, or in all if it is empty, ordered by namespace and name.
func (s *Stored[T]) List(pass *Pass, workspace, namespace string) []T {
	objects := pass.Objects(s.resource, workspace, namespace)
	list := make([]T, 0, len(objects))
	for _, object := range objects {
		if typed, ok := decode[T](pass, object); ok {
			list = append(list, typed)
		}
	}
	return list
}

func decode[T store.Typed](pass *Pass, object *store.Object) (T, bool) {
	var none T
	if object == nil {
		return none, false
	}
	typed, err := store.Decode[T](object)
	if err != nil {
		pass.doubt = err
		return none, false
	}
	return typed, true
}

func (s *Stored[T]) follow(report func(store.Key, bool, epoch)) {
	s.Where(nil).follow(report)
}

// Where returns the source of the stored objects that match. The others cost their controller nothing.
// match must depend on its argument alone.
func (s *Stored[T]) Where(match func(T) bool) Source[store.Key] { return matching[T]{s, match} }

// Named returns the source of the stored objects that have a name. Unlike Where, it decodes none.
func (s *Stored[T]) Named(name string) Source[store.Key] { return named{s, name} }

type named struct {
	all  Source[store.Key]
	name string
}

func (n named) follow(report func(store.Key, bool, epoch)) {
	n.all.follow(func(key store.Key, present bool, at epoch) {
		if key.Name == n.name {
			report(key, present, at)
		}
	})
}

type matching[T store.Typed] struct {
	table *Stored[T]
	match func(T) bool
}

func (m matching[T]) follow(report func(store.Key, bool, epoch)) {
	m.table.onChange(func(change store.Change) {
		if before, after := m.has(change.Old), m.has(change.New); before != after {
			report(change.Object().Key, after, now)
		}
	})
}

func (m matching[T]) has(object *store.Object) bool {
	if !isStored(object) || m.match == nil {
		return isStored(object)
	}
	typed, err := store.Glance[T](object)
	// An object that cannot be decoded gets a run, which reports it.
	return err != nil || m.match(typed)
}

func (s *Stored[T]) onChange(follow func(store.Change)) {
	s.runtime.followers[s.resource] = append(s.runtime.followers[s.resource], follow)
}

// NewStoredIndex indexes the stored objects of a table across all workspaces. To index within each
// workspace, make the workspace part of the value. Objects without a value cost nothing.
func NewStoredIndex[I comparable, T store.Typed](s *Stored[T], values func(store.Key, T) []I) *Index[I, store.Key, T] {
	indexed := NewTable[store.Key](s.runtime, func(a, b T) bool { return a.GetResourceVersion() == b.GetResourceVersion() })
	s.onChange(func(change store.Change) {
		key := change.Object().Key
		if isStored(change.New) {
			if typed, err := store.Decode[T](change.New); err == nil && len(values(key, typed)) > 0 {
				indexed.Set(key, typed)
				return
			}
		}
		indexed.Delete(key)
	})
	return NewIndex(indexed, values)
}
