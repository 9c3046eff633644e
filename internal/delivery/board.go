package delivery

import (
	"reflect"
	"slices"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// board holds all that the hub knows of each copy: who wants it, what the sender last saw, and whether the member
// has an object with our labels in its place. It is tables and their indexes in one, because a fleet can have a
// million copies, and those of one object are nearly always alike and can share their values.
//
// Its lock comes after those of tables and members' streams, and before the runtime's.
type board struct {
	// wantsChanged covers a copy's wants, wanted only whether it has any, and seen the sender's last run.
	wantsChanged, wanted, seen *reconcile.Signal[Copy]
	// reportsOf and reportsBy cover the wants and observations of all copies of an object, and of a source.
	reportsOf *reconcile.Signal[Subject]
	reportsBy *reconcile.Signal[Source]
	// steps counts the wants that the sender is not done with.
	steps *counter[line, step]
	// kinds counts the wants by cluster and kind, and scalers those of autoscalers by what they scale.
	kinds   *counter[store.Key, wantedKind]
	scalers *counter[scaleTarget, struct{}]

	// The sources of the copies that are wanted, and of those that only a member has.
	toSend   reconcile.Feed[copyID]
	unwanted reconcile.Feed[Copy]
	// meter is nil unless metrics were asked for.
	meter *meter

	mu      sync.RWMutex
	sheets  map[Subject]*sheet
	tallies map[Source]*tally
}

// sheet is the copies of one object, by their clusters' names.
type sheet struct {
	subject unique.Handle[Subject]
	entries map[unique.Handle[string]]*entry
	// recent are the last few distinct sightings, latest first, for the next copy to share.
	recent []*sighting
}

const recentSightings = 4

// copyID is a Copy in two words.
type copyID struct {
	subject unique.Handle[Subject]
	cluster unique.Handle[string]
}

func (id copyID) copy() Copy {
	subject := id.subject.Value()
	return Copy{store.Key{Workspace: subject.Workspace, Name: id.cluster.Value()}, subject.Object}
}

func (c Copy) subject() Subject { return Subject{c.Cluster.Workspace, c.Object} }

// entry is one copy. Its wants are replaced and never edited, so a copy of an entry is a snapshot.
type entry struct {
	wants []keptWant
	seen  *sighting
	// uid is that of the sender's history, which no other copy shares.
	uid types.UID
	// owedSince is when, in Unix nanoseconds, the content was wanted that has yet to arrive. Only the meter uses it.
	owedSince int64
	// labelled counts the watches that show an object with our labels.
	labelled int32
}

// sighting is what a run of the sender leaves. It is never changed.
type sighting struct {
	Observation
	progress progress
	history  history
}

func (e entry) isUnwanted() bool { return len(e.wants) == 0 && e.labelled > 0 }

func (e entry) sighting() sighting {
	if e.seen == nil {
		return sighting{}
	}
	seen := *e.seen
	seen.history.uid = e.uid
	return seen
}

func newBoard(r *reconcile.Runtime) *board {
	return &board{
		wantsChanged: reconcile.NewSignal[Copy](r),
		wanted:       reconcile.NewSignal[Copy](r),
		seen:         reconcile.NewSignal[Copy](r),
		reportsOf:    reconcile.NewSignal[Subject](r),
		reportsBy:    reconcile.NewSignal[Source](r),
		steps:        newCounter[line, step](r),
		kinds:        newCounter[store.Key, wantedKind](r),
		scalers:      newCounter[scaleTarget, struct{}](r),
		sheets:       map[Subject]*sheet{},
		tallies:      map[Source]*tally{},
	}
}

// peek returns a copy's entry, or an empty one, and subscribes to nothing.
func (b *board) peek(c Copy) entry {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if s := b.sheets[c.subject()]; s != nil {
		if e := s.entries[unique.Make(c.Cluster.Name)]; e != nil {
			return *e
		}
	}
	return entry{}
}

// wantsOf returns the wants of one copy.
func (b *board) wantsOf(pass *reconcile.Pass, c Copy) map[WantKey]Want {
	b.wantsChanged.Track(pass, c)
	return b.peek(c).wantsFor(c)
}

// isWanted reports whether a copy has any want. The pass runs again only when that changes.
func (b *board) isWanted(pass *reconcile.Pass, c Copy) bool {
	b.wanted.Track(pass, c)
	return len(b.peek(c).wants) > 0
}

func (b *board) sightingOf(pass *reconcile.Pass, c Copy) sighting {
	b.seen.Track(pass, c)
	return b.peek(c).sighting()
}

// wantedCopies returns the entries of an object's copies that have a want.
func (b *board) wantedCopies(pass *reconcile.Pass, object Subject) map[Copy]entry {
	b.reportsOf.Track(pass, object)
	b.mu.RLock()
	defer b.mu.RUnlock()
	copies := map[Copy]entry{}
	if s := b.sheets[object]; s != nil {
		for cluster, e := range s.entries {
			if len(e.wants) > 0 {
				copies[copyID{s.subject, cluster}.copy()] = *e
			}
		}
	}
	return copies
}

// setWant replaces one want of a copy, or removes it if next is the zero value.
func (b *board) setWant(c Copy, by author, next keptWant) {
	b.edit(c, func(_ *sheet, e *entry) {
		var wants []keptWant
		if next.sharedWant != nil {
			wants = append(wants, next)
			b.index(c, next, 1)
		}
		for _, w := range e.wants {
			if w.by == by {
				b.index(c, w, -1)
			} else {
				wants = append(wants, w)
			}
		}
		e.wants = wants
	})
}

func (b *board) index(c Copy, w keptWant, by int) {
	b.kinds.add(c.Cluster, wantedKind{w.Kind, c.Object.Namespace == ""}, by)
	if c.Object.GroupKind == autoscalerKind().GroupKind() && w.Manifest != nil {
		b.scalers.add(targetOf(site{c.Cluster, c.Object.Namespace}, w.Manifest.Body), struct{}{}, by)
	}
}

// setSighting is for the sender alone. nil forgets the copy.
func (b *board) setSighting(c Copy, seen *sighting) {
	b.edit(c, func(s *sheet, e *entry) {
		if seen == nil {
			e.seen, e.uid = nil, ""
			return
		}
		e.uid, seen.history.uid = seen.history.uid, ""
		if !reflect.DeepEqual(e.seen, seen) {
			e.seen = s.share(seen)
		}
	})
}

// setLabelled is told of each object with our labels that comes into a watch, or leaves it.
func (b *board) setLabelled(c Copy, present bool) {
	b.edit(c, func(_ *sheet, e *entry) {
		if present {
			e.labelled++
		} else {
			e.labelled--
		}
	})
}

func (s *sheet) share(seen *sighting) *sighting {
	if i := slices.IndexFunc(s.recent, func(other *sighting) bool { return other.State == seen.State && reflect.DeepEqual(other, seen) }); i >= 0 {
		seen = s.recent[i]
		s.recent = slices.Delete(s.recent, i, i+1)
	}
	s.recent = slices.Insert(s.recent[:min(len(s.recent), recentSightings-1)], 0, seen)
	return seen
}

// edit is the one way in which an entry changes. It brings all that follows from entries up to date.
func (b *board) edit(c Copy, change func(*sheet, *entry)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s, cluster := b.sheets[c.subject()], unique.Make(c.Cluster.Name)
	if s == nil {
		s = &sheet{subject: unique.Make(c.subject()), entries: map[unique.Handle[string]]*entry{}}
		b.sheets[c.subject()] = s
	}
	e := s.entries[cluster]
	if e == nil {
		e = &entry{}
		s.entries[cluster] = e
	}
	before := *e
	change(s, e)
	if len(e.wants) == 0 && e.seen == nil && e.labelled == 0 {
		if delete(s.entries, cluster); len(s.entries) == 0 {
			delete(b.sheets, c.subject())
		}
	}
	if !slices.Equal(before.wants, e.wants) || before.seen != e.seen {
		// Counting the new state first keeps a step open that is in both.
		b.count(s, c, *e, 1)
		b.count(s, c, before, -1)
		b.meter.note(before, e)
		b.announce(copyID{s.subject, cluster}, c, before, *e)
	}
	if before.isUnwanted() != e.isUnwanted() {
		b.unwanted.Report(c, e.isUnwanted())
	}
}

func (b *board) announce(id copyID, c Copy, before, after entry) {
	if before.seen != after.seen {
		b.seen.Wake(c)
	}
	if !slices.Equal(before.wants, after.wants) {
		b.wantsChanged.Wake(c)
	}
	if was, is := len(before.wants) > 0, len(after.wants) > 0; was != is {
		b.wanted.Wake(c)
		b.toSend.Report(id, is)
	}
	b.reportsOf.Wake(c.subject())
}
