// Package schedule chooses clusters, divides replicas among them, and decides when to fail over.
// Nothing here does I/O or reads a clock, and equal inputs give equal results in any order. Each
// function gives its own result back when that is its previous one, so a stored decision is at rest.
package schedule

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Unlimited as a Max or a Room limits nothing.
const Unlimited = math.MaxInt32

// Target is a cluster that may run replicas of a workload.
type Target struct {
	Name string
	// Weight is at most a million. With 0, the target gets its Min, and what no other has room for.
	Weight   int32
	Min, Max int32
	// Room is how many replicas it can run. Unlike Max, it is exceeded when no target has any left.
	Room int32
	// Current is its share so far.
	Current int32
}

// Division is the problem of one workload.
type Division struct {
	// Workload breaks ties, so that different workloads break them differently.
	Workload string
	Replicas int32
	Targets  []Target
	// Afresh lets replicas move between targets to meet the weights. Without it, they move only to meet
	// a bound, and the weights decide where replicas are added and removed.
	Afresh bool
}

// Shares returns each target's replicas, by Webster's method within the bounds. They add up to Replicas,
// unless the targets' Max add up to less.
func (d Division) Shares() []int32 {
	shares := make([]int32, len(d.Targets))
	left := int64(d.Replicas)
	for _, limit := range d.limits() {
		claims := make([]claim, 0, len(d.Targets))
		var asked int64
		for i, t := range d.Targets {
			if upTo := min(limit(t), t.Max); upTo > shares[i] {
				claims = append(claims, claim{target: i, weight: int64(max(t.Weight, 1)), has: int64(shares[i]), upTo: int64(upTo)})
				asked += int64(upTo - shares[i])
			}
		}
		if asked > left {
			d.apportion(claims, left, shares)
			break
		}
		for _, c := range claims {
			shares[c.target] = int32(c.upTo)
		}
		left -= asked
	}
	return shares
}

// limits returns how far each target is filled in each round. A round begins once the last is full.
func (d Division) limits() []func(Target) int32 {
	when := func(condition bool, limit int32) int32 {
		if condition {
			return limit
		}
		return 0
	}
	return []func(Target) int32{
		func(t Target) int32 { return min(t.Min, t.Room, t.Current) },
		func(t Target) int32 { return min(t.Min, t.Room) },
		func(t Target) int32 { return when(!d.Afresh && t.Weight > 0, min(t.Current, t.Room)) },
		func(t Target) int32 { return when(!d.Afresh, min(t.Current, t.Room)) },
		func(t Target) int32 { return when(t.Weight > 0, t.Room) },
		func(t Target) int32 { return t.Room },
		func(t Target) int32 { return t.Current },
		func(t Target) int32 { return when(t.Weight > 0, Unlimited) },
		func(Target) int32 { return Unlimited },
	}
}

// claim is a target's part in one round.
type claim struct {
	target            int
	weight, has, upTo int64
	luck              uint64
}

// seats returns the claim's share once every seat k with (2k-1)/weight <= step/heaviest is given.
// From one step to the next, no claim gains more than one.
func (c claim) seats(step, heaviest int64) int64 {
	high, low := bits.Mul64(uint64(step), uint64(c.weight))
	quotient, _ := bits.Div64(high, low, uint64(heaviest))
	return min(max(int64(quotient+1)/2, c.has), c.upTo)
}

// apportion gives out fewer replicas than the claims ask for. It bisects for the last step that gives
// too few, so the time does not depend on their number, and sorts the claims that the next step serves.
func (d Division) apportion(claims []claim, replicas int64, shares []int32) {
	var heaviest, total int64 = 1, replicas
	for _, c := range claims {
		heaviest, total = max(heaviest, c.weight), total+c.has
	}
	given := func(step int64) (sum int64) {
		for _, c := range claims {
			sum += c.seats(step, heaviest)
		}
		return sum
	}
	step, tooMany := int64(0), 2*Unlimited*heaviest
	for tooMany-step > 1 {
		if middle := (step + tooMany) / 2; given(middle) <= total {
			step = middle
		} else {
			tooMany = middle
		}
	}
	var next []claim
	for _, c := range claims {
		c.has = c.seats(step, heaviest)
		shares[c.target], total = int32(c.has), total-c.has
		if c.seats(tooMany, heaviest) > c.has {
			c.luck = luck(d.Workload, d.Targets[c.target].Name)
			next = append(next, c)
		}
	}
	// Between equal claims, a replica stays where it is.
	moves := func(c claim) bool { return c.has >= int64(d.Targets[c.target].Current) }
	slices.SortFunc(next, func(a, b claim) int {
		return cmp.Or(cmp.Compare((2*a.has+1)*b.weight, (2*b.has+1)*a.weight), falseFirst(moves(a), moves(b)), cmp.Compare(a.luck, b.luck))
	})
	for _, c := range next[:total] {
		shares[c.target]++
	}
}

// luck ranks a cluster for one subject. It spreads different subjects evenly, and never changes.
func luck(subject, cluster string) uint64 {
	sum := sha256.Sum256([]byte(subject + "\x00" + cluster))
	return binary.BigEndian.Uint64(sum[:])
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}
