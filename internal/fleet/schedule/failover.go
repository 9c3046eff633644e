package schedule

import (
	"slices"
	"time"
)

// together is the least time within which losses count as one event.
const together = time.Minute

// Member is how one of a workspace's clusters stands.
type Member struct {
	Name string
	// Lost is when it ceased to be reachable, and zero unless it is known not to be.
	Lost time.Time
	// Reachable is unset too while the hub has yet to find out.
	Reachable bool
}

// Outage is what failover remembers.
type Outage struct {
	// Failed are the members that have been given up on, sorted.
	Failed []string
	// Standstill is set while most members have vanished together, and Resumed is when that last ended.
	Standstill bool
	Resumed    time.Time
}

// Next returns the outage as it is now, and when to look again if time alone can change it.
func (o Outage) Next(members []Member, after time.Duration, now time.Time) (next Outage, again time.Time) {
	next.Resumed = o.Resumed
	var lost []Member
	var others int
	var unknown bool
	for _, m := range members {
		_, failed := slices.BinarySearch(o.Failed, m.Name)
		switch {
		case m.Reachable:
			others++
		case failed:
			next.Failed = append(next.Failed, m.Name)
		case m.Lost.IsZero():
			unknown = true
		default:
			lost = append(lost, m)
		}
	}
	if unknown {
		// Those may turn out to be lost too.
		next.Standstill = o.Standstill
	} else {
		next.Standstill = largestEvent(lost, max(after, together)) > others
		if o.Standstill && !next.Standstill {
			next.Resumed = now
		}
	}
	for _, m := range lost {
		switch due := later(m.Lost, next.Resumed).Add(after); {
		case next.Standstill || unknown:
		case !now.Before(due):
			next.Failed = append(next.Failed, m.Name)
		case again.IsZero() || due.Before(again):
			again = due
		}
	}
	slices.Sort(next.Failed)
	return next, again
}

// largestEvent returns the most members that were lost within one window of time.
func largestEvent(lost []Member, window time.Duration) int {
	slices.SortFunc(lost, func(a, b Member) int { return a.Lost.Compare(b.Lost) })
	most, first := 0, 0
	for last, m := range lost {
		for m.Lost.Sub(lost[first].Lost) > window {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
