package member

import (
	"maps"
	"slices"
	"sync"
)

// shelf holds a stream's objects by home and name, and is where views read them. No lock is taken under its own.
type shelf struct {
	mu    sync.RWMutex
	homes map[string]map[string]*packed
}

func (s *shelf) get(home, name string) *packed {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.homes[home][name]
}

// in returns the objects of one home, or of all.
func (s *shelf) in(home string) (objects []*packed) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if home != everywhere {
		return slices.Collect(maps.Values(s.homes[home]))
	}
	for _, named := range s.homes {
		objects = slices.AppendSeq(objects, maps.Values(named))
	}
	return objects
}

func (s *shelf) put(home string, object *packed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.homes[home] == nil {
		s.homes[home] = map[string]*packed{}
	}
	s.homes[home][object.common.Name] = object
}

func (s *shelf) remove(home, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.homes[home], name); len(s.homes[home]) == 0 {
		delete(s.homes, home)
	}
}
