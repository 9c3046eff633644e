package reconcile

import "hash/maphash"

// dependency is a question that a run asked of a source. It is not the objects in the answer, so a
// miss is a dependency too.
//
// Only the question's hash is kept, under a random seed of its source. Two questions with one hash would
// cost a needless run, and lose none.
type dependency uint64

// Signal makes some state trackable. Whoever reads the state calls Track before reading, and whoever
// changes it calls Wake after the change; in that order no wake-up can be lost.
type Signal[Q comparable] struct {
	runtime *Runtime
	seed    maphash.Seed
}

// NewSignal returns a signal whose queries are values of type Q. A pointer in one counts by its address.
func NewSignal[Q comparable](r *Runtime) *Signal[Q] {
	return &Signal[Q]{runtime: r, seed: maphash.MakeSeed()}
}

// Track makes the pass depend on the answer to a query.
func (s *Signal[Q]) Track(pass *Pass, query Q) {
	if pass.task == nil {
		return
	}
	d := s.dependency(query)
	s.runtime.mu.Lock()
	defer s.runtime.mu.Unlock()
	s.runtime.readers.subscribe(pass.task, d)
}

// Wake runs again whatever depends on the answer to a query.
func (s *Signal[Q]) Wake(query Q) { s.wake(query, now) }

func (s *Signal[Q]) wake(query Q, cause epoch) {
	d := s.dependency(query)
	s.runtime.mu.Lock()
	defer s.runtime.mu.Unlock()
	s.runtime.wakeReaders(d, cause)
}

func (s *Signal[Q]) dependency(query Q) dependency {
	return dependency(maphash.Comparable(s.seed, query))
}

// wakeReaders needs the runtime's lock.
func (r *Runtime) wakeReaders(d dependency, cause epoch) {
	r.readers.each(d, func(t *task) { r.wake(t, cause) })
}
