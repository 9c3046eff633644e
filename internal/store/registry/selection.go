package registry

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"

	"github.com/atoll-dev/atoll/internal/store"
)

// selection is the objects that a watch, or a list of a view, asks for.
type selection struct {
	storage   *scopedStorage
	within    store.Key
	predicate storage.SelectionPredicate
}

// rangeOf returns the object, namespace or workspace that a list or a watch is about.
func (s *scopedStorage) rangeOf(ctx context.Context, key string, options storage.ListOptions) (store.Key, error) {
	if options.Recursive {
		key += "/"
	}
	path, err := s.path(ctx, key)
	if err != nil {
		return store.Key{}, err
	}
	_, within, err := parse(path)
	return within, err
}

// snapshot returns what a range holds now, which must be no earlier than a revision.
func (s *scopedStorage) snapshot(ctx context.Context, within store.Key, notBefore uint64) ([]*store.Object, int64, error) {
	if err := s.store.Sync(ctx); err != nil {
		return nil, 0, err
	}
	objects, revision, err := s.store.Snapshot(s.resource, within, 0)
	if err == nil && notBefore > uint64(revision) {
		err = storage.NewTooLargeResourceVersionError(notBefore, uint64(revision), 1)
	}
	return objects, revision, err
}

// selected decodes an object with a resourceVersion, or returns nil if it is not asked for.
func (s selection) selected(stored *store.Object, revision int64) (*shared, error) {
	value, err := stored.Value()
	if err != nil {
		return nil, err
	}
	key := version{storage: s.storage.id, revision: revision, use: inWatch}
	if store.IsView(s.within.Workspace) {
		key.use = inView
	}
	found, err := s.storage.recent.decode(key, value, func() (runtime.Object, error) {
		object, err := runtime.Decode(s.storage.codec, value)
		if err != nil {
			return nil, err
		}
		if key.use == inView {
			stamp(object, stored.Key.Workspace)
		}
		return object, s.storage.Versioner().UpdateObject(object, uint64(revision))
	})
	if err != nil {
		return nil, err
	}
	if matches, err := s.predicate.Matches(found.object); err != nil || !matches {
		return nil, err
	}
	return found, nil
}
