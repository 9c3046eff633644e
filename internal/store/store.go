package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apiserver/pkg/storage/value"
	"k8s.io/client-go/util/retry"

	"github.com/atoll-dev/atoll/internal/limits"
)

// Options configure a Store.
type Options struct {
	// Exclusive promises that no other process uses this etcd. Then Sync need not ask it, and Lead takes no lease.
	Exclusive bool
	// Defaults are the objects that every workspace starts with.
	Defaults []Default
	// Encryption returns how a resource's values are kept in etcd. The cache holds them decrypted.
	Encryption func(Resource) value.Transformer
	// KeyID tells the hub's keys from any other's. An etcd that was opened with another is refused.
	KeyID string
	// Shortage returns why etcd has no room for more, or "".
	Shortage func() string
	Limits   limits.Values
	// IsOwn reports whether a write is the hub's own, and not a user's.
	IsOwn func(context.Context) bool
}

// Store is the hub's storage.
type Store struct {
	etcd    *clientv3.Client
	options Options
	record  hubRecord
	cache   *cache
	// known is the highest revision that an answer from etcd has shown.
	known atomic.Int64
	// term is nil until this process leads.
	term atomic.Pointer[term]

	stop, resign context.CancelFunc
	resigned     <-chan struct{}
	running      sync.WaitGroup
}

// Open loads the hub's data from etcd, and follows it until Close.
func Open(ctx context.Context, etcd *clientv3.Client, options Options) (*Store, error) {
	s := &Store{etcd: etcd, options: options, cache: newCache(options.Defaults)}
	if err := s.identify(ctx); err != nil {
		return nil, err
	}
	// A leader that is short of room compacts often.
	if err := retry.OnError(retry.DefaultBackoff, func(err error) bool { return errors.Is(err, rpctypes.ErrCompacted) }, func() error { return s.load(ctx) }); err != nil {
		return nil, err
	}
	if err := s.cache.unreadable(); err != nil {
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	leading, resign := context.WithCancel(ctx)
	s.resigned, s.resign = leading.Done(), resign
	s.running.Go(func() { s.feed(ctx) })
	s.running.Go(func() { s.tidy(ctx) })
	return s, nil
}

// Close stops following etcd, and lets another process lead.
func (s *Store) Close() {
	s.stop()
	s.running.Wait()
}

// ID returns the hub's identity, which lasts as long as its data.
func (s *Store) ID() string { return s.record.ID }

// Etcd returns the client of the etcd behind the store, for leases. Objects must be written with Put.
func (s *Store) Etcd() *clientv3.Client { return s.etcd }
