package store

import (
	"slices"
	"strconv"
	"strings"
)

// A revision alone cannot tell whether the store has been put back to an earlier state, since it then counts through
// the same numbers again. So each leader's term has a random name, and the store keeps where each one ended.

const (
	termsKey = KeyPrefix + "terms"
	// termsKept bounds the list. Marks from before it are taken on trust.
	termsKept = 1000
)

type terms struct {
	// Forgotten is the end of the last term that the list has dropped.
	Forgotten int64      `json:"forgotten,omitempty"`
	List      []termSpan `json:"list"`
}

type termSpan struct {
	ID string `json:"id"`
	// End is 0 while no later term has begun.
	End int64 `json:"end,omitempty"`
}

func (t terms) endedAt(revision int64) terms {
	t.List = slices.Clone(t.List)
	if last := len(t.List) - 1; last >= 0 && t.List[last].End == 0 {
		t.List[last].End = revision
	}
	return t
}

func (t terms) followedBy(id string) terms {
	if len(t.List) >= termsKept {
		t.Forgotten, t.List = t.List[0].End, t.List[1:]
	}
	t.List = append(slices.Clip(t.List), termSpan{ID: id})
	return t
}

// reach returns the last revision that a term is known to have had, given the store's.
func (t terms) reach(id string, revision int64) int64 {
	for _, span := range slices.Backward(t.List) {
		if span.ID == id && span.End == 0 {
			return revision
		} else if span.ID == id {
			return span.End
		}
	}
	return t.Forgotten
}

// Mark names the store's present state, as TERM.REVISION, for whatever is written elsewhere because of it. It is ""
// in a process that has not led.
func (s *Store) Mark() string {
	t := s.term.Load()
	if t == nil {
		return ""
	}
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return t.id + "." + strconv.FormatInt(s.cache.leadership.terms.reach(t.id, s.cache.revision), 10)
}

// Lost returns the term of a mark that names a state which the store has not had, as after its volume was put back
// to a snapshot. For any other text it returns "". In a process that leads, the answer for a mark never changes.
func (s *Store) Lost(mark string) string {
	id, number, _ := strings.Cut(mark, ".")
	revision, err := strconv.ParseInt(number, 10, 64)
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	if own := s.term.Load(); err != nil || own == nil || own.id == id || len(id) != len(own.id) || revision <= s.cache.leadership.terms.reach(id, s.cache.revision) {
		return ""
	}
	return id
}
