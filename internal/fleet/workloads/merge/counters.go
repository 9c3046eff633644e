package merge

import "slices"

// counters are a workload's pods. All but total are at most the number that is wanted.
type counters struct {
	total, updated, ready, available int32
}

func (c counters) complete(wanted int32) bool { return c == counters{wanted, wanted, wanted, wanted} }

// scaled returns a member's counters as parts of wanted in place of its own replicas. A counter reaches
// wanted only if it had reached those.
func (c counters) scaled(own, wanted int32) counters {
	scale := func(count int32) int32 {
		if count >= own {
			return wanted
		}
		return int32(int64(count) * int64(wanted) / int64(own))
	}
	result := counters{scale(c.total), scale(c.updated), scale(c.ready), scale(c.available)}
	if surplus := int64(c.total - own); surplus > 0 {
		result.total += int32(max(1, min(surplus, surplus*int64(wanted)/int64(max(own, 1)))))
	}
	return result
}

// tally is a member's counters as the fleet counts them.
type tally struct {
	Member
	counters
	wanted int32
}

// fleet is the members of a workload that has spec.replicas.
type fleet struct {
	wanted  int32
	divided bool
	members []tally
}

func newFleet[S any](in Input, members []seen[S], count func(S) counters) fleet {
	f := fleet{wanted: int32(number(in.Object.Object, "spec", "replicas"))}
	f.divided = !slices.ContainsFunc(in.Members, func(m Member) bool { return !m.Divided })
	for _, m := range members {
		t := tally{Member: m.Member, wanted: f.wanted}
		if f.divided {
			t.wanted = m.Share
		}
		if m.Live != nil {
			t.counters = count(m.status).scaled(int32(number(m.Live, "spec", "replicas")), t.wanted)
		}
		if !m.observed() {
			t.updated = 0
		}
		f.members = append(f.members, t)
	}
	return f
}

// unobserved returns the first member that has not observed the present content.
func (f fleet) unobserved() (tally, bool) {
	return first(f.members, func(t tally) bool { return !t.observed() })
}

func (f fleet) unfinished() (tally, bool) {
	return first(f.members, func(t tally) bool { return !t.complete(t.wanted) })
}

// homeless returns the number of divided replicas that no member has been given.
func (f fleet) homeless() int32 {
	left := f.wanted
	for _, t := range f.members {
		left -= t.wanted
	}
	return max(left, 0)
}

// counters returns the sums where replicas are divided, and otherwise the least of each.
func (f fleet) counters() counters {
	if f.divided {
		sum := f.sums()
		if _, lagging := f.unobserved(); lagging {
			// That one may have no share, and a waiter passes over an observedGeneration that is not set yet.
			sum.updated = max(min(sum.updated, f.wanted-1), 0)
		}
		return sum
	}
	least, most := f.members[0].counters, int32(0)
	for _, t := range f.members {
		least = counters{min(least.total, t.total), min(least.updated, t.updated), min(least.ready, t.ready), min(least.available, t.available)}
		most = max(most, t.total)
	}
	if most > f.wanted {
		least.total = most
	}
	return least
}

// sums adds up the shares. One member's surplus never makes up for what another lacks.
func (f fleet) sums() counters {
	var sum counters
	var shares, surplus int32
	for _, t := range f.members {
		sum = counters{sum.total + min(t.total, t.wanted), sum.updated + t.updated, sum.ready + t.ready, sum.available + t.available}
		shares, surplus = shares+t.wanted, surplus+max(t.total-t.wanted, 0)
	}
	if shares > f.wanted {
		// Replicas are moving, or an override adds some.
		sum = sum.scaled(shares, f.wanted)
	}
	sum.total += surplus
	return sum
}
