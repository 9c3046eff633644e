package delivery

import (
	"slices"
	"unique"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// A source's wants are counted as they change, so that its status costs work for the copies of which there is
// something to say, and none for the others.

// plainness is how little there is to say of a want.
type plainness int

const (
	settled plainness = iota
	unseen
	waiting
	notable
)

// Plain counts those of a source's copies on one cluster that have no note and no trouble.
type Plain struct {
	// Settled are Delivered and healthy, with the workspace's present content.
	Settled int
	// Unseen are Unknown, and were last seen to match. Waiting are the other Unknown ones, and the Pending.
	Unseen, Waiting int
}

// tally counts the wants of one source.
type tally struct {
	// sheets counts them for each object, by plainness.
	sheets [notable + 1]map[*sheet]int
	// lines counts them for each cluster.
	lines map[string]byPlainness
}

type byPlainness [notable + 1]int

func plainnessOf(r Report) plainness {
	switch o := r.Observation; {
	case r.Key.Copy.Object.IsNamespace() || len(o.Notes) > 0:
		// Whether a namespace counts among a source's objects is for the source to say.
		return notable
	case o.State == Delivered && o.Lack == "" && !r.Want.Behind:
		return settled
	case o.State == Unknown && o.Hash == r.Want.Hash():
		return unseen
	case o.State == Unknown || o.State == Pending:
		return waiting
	default:
		return notable
	}
}

// count adds an entry to its sources' tallies, or with -1 takes it out. It needs the lock.
func (b *board) count(s *sheet, c Copy, e entry, by int) {
	underWay := e.isUnderWay()
	for _, w := range e.wants {
		r := e.report(c, w)
		source := r.Key.source()
		t := b.tallies[source]
		if t == nil {
			t = &tally{sheets: [...]map[*sheet]int{{}, {}, {}, {}}, lines: map[string]byPlainness{}}
			b.tallies[source] = t
		}
		how, counts := plainnessOf(r), t.lines[c.Cluster.Name]
		counts[how] += by
		add(t.sheets[how], s, by)
		if t.lines[c.Cluster.Name] = counts; counts == (byPlainness{}) {
			if delete(t.lines, c.Cluster.Name); len(t.lines) == 0 {
				delete(b.tallies, source)
			}
		}
		if at := stepOf(r.Key, r.Want); underWay {
			b.steps.add(at.line, at, by)
		}
		b.reportsBy.Wake(source)
	}
}

// Detail says which of a source's copies on a cluster get a report each.
type Detail int

const (
	// OfNotable is those that Plain cannot count.
	OfNotable = Detail(notable)
	// OfUnsettled is all but the Settled.
	OfUnsettled = Detail(unseen)
	// OfAll leaves none to count.
	OfAll = Detail(settled)
)

// ReportsOn returns a report of some of a source's wants on one cluster, in no order, and counts the rest. Its
// cost grows with the objects that have such a copy on any cluster.
func (e *Engine) ReportsOn(pass *reconcile.Pass, source Source, cluster string, detail Detail) (reports []Report, rest Plain) {
	b := e.board
	b.reportsBy.Track(pass, source)
	b.mu.RLock()
	defer b.mu.RUnlock()
	t := b.tallies[source]
	if t == nil {
		return nil, Plain{}
	}
	counts := t.lines[cluster]
	for how := plainness(detail); how <= notable; how++ {
		if counts[how] > 0 {
			reports, counts[how] = t.appendReports(reports, source, cluster, how), 0
		}
	}
	return reports, Plain{Settled: counts[settled], Unseen: counts[unseen], Waiting: counts[waiting]}
}

// ReportsBy returns a report of each of a source's wants, in no order.
func (e *Engine) ReportsBy(pass *reconcile.Pass, source Source) (reports []Report) {
	b := e.board
	b.reportsBy.Track(pass, source)
	b.mu.RLock()
	defer b.mu.RUnlock()
	if t := b.tallies[source]; t != nil {
		for cluster, counts := range t.lines {
			for how, count := range counts {
				if count > 0 {
					reports = t.appendReports(slices.Grow(reports, count), source, cluster, plainness(how))
				}
			}
		}
	}
	return reports
}

func (t *tally) appendReports(reports []Report, source Source, cluster string, how plainness) []Report {
	name := unique.Make(cluster)
	for s := range t.sheets[how] {
		e := s.entries[name]
		if e == nil {
			continue
		}
		c := Copy{store.Key{Workspace: source.Workspace, Name: cluster}, s.subject.Value().Object}
		for _, w := range e.wants {
			if w.by.source != source.UID {
				continue
			}
			if r := e.report(c, w); plainnessOf(r) == how {
				reports = append(reports, r)
			}
		}
	}
	return reports
}
