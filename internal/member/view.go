package member

import (
	"cmp"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
)

// view is the objects of one query, among those that streams keep. Only the query's own runs change its sources.
type view struct {
	objects *Objects
	query   Query
	own     labels.Selector

	mu sync.RWMutex
	// taps are the view's sources, by home. They are nil until it has been given any, even none.
	taps    map[string]tap
	deleted map[ObjectKey]*Object
}

type tap struct {
	stream *stream
	// unknown is why the objects of this home cannot be trusted, or nil.
	unknown error
}

func newView(objects *Objects, query Query) (*view, error) {
	own, err := labels.Parse(query.Own)
	return &view{objects: objects, query: query, own: own, deleted: map[ObjectKey]*Object{}}, err
}

// feedFrom replaces the view's sources. The homes that keep theirs stay known throughout.
func (v *view) feedFrom(sources map[string]streamKey) error {
	v.mu.RLock()
	before := maps.Clone(v.taps)
	v.mu.RUnlock()
	added, removed := map[string]*stream{}, map[string]*stream{}
	for home, key := range sources {
		if old, has := before[home]; has && old.stream.key == key {
			continue
		}
		s, err := v.objects.streams.acquire(key)
		if err != nil {
			v.release(added)
			return err
		}
		added[home] = s
	}
	for home, old := range before {
		if old.stream.key != sources[home] {
			removed[home] = old.stream
			old.stream.detach(v, home)
		}
	}
	if before == nil || len(added)+len(removed) > 0 {
		v.swap(removed, added)
	}
	for home, s := range added {
		s.attach(v, home)
	}
	v.release(removed)
	return nil
}

func (v *view) swap(removed, added map[string]*stream) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.taps == nil {
		v.taps = map[string]tap{}
	}
	for home := range removed {
		delete(v.taps, home)
	}
	for home, s := range added {
		v.taps[home] = tap{s, ErrUnsynced}
	}
	v.objects.status.Wake(v.query)
}

func (v *view) release(streams map[string]*stream) {
	for _, s := range streams {
		v.objects.streams.release(s)
	}
}

// close removes the view's keys, and leaves it unknown.
func (v *view) close() {
	v.mu.Lock()
	taps := v.taps
	v.taps = nil
	v.objects.status.Wake(v.query)
	v.mu.Unlock()
	for home, t := range taps {
		t.stream.detach(v, home)
		v.objects.streams.release(t.stream)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for key := range v.deleted {
		v.objects.deleted.Delete(key)
	}
}

// unknown returns why the objects of a home cannot be trusted, or nil. It needs the lock.
func (v *view) unknown(home string) error {
	switch {
	case v.taps == nil:
		return ErrUnsynced
	case home != everywhere:
		for _, tapped := range [...]string{everywhere, home} {
			if t, has := v.taps[tapped]; has {
				return t.unknown
			}
		}
		return ErrOutOfScope
	}
	// The same trouble gives the same answer.
	var first string
	var why error
	for home, t := range v.taps {
		if t.unknown != nil && (why == nil || home < first) {
			first, why = home, t.unknown
		}
	}
	return why
}

// streamsOf returns those that feed a home.
func (v *view) streamsOf(home string) []*stream {
	v.mu.RLock()
	defer v.mu.RUnlock()
	var found []*stream
	for tapped, t := range v.taps {
		if tapped == home || tapped == everywhere || home == everywhere {
			found = append(found, t.stream)
		}
	}
	return found
}

func (v *view) setUnknown(home string, why error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	t, has := v.taps[home]
	if same := (t.unknown == nil) == (why == nil) && (why == nil || t.unknown.Error() == why.Error()); has && !same {
		v.taps[home] = tap{t.stream, why}
		v.objects.status.Wake(v.query)
	}
}

func (v *view) keyOf(object *Object) ObjectKey {
	return ObjectKey{Query: v.query, Namespace: object.Namespace, Name: object.Name}
}

func (v *view) selects(object *packed) bool {
	return object != nil && v.own.Matches(labels.Set(object.common.Labels))
}

// get returns an object, or nil. It needs the lock, as list does.
func (v *view) get(namespace, name string) *packed {
	home := v.query.Kind.home(namespace, name)
	for _, tapped := range [...]string{everywhere, home} {
		if t, has := v.taps[tapped]; has {
			if object := t.stream.present.get(home, name); v.selects(object) && object.common.Namespace == namespace {
				return object
			}
		}
	}
	return nil
}

// list returns the objects in one namespace, or in all if it is empty.
func (v *view) list(namespace string) (objects []*Object) {
	for home, t := range v.taps {
		if namespace != "" && home != everywhere && home != namespace {
			continue
		}
		for _, object := range t.stream.present.in(cmp.Or(namespace, home)) {
			if v.selects(object) && (namespace == "" || object.common.Namespace == namespace) {
				objects = append(objects, object.object())
			}
		}
	}
	return objects
}

// change tells of a change that a stream has made to one object. Either state may be nil.
func (v *view) change(old, current *packed) {
	had, has := v.selects(old), v.selects(current)
	if !had && !has {
		return
	}
	key := v.keyOf(&cmp.Or(current, old).common)
	v.objects.changed.Wake(key)
	v.objects.changed.Wake(ObjectKey{Query: v.query, Namespace: key.Namespace})
	v.objects.changed.Wake(ObjectKey{Query: v.query})
	if had != has {
		v.objects.keys.Report(key, has)
	}
}

// keepUnlabelled is told of a change before it is made. A watch of its own would report the loss of the label as a deletion.
func (v *view) keepUnlabelled(old, next *packed) {
	if v.selects(old) && !v.selects(next) {
		v.keepDeleted(old.object())
	}
}

func (v *view) keepDeleted(object *Object) {
	if !v.query.KeepDeleted || !v.own.Matches(labels.Set(object.Labels)) {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.deleted[v.keyOf(object)] = object
	v.objects.deleted.Set(v.keyOf(object), object)
}

func (v *view) forget(object *Object) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if key := v.keyOf(object); v.deleted[key] == object {
		delete(v.deleted, key)
		v.objects.deleted.Delete(key)
	}
}
