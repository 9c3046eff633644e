package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/atoll-dev/atoll/internal/archive"
)

const (
	// restoreWriters share etcd's disk syncs. Each workspace has one of them, so its objects keep their order of age.
	restoreWriters = 32
	// restoredEventSeconds is how long the Events of a backup are kept.
	restoredEventSeconds = 3600
)

// Events is the one resource whose objects expire.
var Events = Resource{Name: "events"}

// State is what a backup needs of the store besides its objects.
type State struct {
	Record   hubRecord `json:"record"`
	Terms    terms     `json:"terms"`
	Revision int64     `json:"revision"`
}

// All returns the stored objects of a workspace, or of all if it is empty, as of one revision, oldest first.
func (s *Store) All(workspace string) ([]*Object, State) {
	s.cache.mu.Lock()
	tree, state := s.cache.objects.Clone(), State{s.record, s.cache.leadership.terms, s.cache.revision}
	s.cache.mu.Unlock()
	prefix := KeyPrefix
	if workspace != "" {
		prefix = workspacePrefix(workspace)
	}
	var objects []*Object
	tree.AscendRange(&Object{path: prefix}, &Object{path: prefixEnd(prefix)}, func(object *Object) bool {
		objects = append(objects, object)
		return true
	})
	slices.SortStableFunc(objects, func(a, b *Object) int { return cmp.Compare(a.created, b.created) })
	return objects, state
}

// Sealed returns the entry of a backup in which an object has this value.
func (s *Store) Sealed(ctx context.Context, object *Object, value []byte) (archive.Entry, error) {
	sealed, err := s.seal(ctx, object.Resource, object.path, value)
	return archive.Entry{Key: object.path, Value: sealed}, err
}

// ErrOccupied is Restore's refusal to replace a hub.
var ErrOccupied = errors.New("that etcd already holds a hub, under " + KeyPrefix + "; restore into one that does not")

// Restore fills an etcd that holds no hub, after it has called prepare. Until it has finished, no hub opens that
// etcd, and it can be run again.
func Restore(ctx context.Context, etcd *clientv3.Client, state State, entries iter.Seq2[archive.Entry, error], prepare func() error) error {
	found, revision, err := readRecord(ctx, etcd)
	if err != nil {
		return err
	}
	if revision != 0 && !found.Restoring {
		return ErrOccupied
	}
	if err := prepare(); err != nil {
		return err
	}
	record := state.Record
	// No hub writes a million times a second, so this is above every revision of any other life of the same data.
	record.Restoring, record.Offset = true, max(state.Revision, time.Now().UnixMicro())
	if revision, err = record.write(ctx, etcd, revision); err != nil {
		return err
	}
	ended, err := json.Marshal(state.Terms.endedAt(state.Revision))
	if err != nil {
		return err
	}
	_, err = etcd.Txn(ctx).Then(
		clientv3.OpDelete(KeyPrefix, clientv3.WithRange(hubKey)),
		clientv3.OpDelete(hubKey+"\x00", clientv3.WithRange(prefixEnd(KeyPrefix))),
	).Commit()
	if err == nil {
		_, err = etcd.Put(ctx, termsKey, string(ended))
	}
	if err == nil {
		err = writeEntries(ctx, etcd, entries)
	}
	if err != nil {
		return fmt.Errorf("writing to etcd: %w", err)
	}
	record.Restoring = false
	if _, err = record.write(ctx, etcd, revision); errors.Is(err, ErrChanged) {
		return errors.New("another restore is writing to that etcd")
	}
	return err
}

func writeEntries(ctx context.Context, etcd *clientv3.Client, entries iter.Seq2[archive.Entry, error]) error {
	expiry, err := etcd.Grant(ctx, restoredEventSeconds)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	queues := make([]chan clientv3.Op, restoreWriters)
	for i := range queues {
		queues[i] = make(chan clientv3.Op, restoreWriters)
		group.Go(func() error {
			for put := range queues[i] {
				if _, err := etcd.Do(ctx, put); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		for _, queue := range queues {
			defer close(queue)
		}
		seed := maphash.MakeSeed()
		for entry, err := range entries {
			if err != nil {
				return err
			}
			resource, key, _ := ParsePath(entry.Key)
			lease := clientv3.NoLease
			if resource == Events {
				lease = expiry.ID
			}
			select {
			case queues[maphash.String(seed, key.Workspace)%restoreWriters] <- clientv3.OpPut(entry.Key, string(entry.Value), clientv3.WithLease(lease)):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}
