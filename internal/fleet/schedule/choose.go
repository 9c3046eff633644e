package schedule

import (
	"cmp"
	"slices"
)

// Candidate is a cluster that may be chosen.
type Candidate struct {
	Name string
	// Group is its value of the label to spread by.
	Group string
	// Current is set if it has been chosen before.
	Current bool
	// Failed, Unreachable and Avoided, in that order, put it behind the others.
	Failed, Unreachable, Avoided bool
}

// Choice is the problem of one placement.
type Choice struct {
	// Subject breaks ties, so that different placements break them differently.
	Subject    string
	Count      int
	Candidates []Candidate
	// Afresh lets an even spread displace a current cluster. Without it, only failure does.
	Afresh bool
}

// Chosen returns the names of Count candidates, or of all if there are fewer, sorted. Each new one comes
// from the group that has the fewest.
func (c Choice) Chosen() []string {
	type ranked struct {
		Candidate
		luck uint64
		// depth is the number of better candidates in its group.
		depth int
	}
	all := make([]ranked, len(c.Candidates))
	for i, candidate := range c.Candidates {
		// What is not failed over stays, reachable or not.
		candidate.Unreachable = candidate.Unreachable && !candidate.Current
		candidate.Avoided = candidate.Avoided && !candidate.Current
		all[i] = ranked{Candidate: candidate, luck: luck(c.Subject, candidate.Name)}
	}
	rank := func(a, b ranked) int {
		return cmp.Or(
			// A failed cluster is not given up for one that is no more reachable.
			falseFirst(a.Failed || a.Unreachable, b.Failed || b.Unreachable),
			falseFirst(!a.Current && !c.Afresh, !b.Current && !c.Afresh),
			falseFirst(a.Avoided, b.Avoided),
			cmp.Compare(a.depth, b.depth),
			falseFirst(!a.Current, !b.Current),
			cmp.Compare(a.luck, b.luck),
		)
	}
	slices.SortFunc(all, rank)
	sizes := map[string]int{}
	for i := range all {
		all[i].depth = sizes[all[i].Group]
		sizes[all[i].Group]++
	}
	slices.SortFunc(all, rank)
	var names []string
	for _, chosen := range all[:min(c.Count, len(all))] {
		names = append(names, chosen.Name)
	}
	slices.Sort(names)
	return names
}
