package reconcile

import "slices"

// readers knows the tasks that have each dependency. The runtime's lock guards it.
type readers struct {
	// Most dependencies have a single reader, which is in first.
	first   map[dependency]*task
	others  map[dependency]map[*task]struct{}
	cohorts map[dependency]*cohort
}

// cohort is the resting tasks that have the same dependencies but for their own, as the copies on one member do.
// It subscribes once for all of them.
type cohort struct {
	// agent is a task of no controller, whose reads are the cohort's, sorted.
	agent   task
	members []*task
}

// leastShared is the fewest dependencies that are worth a cohort.
const leastShared = 4

func newReaders() readers {
	return readers{map[dependency]*task{}, map[dependency]map[*task]struct{}{}, map[dependency]*cohort{}}
}

func (r readers) subscribe(t *task, d dependency) {
	first, others := r.first[d], r.others[d]
	if _, reads := others[t]; reads || first == t {
		return
	}
	switch {
	case first == nil:
		r.first[d] = t
	case others == nil:
		r.others[d] = map[*task]struct{}{t: {}}
	default:
		others[t] = struct{}{}
	}
	t.reads = append(t.reads, d)
}

// unsubscribe drops all of a task's dependencies.
func (r readers) unsubscribe(t *task) {
	for _, d := range t.reads {
		r.drop(t, d)
	}
	t.reads = nil
	if t.cohort != nil {
		r.leave(t)
	}
}

func (r readers) drop(t *task, d dependency) {
	if r.first[d] == t {
		delete(r.first, d)
	} else if delete(r.others[d], t); len(r.others[d]) == 0 {
		delete(r.others, d)
	}
}

// each visits the readers of a dependency.
func (r readers) each(d dependency, visit func(*task)) {
	reach := func(t *task) {
		if t.queue != nil {
			visit(t)
			return
		}
		// One whose run begins leaves the cohort.
		for _, member := range slices.Clone(t.cohort.members) {
			visit(member)
		}
	}
	if first := r.first[d]; first != nil {
		reach(first)
	}
	for t := range r.others[d] {
		reach(t)
	}
}

// rest hands those of a task's dependencies that others have too over to a cohort.
func (r readers) rest(t *task) {
	var own, shared []dependency
	for _, d := range t.reads {
		if others := len(r.others[d]); others > 1 || others == 1 && r.first[d] != nil {
			shared = append(shared, d)
		} else {
			own = append(own, d)
		}
	}
	if len(shared) < leastShared {
		return
	}
	slices.Sort(shared)
	c := r.cohorts[sum(shared)]
	if c == nil {
		c = &cohort{}
		c.agent.cohort, r.cohorts[sum(shared)] = c, c
		for _, d := range shared {
			r.subscribe(&c.agent, d)
		}
	}
	if !slices.Equal(c.agent.reads, shared) {
		return
	}
	for _, d := range shared {
		r.drop(t, d)
	}
	t.reads, t.cohort, t.seat = slices.Clone(own), c, int32(len(c.members))
	c.members = append(c.members, t)
}

func (r readers) leave(t *task) {
	c, last := t.cohort, len(t.cohort.members)-1
	moved := c.members[last]
	c.members[t.seat], moved.seat = moved, t.seat
	c.members[last], t.cohort = nil, nil
	if c.members = c.members[:last]; last == 0 {
		delete(r.cohorts, sum(c.agent.reads))
		c.agent.cohort = nil
		r.unsubscribe(&c.agent)
	}
}

func sum(reads []dependency) (total dependency) {
	for _, d := range reads {
		total += d
	}
	return total
}
