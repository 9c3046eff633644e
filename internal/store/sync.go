package store

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// etcdTimeout is how long etcd may take before it counts as unreachable.
	etcdTimeout = 10 * time.Second
	// progressInterval is how often a waiting reader asks etcd how far the feed has got.
	progressInterval = 100 * time.Millisecond
)

// Sync returns once the cache holds every write that any process completed before the call.
func (s *Store) Sync(ctx context.Context) error {
	if s.options.Exclusive {
		return s.CatchUp(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	response, err := s.etcd.Get(ctx, hubKey, clientv3.WithCountOnly())
	if err != nil {
		return unavailable(err)
	}
	revision := s.fromEtcd(response.Header.Revision)
	if revision > max(s.known.Load(), s.Revision()) {
		// The write may lie outside our prefix, where the feed does not see it.
		s.requestProgress(ctx)
	}
	return s.await(ctx, revision)
}

// CatchUp returns once the cache holds every write that this process completed before the call.
func (s *Store) CatchUp(ctx context.Context) error { return s.await(ctx, s.known.Load()) }

func (s *Store) await(ctx context.Context, revision int64) error {
	if s.Revision() >= revision {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	progress := time.NewTicker(progressInterval)
	defer progress.Stop()
	for {
		s.cache.mu.RLock()
		reached, advanced := s.cache.revision, s.cache.advanced
		s.cache.mu.RUnlock()
		if reached >= revision {
			return nil
		}
		select {
		case <-advanced:
		case <-progress.C:
			s.requestProgress(ctx)
		case <-ctx.Done():
			return unavailable(ctx.Err())
		}
	}
}

func (s *Store) requestProgress(ctx context.Context) {
	// The client picks the stream by the context's metadata, which must match the feed's.
	// A request that fails is repeated by await.
	_ = s.etcd.RequestProgress(clientv3.WithRequireLeader(ctx))
}

// noteRevision takes in the revision of an answer from etcd, and returns it as the store's.
func (s *Store) noteRevision(inEtcd int64) int64 {
	revision := s.fromEtcd(inEtcd)
	for known := s.known.Load(); revision > known && !s.known.CompareAndSwap(known, revision); {
		known = s.known.Load()
	}
	return revision
}

// unavailable turns an error of etcd into the one that an API client should see.
func unavailable(err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(rpctypes.Error(err), rpctypes.ErrNoSpace):
		return noRoom("etcd's database has reached its quota")
	case errors.Is(err, rpctypes.ErrRequestTooLarge):
		return apierrors.NewRequestEntityTooLargeError("the object is larger than etcd accepts")
	}
	return apierrors.NewServiceUnavailable("the hub's etcd is not available: " + err.Error())
}
