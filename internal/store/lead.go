package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// leaderKey holds the leader's address, for as long as its lease lasts.
	leaderKey = KeyPrefix + "leader"
	// leaseSeconds is how long a leader that has died keeps the others waiting.
	leaseSeconds = 10
	// resignSeconds is how long a leader that stops tries to tell etcd.
	resignSeconds = 2
)

// Leader is the process that runs the controllers.
type Leader struct {
	// Address is what it gave to Lead, and empty if there is no leader.
	Address string
	// Changed is closed when that may no longer be so.
	Changed <-chan struct{}
}

// leadership is what the feed has brought of the keys about leaders.
type leadership struct {
	address string
	// since is the revision in etcd at which the leader took the lease, or 0.
	since   int64
	terms   terms
	changed chan struct{}
}

// term is the time for which this process leads.
type term struct {
	id string
	// since is as in leadership.
	since int64
}

// note takes in a key that holds no object. It needs the cache's lock held for writing.
func (l *leadership) note(kv *mvccpb.KeyValue) {
	switch string(kv.Key) {
	case termsKey:
		// Without them every copy is taken to be ahead of the hub, which is safe.
		l.terms = terms{}
		_ = json.Unmarshal(kv.Value, &l.terms)
	case leaderKey:
		if l.since != kv.CreateRevision {
			l.address, l.since = string(kv.Value), kv.CreateRevision
			close(l.changed)
			l.changed = make(chan struct{})
		}
	}
}

func (s *Store) leadership() leadership {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return s.cache.leadership
}

// Leader returns the holder of the lease. An exclusive store has none.
func (s *Store) Leader() Leader {
	l := s.leadership()
	return Leader{Address: l.address, Changed: l.changed}
}

// Lead waits until this process is the one that leads, and returns a channel that is closed once it may not be.
// From then on each write of this store, whoever asks for it, is conditional on the lease. So a store leads once:
// after that it can only be closed.
func (s *Store) Lead(ctx context.Context, address string) (deposed <-chan struct{}, err error) {
	for {
		if err := s.Sync(ctx); err != nil {
			return nil, err
		}
		l := s.leadership()
		if l.since == 0 || s.options.Exclusive {
			if deposed, err := s.claim(ctx, address); !errors.Is(err, ErrChanged) {
				return deposed, err
			}
			continue
		}
		select {
		case <-l.changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// claim takes the lease and begins a term, in one write. It returns ErrChanged if another process was faster.
func (s *Store) claim(ctx context.Context, address string) (<-chan struct{}, error) {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	id := rand.Text()[:8]
	s.cache.mu.RLock()
	earlier, revision := s.cache.leadership.terms, s.cache.revision
	s.cache.mu.RUnlock()
	encoded, err := json.Marshal(earlier.endedAt(revision).followedBy(id))
	if err != nil {
		return nil, err
	}
	writes := []clientv3.Op{clientv3.OpPut(termsKey, string(encoded))}
	var lease clientv3.LeaseID
	if !s.options.Exclusive {
		granted, err := s.etcd.Grant(ctx, leaseSeconds)
		if err != nil {
			return nil, fmt.Errorf("taking a lease in etcd: %w", err)
		}
		lease = granted.ID
		writes = append(writes, clientv3.OpPut(leaderKey, address, clientv3.WithLease(lease)))
	}
	// A lease that is not kept alive ends by itself.
	response, err := s.etcd.Txn(ctx).If(
		clientv3.Compare(clientv3.CreateRevision(leaderKey), "=", 0),
		clientv3.Compare(clientv3.ModRevision(termsKey), "<", s.inEtcd(revision)+1),
	).Then(writes...).Commit()
	if err != nil {
		return nil, unavailable(err)
	}
	if s.noteRevision(response.Header.Revision); !response.Succeeded {
		return nil, ErrChanged
	}
	if err := s.CatchUp(ctx); err != nil {
		return nil, err
	}
	if s.options.Exclusive {
		s.term.Store(&term{id: id})
		return nil, nil
	}
	return s.hold(&term{id: id, since: response.Header.Revision}, lease)
}

// hold keeps the lease alive until Resign. It gives up when etcd has not answered for as long as the
// lease lasts, since another may be leading by then.
func (s *Store) hold(t *term, lease clientv3.LeaseID) (<-chan struct{}, error) {
	session, err := concurrency.NewSession(s.etcd, concurrency.WithLease(lease), concurrency.WithTTL(resignSeconds))
	if err != nil {
		return nil, fmt.Errorf("keeping the lease alive: %w", err)
	}
	s.term.Store(t)
	deposed := make(chan struct{})
	s.running.Go(func() {
		// If etcd does not hear of it, the lease runs out.
		defer func() { _ = session.Close() }()
		defer close(deposed)
		for l := s.leadership(); l.since == t.since; l = s.leadership() {
			select {
			case <-l.changed:
			case <-session.Done():
				return
			case <-s.resigned:
				return
			}
		}
	})
	return deposed, nil
}

// Resign lets another process lead. If this one did, its writes fail from then on.
func (s *Store) Resign() { s.resign() }

// HasPredecessor reports whether another process may have led before this one, and may still be running.
func (s *Store) HasPredecessor() bool {
	return !s.options.Exclusive && len(s.leadership().terms.List) > 1
}

// fence returns the condition on which a leader writes.
func (s *Store) fence() []clientv3.Cmp {
	if t := s.term.Load(); t != nil && t.since != 0 {
		return []clientv3.Cmp{clientv3.Compare(clientv3.CreateRevision(leaderKey), "=", t.since)}
	}
	return nil
}

// isDeposed reports whether the feed shows that this process has led and does so no longer.
func (s *Store) isDeposed() bool {
	t := s.term.Load()
	return t != nil && t.since != s.leadership().since
}

func errDeposed() error { return RetryShortly("this replica has just lost the hub's lease") }

// RetryShortly is a 503 after which clients try again by themselves. Nothing must have been written.
func RetryShortly(why string) error {
	err := apierrors.NewServiceUnavailable(why + "; try again shortly")
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 2}
	return err
}
