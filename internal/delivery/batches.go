package delivery

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Wants are put in batches, one row for an object on all its clusters, and reach the board from there.

type batchKey struct {
	Subject
	by author
	// only is the cluster of a want that was put alone.
	only string
}

// author tells the wants of one copy apart.
type author struct {
	source types.UID
	via    string
}

// batch is sorted by cluster.
type batch []placedWant

type placedWant struct {
	cluster string
	keptWant
}

// keptWant is a Want as it is kept. All but Since is the same on most clusters.
type keptWant struct {
	*sharedWant
	// since is in Unix milliseconds.
	since int64
}

type sharedWant struct {
	Want
	by author
}

// PutWants puts a source's wants of one object, by their clusters' names. It is for a derivation, as Table.Put
// is, and no two keys may put the same source, object and via.
func (e *Engine) PutWants(pass *reconcile.Pass, source Source, object ObjectID, via string, wants map[string]Want) {
	e.putBatch(pass, batchKey{Subject: Subject{source.Workspace, object}, by: author{source.UID, via}}, wants)
}

// PutWant is PutWants for a derivation that makes the wants of one object on its clusters apart.
func (e *Engine) PutWant(pass *reconcile.Pass, key WantKey, want Want) {
	cluster := key.Copy.Cluster.Name
	e.putBatch(pass, batchKey{key.Copy.subject(), author{key.Source, key.Via}, cluster}, map[string]Want{cluster: want})
}

func (e *Engine) putBatch(pass *reconcile.Pass, key batchKey, wants map[string]Want) {
	if len(wants) == 0 {
		return
	}
	// What has not changed stays the same pointer, and so wakes nobody.
	shared := map[Want]*sharedWant{}
	earlier, _ := e.batches.Peek(key)
	for i, w := range earlier {
		if i == 0 || w.sharedWant != earlier[i-1].sharedWant {
			shared[w.Want] = w.sharedWant
		}
	}
	next := make(batch, 0, len(wants))
	for _, cluster := range slices.Sorted(maps.Keys(wants)) {
		want := wants[cluster]
		since := want.Since.UnixMilli()
		if want.Since = (time.Time{}); shared[want] == nil {
			shared[want] = &sharedWant{want, key.by}
		}
		next = append(next, placedWant{cluster, keptWant{shared[want], since}})
	}
	e.batches.Put(pass, key, next)
}

// takeIn enters the change of a batch. Either state may be nil.
func (b *board) takeIn(key batchKey, old, current *batch) {
	before, after := *cmp.Or(old, new(batch)), *cmp.Or(current, new(batch))
	on := func(cluster string) Copy { return Copy{store.Key{Workspace: key.Workspace, Name: cluster}, key.Object} }
	for _, w := range after {
		if before.on(w.cluster) != w.keptWant {
			b.setWant(on(w.cluster), key.by, w.keptWant)
		}
	}
	for _, w := range before {
		if after.on(w.cluster).sharedWant == nil {
			b.setWant(on(w.cluster), key.by, keptWant{})
		}
	}
}

// on returns the want on a cluster, or the zero value.
func (b batch) on(cluster string) keptWant {
	if i, found := slices.BinarySearchFunc(b, cluster, func(w placedWant, name string) int { return cmp.Compare(w.cluster, name) }); found {
		return b[i].keptWant
	}
	return keptWant{}
}

func (w keptWant) whole(c Copy) (WantKey, Want) {
	want := w.Want
	want.Since = time.UnixMilli(w.since).UTC()
	return WantKey{c, w.by.source, w.by.via}, want
}

func (e entry) wantsFor(c Copy) map[WantKey]Want {
	wants := make(map[WantKey]Want, len(e.wants))
	for _, w := range e.wants {
		key, want := w.whole(c)
		wants[key] = want
	}
	return wants
}

func (e entry) report(c Copy, w keptWant) Report {
	key, want := w.whole(c)
	return Report{key, want, e.sighting().For(key, want)}
}
