package snapshot

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

func newShelf(t *testing.T) Shelf {
	s := storetest.Open(t)
	workspace := storetest.Workspace(t, s)
	storetest.Put(t, s, store.Resource{Name: "namespaces"}, workspace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	return Shelf{s, store.Key{Workspace: workspace, Namespace: "shop", Name: "owner"}}
}

func randomItems(count, size int) []Item {
	var items []Item
	for i := range count {
		value := make([]byte, size)
		rand.Read(value)
		items = append(items, NewItem(fmt.Sprint("item-", i), value, i%2 == 0))
	}
	return items
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s Shelf) saved(t *testing.T, items []Item) string {
	t.Helper()
	snapshot := Of(items)
	must(t, s.Save(t.Context(), snapshot))
	must(t, s.Store.CatchUp(t.Context()))
	return snapshot.Digest
}

func (s Shelf) size(t *testing.T) (size int) {
	must(t, s.Store.CatchUp(t.Context()))
	for _, secret := range []bool{false, true} {
		for _, stored := range s.Store.List(resourceFor(secret), s.Owner.Workspace, "") {
			value, err := stored.Value()
			must(t, err)
			size += len(value)
		}
	}
	return size
}

func (s Shelf) holds(t *testing.T, digest string, items []Item) {
	t.Helper()
	index, err := s.Index(digest)
	must(t, err)
	if len(index) != len(items) {
		t.Fatalf("the snapshot has %d items, not %d", len(index), len(items))
	}
	for _, item := range items {
		value, err := s.Value(index[item.Key])
		must(t, err)
		if !bytes.Equal(value, item.Value) {
			t.Fatalf("%s came back changed", item.Key)
		}
	}
}

func TestASnapshotCostsWhatChangedAndMayExceedEtcdsLargestValue(t *testing.T) {
	shelf, items := newShelf(t), randomItems(2000, 2000)
	first := shelf.saved(t, items)
	before := shelf.size(t)
	edited := slices.Concat(randomItems(1, 2000), items[1:])
	second := shelf.saved(t, edited)
	if grown := shelf.size(t) - before; before < 4<<20 || grown > 7000 {
		t.Errorf("one item of 2,000 bytes added %d to %d", grown, before)
	}
	shelf.holds(t, first, items)
	shelf.holds(t, second, edited)

	slices.Reverse(items)
	if Of(items).Digest != first {
		t.Error("the digest depends on the order of the items")
	}
}

func TestKeepDeletesOnlyWhatNoKeptSnapshotOfThatOwnerHolds(t *testing.T) {
	shelf, items := newShelf(t), randomItems(100, 100)
	neighbour := shelf
	neighbour.Owner.Name = "owner2"
	first := neighbour.saved(t, items)
	theirs := shelf.size(t)
	second := shelf.saved(t, items[1:])
	both := shelf.size(t)
	shelf.saved(t, items)

	if err := shelf.Keep(t.Context(), "unknown"); !errors.Is(err, ErrMissing) {
		t.Fatalf("keeping what is not there gives %v", err)
	}
	shelf.holds(t, first, items)
	must(t, shelf.Keep(t.Context(), second))
	if size := shelf.size(t); size != both {
		t.Errorf("%d bytes are left, not %d", size, both)
	}
	shelf.holds(t, second, items[1:])
	must(t, shelf.Keep(t.Context()))
	if size := shelf.size(t); size != theirs {
		t.Errorf("%d bytes are left, not the neighbour's %d", size, theirs)
	}
	neighbour.holds(t, first, items)
}
