package reconcile

// dependency is a question that a run asked of a source. It is not the objects in the answer, so a
// miss is a dependency too.
type dependency struct {
	source any
	query  any
}

// readers are the tasks that have one dependency. Most dependencies have a single reader.
type readers struct {
	dependency dependency
	first      *task
	others     map[*task]struct{}
}

// Signal makes some state trackable. Whoever reads the state calls Track before reading, and whoever
// changes it calls Wake after the change; in that order no wake-up can be lost.
type Signal[Q comparable] struct {
	runtime *Runtime
}

// NewSignal returns a signal whose queries are values of type Q.
func NewSignal[Q comparable](r *Runtime) *Signal[Q] { return &Signal[Q]{runtime: r} }

// Track makes the pass depend on the answer to a query.
func (s *Signal[Q]) Track(pass *Pass, query Q) {
	if pass.task != nil {
		s.runtime.subscribe(pass.task, dependency{source: s, query: query})
	}
}

// Wake runs again whatever depends on the answer to a query.
func (s *Signal[Q]) Wake(query Q) { s.wake(query, now) }

func (s *Signal[Q]) wake(query Q, cause epoch) {
	s.runtime.mu.Lock()
	defer s.runtime.mu.Unlock()
	s.runtime.wakeReaders(dependency{source: s, query: query}, cause)
}

func (r *Runtime) subscribe(t *task, d dependency) {
	r.mu.Lock()
	defer r.mu.Unlock()
	set := r.readers[d]
	if set == nil {
		set = &readers{dependency: d}
		r.readers[d] = set
	}
	if _, reads := set.others[t]; reads || set.first == t {
		return
	}
	switch {
	case set.first == nil:
		set.first = t
	case set.others == nil:
		set.others = map[*task]struct{}{t: {}}
	default:
		set.others[t] = struct{}{}
	}
	t.reads = append(t.reads, set)
}

// unsubscribe drops all of a task's dependencies. Like wakeReaders, it needs the runtime's lock.
func (r *Runtime) unsubscribe(t *task) {
	for _, set := range t.reads {
		if set.first == t {
			set.first = nil
		}
		delete(set.others, t)
		if set.first == nil && len(set.others) == 0 {
			delete(r.readers, set.dependency)
		}
	}
	t.reads = nil
}

func (r *Runtime) wakeReaders(d dependency, cause epoch) {
	set := r.readers[d]
	if set == nil {
		return
	}
	if set.first != nil {
		r.wake(set.first, cause)
	}
	for t := range set.others {
		r.wake(t, cause)
	}
}
