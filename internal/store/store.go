package store

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// Format is the version of the key layout and the encodings that this build reads and writes.
const Format = 1

// hubKey holds a hubRecord.
const hubKey = KeyPrefix + "hub"

type hubRecord struct {
	ID     string `json:"id"`
	Format int    `json:"format"`
}

// Options configure a Store.
type Options struct {
	// Exclusive promises that no other process writes to this etcd, so Sync need not ask it.
	Exclusive bool
	// Defaults are the objects that every workspace starts with.
	Defaults []Default
}

// Store is the hub's storage.
type Store struct {
	etcd      *clientv3.Client
	exclusive bool
	id        string
	cache     *cache
	// known is the highest revision that an answer from etcd has shown.
	known atomic.Int64

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Open loads the hub's data from etcd, and follows it until Close.
func Open(ctx context.Context, etcd *clientv3.Client, options Options) (*Store, error) {
	s := &Store{etcd: etcd, exclusive: options.Exclusive, cache: newCache(options.Defaults)}
	if err := s.identify(ctx); err != nil {
		return nil, err
	}
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.running.Go(func() { s.feed(ctx) })
	s.running.Go(func() { s.tidy(ctx) })
	return s, nil
}

// Close stops following etcd.
func (s *Store) Close() {
	s.stop()
	s.running.Wait()
}

// ID returns the hub's identity, which lasts as long as its data.
func (s *Store) ID() string { return s.id }

// Etcd returns the client of the etcd behind the store, for leases. Objects must be written with Put.
func (s *Store) Etcd() *clientv3.Client { return s.etcd }

// identify reads the hub's record, which it writes first if etcd has none.
func (s *Store) identify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	record := hubRecord{ID: string(uuid.NewUUID()), Format: Format}
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	response, err := s.etcd.Txn(ctx).
		If(clientv3.Compare(clientv3.CreateRevision(hubKey), "=", 0)).
		Then(clientv3.OpPut(hubKey, string(encoded))).
		Else(clientv3.OpGet(hubKey)).
		Commit()
	if err != nil {
		return fmt.Errorf("etcd does not answer: %w", err)
	}
	if !response.Succeeded {
		if err := json.Unmarshal(response.Responses[0].GetResponseRange().Kvs[0].Value, &record); err != nil {
			return fmt.Errorf("etcd key %s was not written by Atoll: %w", hubKey, err)
		}
	}
	if record.Format != Format {
		return fmt.Errorf("etcd holds data of format %d, and this Atoll reads format %d; use the release that wrote it, or a later one", record.Format, Format)
	}
	s.id = record.ID
	return nil
}
