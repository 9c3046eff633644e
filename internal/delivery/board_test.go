package delivery

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

// boardModel is what a board should hold, in plain maps.
type boardModel struct {
	*Engine
	wants    map[WantKey]Want
	seen     map[Copy]sighting
	labelled map[Copy]bool
	// toSend and unwanted are the keys that the board has reported.
	toSend, unwanted map[Copy]bool
}

var (
	modelClusters = []string{"a", "b", "c"}
	modelSources  = []types.UID{"one", "two"}
	modelObjects  = []ObjectID{NamespaceID("shop"), {schema.GroupKind{Kind: "ConfigMap"}, "shop", "x"}, {schema.GroupKind{Kind: "Service"}, "shop", "y"}}
)

func newBoardModel(r *reconcile.Runtime) *boardModel {
	m := &boardModel{&Engine{board: newBoard(r)}, map[WantKey]Want{}, map[Copy]sighting{}, map[Copy]bool{}, map[Copy]bool{}, map[Copy]bool{}}
	reconcile.TapKeys(&m.board.toSend, func(id copyID, present bool) { m.toSend[id.copy()] = present })
	reconcile.TapKeys(&m.board.unwanted, func(c Copy, present bool) { m.unwanted[c] = present })
	return m
}

func (m *boardModel) change(t *rapid.T) {
	c := Copy{store.Key{Name: rapid.SampledFrom(modelClusters).Draw(t, "cluster")}, rapid.SampledFrom(modelObjects).Draw(t, "object")}
	hash := rapid.SampledFrom([]string{"old", "new"}).Draw(t, "hash")
	key := WantKey{Copy: c, Source: rapid.SampledFrom(modelSources).Draw(t, "source")}
	switch rapid.IntRange(0, 6).Draw(t, "change") {
	case 0, 1:
		want := Want{Manifest: &manifest.Manifest{Hash: hash}, Behind: rapid.Bool().Draw(t, "behind")}
		m.board.setWant(c, author{source: key.Source}, keptWant{&sharedWant{want, author{source: key.Source}}, 0})
		want.Since = time.UnixMilli(0).UTC()
		m.wants[key] = want
	case 2:
		m.board.setWant(c, author{source: key.Source}, keptWant{})
		delete(m.wants, key)
	case 3, 4:
		seen := sighting{
			Observation: Observation{State: rapid.SampledFrom([]State{Delivered, Pending, Unknown, Refused}).Draw(t, "state"), Hash: hash},
			progress:    progress{contents: hash, done: rapid.Bool().Draw(t, "done")}, history: history{uid: types.UID(c.String())},
		}
		m.seen[c] = seen
		m.board.setSighting(c, &seen)
	case 5:
		m.board.setSighting(c, nil)
		delete(m.seen, c)
	case 6:
		m.labelled[c] = !m.labelled[c]
		m.board.setLabelled(c, m.labelled[c])
	}
}

func sorted(reports []Report) []Report {
	return slices.SortedFunc(slices.Values(reports), func(a, b Report) int { return cmp.Compare(fmt.Sprint(a.Key), fmt.Sprint(b.Key)) })
}

func (m *boardModel) checkLine(t *rapid.T, view *reconcile.Pass, source Source, cluster string) {
	var all, notables []Report
	var plain Plain
	underWay := false
	for key, want := range m.wants {
		if key.Source != source.UID || key.Copy.Cluster.Name != cluster {
			continue
		}
		seen := m.seen[key.Copy]
		r := Report{key, want, seen.For(key, want)}
		all = append(all, r)
		switch state := r.Observation.State; {
		case key.Copy.Object.IsNamespace(), state == Refused, state == Delivered && want.Behind:
			notables = append(notables, r)
		case state == Delivered:
			plain.Settled++
		case state == Unknown && seen.Hash == want.Hash():
			plain.Unseen++
		default:
			plain.Waiting++
		}
		for other, rival := range m.wants {
			underWay = underWay || other.Copy == key.Copy && (!seen.progress.done || seen.progress.contents != rival.Hash())
		}
	}
	if reports, rest := m.ReportsOn(view, source, cluster, OfAll); !reflect.DeepEqual(sorted(reports), sorted(all)) || rest != (Plain{}) {
		t.Fatalf("all reports of %s on %s are %v and %+v, want %v", source.UID, cluster, reports, rest, all)
	}
	if reports, rest := m.ReportsOn(view, source, cluster, OfNotable); !reflect.DeepEqual(sorted(reports), sorted(notables)) || rest != plain {
		t.Fatalf("the notable reports of %s on %s are %v and %+v, want %v and %+v", source.UID, cluster, reports, rest, notables, plain)
	}
	if m.UnderWay(view, source, cluster) != underWay {
		t.Fatalf("%s is under way on %s: want %t", source.UID, cluster, underWay)
	}
}

func (m *boardModel) checkCopy(t *rapid.T, view *reconcile.Pass, c Copy) {
	wants := maps.Clone(m.wants)
	maps.DeleteFunc(wants, func(key WantKey, _ Want) bool { return key.Copy != c })
	if got := m.board.wantsOf(view, c); !maps.Equal(got, wants) || !reflect.DeepEqual(m.board.sightingOf(view, c), m.seen[c]) {
		t.Fatalf("%s has %v and %+v, want %v and %+v", c, got, m.board.sightingOf(view, c), wants, m.seen[c])
	}
	if wanted := len(wants) > 0; m.toSend[c] != wanted || m.unwanted[c] != (m.labelled[c] && !wanted) {
		t.Fatalf("%s has %d wants and labels: %t, and is to be sent: %t, unwanted: %t", c, len(wants), m.labelled[c], m.toSend[c], m.unwanted[c])
	}
}

func TestTheBoardsCountsAreThoseOfItsEntriesAndItEmptiesAgain(t *testing.T) {
	r := reconcile.New(storetest.Open(t), nil)
	view := r.View(t.Context())
	rapid.Check(t, func(t *rapid.T) {
		m := newBoardModel(r)
		for range rapid.IntRange(1, 60).Draw(t, "changes") {
			m.change(t)
		}
		for _, cluster := range modelClusters {
			for _, source := range modelSources {
				m.checkLine(t, view, Source{UID: source}, cluster)
			}
			for _, object := range modelObjects {
				m.checkCopy(t, view, Copy{store.Key{Name: cluster}, object})
			}
		}
		for key := range m.wants {
			m.board.setWant(key.Copy, author{source: key.Source}, keptWant{})
		}
		for c := range m.seen {
			m.board.setSighting(c, nil)
		}
		for c, labelled := range m.labelled {
			if labelled {
				m.board.setLabelled(c, false)
			}
		}
		if left := len(m.board.sheets) + len(m.board.tallies) + len(m.board.steps.counts) + len(m.board.kinds.counts); left > 0 {
			t.Fatalf("%d entries outlast their copies", left)
		}
	})
}
