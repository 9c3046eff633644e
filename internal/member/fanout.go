package member

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

// A stream hands each change only to the views that read its home, so an event costs the same however
// many workspaces share the watch.

// attach gives a view the objects of a home, now and from now on.
func (s *stream) attach(v *view, home string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.views[home] == nil {
		s.views[home] = sets.New[*view]()
	}
	s.views[home].Insert(v)
	for _, object := range s.present.in(home) {
		v.change(nil, object)
	}
	v.setUnknown(home, s.unknown)
}

// detach undoes attach. The objects become unknown before their keys go.
func (s *stream) detach(v *view, home string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.views[home].Delete(v).Len() == 0 {
		delete(s.views, home)
	}
	v.setUnknown(home, ErrUnsynced)
	for _, object := range s.present.in(home) {
		v.change(object, nil)
	}
}

func (s *stream) replace(objects []*packed, version string) {
	listed := sets.New[[2]string]()
	for _, object := range objects {
		listed.Insert([2]string{object.common.Namespace, object.common.Name})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.present.in(everywhere) {
		if !listed.Has([2]string{held.common.Namespace, held.common.Name}) {
			s.drop(held)
		}
	}
	for _, object := range objects {
		if held := s.held(&object.common); held == nil || held.uid != object.uid || held.version != object.version {
			s.hold(held, object)
		}
	}
	s.version = version
	s.announce(nil)
}

func (s *stream) lose(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announce(why)
}

// dropAll frees the objects of a stream that is unknown.
func (s *stream) dropAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.present.in(everywhere) {
		s.drop(held)
	}
}

// passEcho takes in the event of a version that the answer to a write has brought already, and reports whether it
// was one. That is most events, and saves converting them.
func (s *stream) passEcho(received runtime.Object) bool {
	object, err := meta.Accessor(received)
	if err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.held(object).is(object) {
		return false
	}
	s.version = object.GetResourceVersion()
	return true
}

// observe takes in an event, and returns the weight of all objects after it.
func (s *stream) observe(event apiwatch.EventType, object *Object) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = object.ResourceVersion
	if event == apiwatch.Deleted {
		s.tell(object, func(v *view) { v.keepDeleted(object) })
	}
	switch held := s.held(object); {
	case event == apiwatch.Bookmark:
	case held != nil && isAfter(held.version, object.ResourceVersion):
		// The answer to a later write is already here.
	case event == apiwatch.Deleted:
		if held != nil {
			s.drop(held)
		}
	case !held.is(object):
		s.hold(held, s.shapes.pack(object))
	}
	return s.weight
}

func (s *stream) written(object *Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.held(object)
	if s.unknown == nil && isAfter(object.ResourceVersion, s.version) && (held == nil || isAfter(object.ResourceVersion, held.version)) {
		s.hold(held, s.shapes.pack(object))
	}
}

// The methods below need the lock.

func (s *stream) homeOf(object metav1.Object) string {
	return s.key.kind.home(object.GetNamespace(), object.GetName())
}

func (s *stream) held(object metav1.Object) *packed {
	return s.present.get(s.homeOf(object), object.GetName())
}

// hold puts an object in the place of another, which may be nil.
func (s *stream) hold(held, object *packed) {
	s.tell(&object.common, func(v *view) { v.keepUnlabelled(held, object) })
	s.present.put(s.homeOf(&object.common), object)
	s.weight += object.weight() - held.weight()
	s.tell(&object.common, func(v *view) { v.change(held, object) })
}

func (s *stream) drop(held *packed) {
	s.present.remove(s.homeOf(&held.common), held.common.Name)
	s.weight -= held.weight()
	s.tell(&held.common, func(v *view) { v.change(held, nil) })
}

func (s *stream) announce(unknown error) {
	s.unknown = unknown
	for home, views := range s.views {
		for v := range views {
			v.setUnknown(home, unknown)
		}
	}
}

// tell calls f for each view that reads an object's home.
func (s *stream) tell(object *Object, f func(*view)) {
	for _, home := range [...]string{s.homeOf(object), everywhere} {
		for v := range s.views[home] {
			f(v)
		}
	}
}
