package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/store"
)

// writesAtOnce lets etcd sync many values to its disk together.
const writesAtOnce = 32

// ErrMissing means that a part of a snapshot is not stored.
var ErrMissing = errors.New("is missing")

// Shelf holds the snapshots of one owner, in the owner's namespace. Save and Keep must not run at once.
type Shelf struct {
	Store *store.Store
	Owner store.Key
}

func resourceFor(secret bool) store.Resource {
	if secret {
		return store.Resource{Group: fleetv1.GroupName, Name: "secretsnapshots"}
	}
	return store.Resource{Group: fleetv1.GroupName, Name: "snapshots"}
}

func (s Shelf) key(digest string) store.Key {
	return store.Key{Workspace: s.Owner.Workspace, Namespace: s.Owner.Namespace, Name: s.Owner.Name + "." + digest}
}

// Save stores what the shelf lacks of a snapshot. After a failure it may be called again.
func (s Shelf) Save(ctx context.Context, snapshot Snapshot) error {
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(writesAtOnce)
	for _, item := range snapshot.values {
		resource, key := resourceFor(item.Secret), s.key(item.Digest)
		if s.Store.Get(resource, key) != nil {
			continue
		}
		writes.Go(func() error {
			value, err := pack(key, item.Value)
			if err == nil {
				_, err = s.Store.Put(ctx, resource, key, value, 0)
			}
			if err == nil || errors.Is(err, store.ErrChanged) {
				return nil
			}
			return fmt.Errorf("storing the snapshot of %s: %w", item.Key, err)
		})
	}
	return writes.Wait()
}

// Index returns the items of a snapshot by their keys, without their values.
func (s Shelf) Index(digest string) (map[string]Item, error) {
	items := map[string]Item{}
	return items, s.walk(digest, sets.New[string](), func(item Item) { items[item.Key] = item })
}

// walk visits the items under a node, but for those under nodes that were seen.
func (s Shelf) walk(digest string, seen sets.Set[string], visit func(Item)) error {
	if digest == "" || seen.Has(digest) {
		return nil
	}
	seen.Insert(digest)
	encoded, err := s.Value(Item{Digest: digest})
	if err != nil {
		return err
	}
	var n node
	if err := json.Unmarshal(encoded, &n); err != nil {
		return fmt.Errorf("reading the snapshot %s: %w", digest, err)
	}
	for _, item := range n.Items {
		visit(item)
	}
	for _, child := range n.Children {
		if err := s.walk(child, seen, visit); err != nil {
			return err
		}
	}
	return nil
}

// Value returns that of an item from Index.
func (s Shelf) Value(item Item) ([]byte, error) {
	stored := s.Store.Get(resourceFor(item.Secret), s.key(item.Digest))
	if stored == nil {
		return nil, fmt.Errorf("the snapshot %s %w", item.Digest, ErrMissing)
	}
	value, err := unpack(stored)
	if err != nil || digestOf(value) != item.Digest {
		return nil, fmt.Errorf("the snapshot %s is damaged", item.Digest)
	}
	return value, nil
}

// Keep deletes all that is in none of these snapshots. If one cannot be read, it deletes nothing.
func (s Shelf) Keep(ctx context.Context, digests ...string) error {
	needed := sets.New[string]()
	for _, digest := range digests {
		if err := s.walk(digest, needed, func(item Item) { needed.Insert(item.Digest) }); err != nil {
			return err
		}
	}
	deletions, ctx := errgroup.WithContext(ctx)
	deletions.SetLimit(writesAtOnce)
	for _, resource := range []store.Resource{resourceFor(true), resourceFor(false)} {
		for _, stored := range s.Store.List(resource, s.Owner.Workspace, s.Owner.Namespace) {
			if digest, ours := strings.CutPrefix(stored.Key.Name, s.Owner.Name+"."); !ours || needed.Has(digest) {
				continue
			}
			deletions.Go(func() error {
				if _, err := s.Store.Delete(ctx, resource, stored.Key, stored.Revision); !errors.Is(err, store.ErrChanged) {
					return err
				}
				return nil
			})
		}
	}
	return deletions.Wait()
}
