package store_test

import (
	"context"
	"errors"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/etcd"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lead(t *testing.T, s *store.Store, address string) <-chan struct{} {
	t.Helper()
	deposed, err := s.Lead(t.Context(), address)
	must(t, err)
	return deposed
}

func TestOneProcessLeadsAndADeposedOneCannotWrite(t *testing.T) {
	base := storetest.Open(t)
	workspace := storetest.Workspace(t, base)
	first, second, third := reopen(t, base), reopen(t, base), reopen(t, base)
	deposed := lead(t, first, "first")
	storetest.Put(t, first, configMaps, workspace, configMap("shop", "a", "first"))
	taken := make(chan error, 1)
	go func() {
		_, err := second.Lead(t.Context(), "second")
		taken <- err
	}()
	if must(t, second.Sync(t.Context())); second.Leader().Address != "first" || len(taken) > 0 {
		t.Fatalf("while the first leads, the second sees %q", second.Leader().Address)
	}

	held, err := base.Etcd().Get(t.Context(), "/atoll/leader")
	must(t, err)
	_, err = base.Etcd().Revoke(t.Context(), clientv3.LeaseID(held.Kvs[0].Lease))
	must(t, errors.Join(err, <-taken))
	<-deposed
	_, err = first.Put(t.Context(), configMaps, store.Key{Workspace: workspace, Namespace: "shop", Name: "late"}, []byte("{}"), 0)
	if purgeErr := first.Purge(t.Context(), workspace); !apierrors.IsServiceUnavailable(err) || !apierrors.IsServiceUnavailable(purgeErr) {
		t.Errorf("the deposed leader's writes got %v and %v", err, purgeErr)
	}
	storetest.Put(t, second, configMaps, workspace, configMap("shop", "a", "second"))
	must(t, first.Sync(t.Context()))
	if lost := second.Lost(first.Mark()); lost != "" {
		t.Errorf("a late copy of the deposed leader passes for one of the lost term %s", lost)
	}

	second.Close()
	if must(t, third.Sync(t.Context())); third.Leader().Address != "" {
		t.Errorf("after a clean stop the lease is still held by %q", third.Leader().Address)
	}
}

// restored returns a store on a new etcd that has these objects.
func restored(t *testing.T, objects []*store.Object, state store.State) *store.Store {
	t.Helper()
	backend, err := etcd.Embed(t.Context(), t.TempDir(), 0)
	must(t, err)
	t.Cleanup(backend.Close)
	restore := func(failure error) error {
		return store.Restore(t.Context(), backend.Client, state, func(yield func(archive.Entry, error) bool) {
			for _, object := range objects {
				value, err := object.Value()
				if !yield(archive.Entry{Key: object.Path(), Value: value}, err) {
					return
				}
			}
			if failure != nil {
				yield(archive.Entry{}, failure)
			}
		}, func() error { return nil })
	}
	if err := restore(context.Canceled); !errors.Is(err, context.Canceled) {
		t.Fatalf("an interrupted restore got %v", err)
	}
	if _, err := store.Open(t.Context(), backend.Client, store.Options{}); err == nil {
		t.Fatal("half a restore was opened")
	}
	must(t, restore(nil))
	if err := restore(nil); !errors.Is(err, store.ErrOccupied) {
		t.Fatalf("a restore over a hub got %v", err)
	}
	s, err := store.Open(t.Context(), backend.Client, store.Options{})
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestARestoredStoreExpiresOldRevisionsAndKnowsWhatItLost(t *testing.T) {
	s := storetest.Open(t)
	lead(t, s, "")
	workspace := storetest.Workspace(t, s)
	storetest.Put(t, s, configMaps, workspace, configMap("shop", "z", "older"))
	storetest.Put(t, s, configMaps, workspace, configMap("shop", "a", "newer"))
	objects, state := s.All("")
	kept := s.Mark()
	storetest.Put(t, s, configMaps, workspace, configMap("shop", "lost", ""))

	again := restored(t, objects, state)
	lead(t, again, "again")
	found := again.List(configMaps, workspace, "")
	if again.ID() != s.ID() || len(found) != 2 || found[0].Created() <= found[1].Created() {
		t.Errorf("hub %s holds %v, want a and an older z in hub %s", again.ID(), values(t, found), s.ID())
	}
	cursor := again.Follow(configMaps, workspace, s.Revision())
	defer cursor.Close()
	if _, _, err := cursor.Next(); !errors.Is(err, store.ErrExpired) {
		t.Errorf("a watch from before the restore got %v", err)
	}
	storetest.Put(t, again, configMaps, workspace, configMap("shop", "a", "edited"))
	storetest.Put(t, again, configMaps, workspace, configMap("shop", "b", "made"))
	if again.Lost(kept) != "" || again.Lost(again.Mark()) != "" || again.Lost("nonsense") != "" || again.Lost(s.Mark()) == "" {
		t.Errorf("of %s, %s and %s only the last should be lost", kept, again.Mark(), s.Mark())
	}
}
