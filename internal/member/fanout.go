package member

import (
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
	s.each(home, func(object *Object) { v.change(nil, object) })
	v.setUnknown(home, s.unknown)
}

// detach undoes attach. The objects become unknown before their rows go.
func (s *stream) detach(v *view, home string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.views[home].Delete(v).Len() == 0 {
		delete(s.views, home)
	}
	v.setUnknown(home, ErrUnsynced)
	s.each(home, func(object *Object) { v.change(object, nil) })
}

func (s *stream) replace(objects []*Object, version string) {
	listed := sets.New[[2]string]()
	for _, object := range objects {
		listed.Insert([2]string{object.Namespace, object.Name})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.each(everywhere, func(held *Object) {
		if !listed.Has([2]string{held.Namespace, held.Name}) {
			s.drop(held)
		}
	})
	for _, object := range objects {
		s.hold(object)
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
	s.each(everywhere, s.drop)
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
	case held != nil && isAfter(held.ResourceVersion, object.ResourceVersion):
		// The answer to a later write is already here.
	case event != apiwatch.Deleted:
		s.hold(object)
	case held != nil:
		s.drop(held)
	}
	return s.weight
}

func (s *stream) written(object *Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.held(object)
	if s.unknown == nil && isAfter(object.ResourceVersion, s.version) && (held == nil || isAfter(object.ResourceVersion, held.ResourceVersion)) {
		s.hold(object)
	}
}

// The methods below need the lock.

func (s *stream) homeOf(object *Object) string { return s.key.kind.home(object.Namespace, object.Name) }

func (s *stream) held(object *Object) *Object { return s.present[s.homeOf(object)][object.Name] }

func (s *stream) hold(object *Object) {
	home, held := s.homeOf(object), s.held(object)
	if held != nil && held.UID == object.UID && held.ResourceVersion == object.ResourceVersion {
		return
	}
	if s.present[home] == nil {
		s.present[home] = map[string]*Object{}
	}
	s.present[home][object.Name] = object
	s.weight += object.weight() - held.weight()
	s.tell(object, func(v *view) { v.change(held, object) })
}

func (s *stream) drop(held *Object) {
	home := s.homeOf(held)
	if delete(s.present[home], held.Name); len(s.present[home]) == 0 {
		delete(s.present, home)
	}
	s.weight -= held.weight()
	s.tell(held, func(v *view) { v.change(held, nil) })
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

func (s *stream) each(home string, f func(*Object)) {
	if home != everywhere {
		for _, object := range s.present[home] {
			f(object)
		}
		return
	}
	for _, objects := range s.present {
		for _, object := range objects {
			f(object)
		}
	}
}
