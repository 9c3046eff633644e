package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/klog/v2"
)

const (
	loadPageSize    = 2000
	loadPageTimeout = time.Minute
	feedRetry       = 500 * time.Millisecond
)

// load brings the cache to etcd's present state by reading every key.
func (s *Store) load(ctx context.Context) error {
	var revision int64
	loaded := map[string]*Object{}
	others := map[string]*mvccpb.KeyValue{leaderKey: {Key: []byte(leaderKey)}}
	for from, more := KeyPrefix, true; more; {
		timed, cancel := context.WithTimeout(ctx, loadPageTimeout)
		page, err := s.etcd.Get(timed, from, clientv3.WithRange(prefixEnd(KeyPrefix)), clientv3.WithLimit(loadPageSize), clientv3.WithRev(revision))
		cancel()
		if err != nil {
			return fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
		if revision == 0 {
			revision = page.Header.Revision
		}
		for _, kv := range page.Kvs {
			if object := s.objectOf(ctx, kv); object != nil {
				loaded[object.path] = object
			} else {
				others[string(kv.Key)] = kv
			}
			from = string(kv.Key) + "\x00"
		}
		more = page.More
	}
	s.cache.replace(loaded, others, s.fromEtcd(revision))
	return nil
}

// replace makes the cache hold exactly these objects. Observers see the differences, and cursors expire.
func (c *cache) replace(objects map[string]*Object, others map[string]*mvccpb.KeyValue, revision int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, kv := range others {
		c.leadership.note(kv)
	}
	var gone []*Object
	c.objects.Ascend(func(old *Object) bool {
		if current := objects[old.path]; current == nil || current.created != old.created {
			gone = append(gone, old)
		} else if current.Revision == old.Revision {
			delete(objects, old.path)
		}
		return true
	})
	for _, object := range gone {
		c.apply(object, true, revision)
	}
	for _, object := range objects {
		if len(c.observers) == 0 {
			c.set(object, false)
		} else {
			c.apply(object, false, revision)
		}
	}
	c.history.restart(revision)
	c.advance(revision)
}

// feed keeps the cache current until the context ends.
func (s *Store) feed(ctx context.Context) {
	var logged string
	for {
		err := s.follow(ctx)
		if errors.Is(err, rpctypes.ErrCompacted) {
			err = s.load(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			continue
		}
		if err.Error() != logged {
			logged = err.Error()
			klog.ErrorS(err, "Lost the watch on etcd; retrying")
		}
		select {
		case <-ctx.Done():
		case <-time.After(feedRetry):
		}
	}
}

func (s *Store) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer cancel()
	for response := range s.etcd.Watch(ctx, KeyPrefix, clientv3.WithPrefix(), clientv3.WithRev(s.inEtcd(s.Revision())+1)) {
		if err := response.Err(); err != nil {
			return err
		}
		s.ingest(ctx, response)
	}
	return errors.New("etcd closed the watch")
}

// ingest applies a watch response. etcd never splits a revision over two of them.
func (s *Store) ingest(ctx context.Context, response clientv3.WatchResponse) {
	// Decrypting may ask another server, so it comes before the lock.
	objects := make([]*Object, len(response.Events))
	for i, event := range response.Events {
		objects[i] = s.objectOf(ctx, event.Kv)
	}
	c := s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	var revision int64
	if response.IsProgressNotify() {
		revision = s.fromEtcd(response.Header.Revision)
	}
	for i, event := range response.Events {
		revision = s.fromEtcd(event.Kv.ModRevision)
		if objects[i] != nil {
			c.apply(objects[i], event.Type == mvccpb.Event_DELETE, revision)
		} else {
			c.leadership.note(event.Kv)
		}
	}
	c.advance(revision)
}

// tidy forgets old changes, here and in etcd, until the context ends.
func (s *Store) tidy(ctx context.Context) {
	ticker := time.NewTicker(historyAge / 2)
	defer ticker.Stop()
	var compacted, older int64
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			s.cache.mu.Lock()
			s.cache.history.trim(now)
			s.cache.mu.Unlock()
		}
		if older > compacted {
			// After a failure, the next round compacts as much and more.
			if _, err := s.etcd.Compact(ctx, s.inEtcd(older)); err == nil {
				compacted = older
			}
		}
		older = s.Revision()
	}
}
