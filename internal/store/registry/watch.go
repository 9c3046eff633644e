package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"

	"github.com/atoll-dev/atoll/internal/store"
)

const (
	bookmarkInterval = time.Minute
	// watchBuffer lets the server send several events with one flush.
	watchBuffer = 16
)

// watcher turns a cursor's changes into the events of one watch request.
type watcher struct {
	selection

	events chan watch.Event
	stop   context.CancelFunc
}

func (w *watcher) Stop()                          { w.stop() }
func (w *watcher) ResultChan() <-chan watch.Event { return w.events }

func (s *scopedStorage) Watch(ctx context.Context, key string, options storage.ListOptions) (watch.Interface, error) {
	within, err := s.rangeOf(ctx, key, options)
	if err != nil {
		return nil, err
	}
	initial, revision, err := s.watchStart(ctx, within, options)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	w := &watcher{selection: selection{storage: s, within: within, predicate: options.Predicate}, events: make(chan watch.Event, watchBuffer), stop: stop}
	cursor := s.store.Follow(s.resource, within.Workspace, revision)
	go func() {
		defer close(w.events)
		defer cursor.Close()
		err := w.sendInitial(ctx, initial, revision, options.SendInitialEvents != nil && *options.SendInitialEvents)
		if err == nil {
			err = w.follow(ctx, cursor)
		}
		w.fail(ctx, err)
	}()
	return w, nil
}

// watchStart returns the objects that a watch begins with, and the revision after which it follows changes.
func (s *scopedStorage) watchStart(ctx context.Context, within store.Key, options storage.ListOptions) ([]*store.Object, int64, error) {
	requested, err := s.Versioner().ParseResourceVersion(options.ResourceVersion)
	if err != nil {
		return nil, 0, err
	}
	sendInitial := requested == 0
	if options.SendInitialEvents != nil {
		sendInitial = *options.SendInitialEvents
	}
	if sendInitial {
		return s.snapshot(ctx, within, requested)
	}
	if requested != 0 && int64(requested) <= s.store.Revision() {
		return nil, int64(requested), nil
	}
	if err := s.store.Sync(ctx); err != nil {
		return nil, 0, err
	}
	current := s.store.Revision()
	if int64(requested) > current {
		// The client has seen a state that the store has lost, and must list again.
		return nil, 0, apierrors.NewResourceExpired(fmt.Sprintf("resource version %d is ahead of the hub's, %d", requested, current))
	}
	return nil, cmp.Or(int64(requested), current), nil
}

func (w *watcher) sendInitial(ctx context.Context, objects []*store.Object, revision int64, markEnd bool) error {
	for _, object := range objects {
		current, err := w.selected(object, object.Revision)
		if current != nil {
			// Its encoding is not kept: these may be many, and a table of them gives ages.
			err = w.send(ctx, watch.Added, current.GetObject())
		}
		if err != nil {
			return err
		}
	}
	if !markEnd || !w.predicate.AllowWatchBookmarks {
		return nil
	}
	bookmark, err := w.bookmark(revision)
	if err == nil {
		err = storage.AnnotateInitialEventsEndBookmark(bookmark)
	}
	if err != nil {
		return err
	}
	return w.send(ctx, watch.Bookmark, bookmark)
}

func (w *watcher) follow(ctx context.Context, cursor *store.Cursor) error {
	ticker := time.NewTicker(bookmarkInterval)
	defer ticker.Stop()
	for bookmarkDue := false; ; {
		changes, revision, end := cursor.Next()
		for _, change := range changes {
			if change.OneOfMany {
				// A client that resumes from one of these must get the rest, and one that has them all need not.
				change.Revision--
				bookmarkDue = w.predicate.AllowWatchBookmarks
			}
			if err := w.sendChange(ctx, change); err != nil {
				return err
			}
		}
		if errors.Is(end, store.ErrExpired) {
			return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d", revision))
		}
		if end != nil {
			return end
		}
		if bookmarkDue {
			if err := w.sendBookmark(ctx, revision); err != nil {
				return err
			}
		}
		select {
		case <-cursor.Changed():
			bookmarkDue = false
		case <-ticker.C:
			bookmarkDue = w.predicate.AllowWatchBookmarks
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *watcher) sendChange(ctx context.Context, change store.Change) error {
	if !w.within.Covers(change.Object().Key) {
		return nil
	}
	if w.storage.store.Replaced(change) {
		// The deletion gets the revision before, so that a client which resumes from it still sees the creation.
		if err := w.sendChange(ctx, store.Change{Old: change.Old, Revision: change.Revision - 1}); err != nil {
			return err
		}
		change.Old = nil
	}
	var old, current *shared
	var err error
	if change.New != nil {
		if current, err = w.selected(change.New, change.New.Revision); err != nil {
			return err
		}
		if change.Old != nil && w.predicate.Empty() {
			return w.sendShared(ctx, watch.Modified, current)
		}
	}
	if change.Old != nil {
		if old, err = w.selected(change.Old, change.Revision); err != nil {
			return err
		}
	}
	switch {
	case old != nil && current != nil:
		return w.sendShared(ctx, watch.Modified, current)
	case current != nil:
		return w.sendShared(ctx, watch.Added, current)
	case old != nil:
		return w.sendShared(ctx, watch.Deleted, old)
	}
	return nil
}

func (w *watcher) sendShared(ctx context.Context, kind watch.EventType, object *shared) error {
	switch w.storage.resource {
	case store.Resource{Name: "services"}, store.Resource{Name: "persistentvolumeclaims"}:
		// Upstream edits these on their way out, and knows them by their Go types.
		return w.send(ctx, kind, object.GetObject())
	}
	return w.send(ctx, kind, object)
}

func (w *watcher) bookmark(revision int64) (runtime.Object, error) {
	object := w.storage.newObject()
	return object, w.storage.Versioner().UpdateObject(object, uint64(revision))
}

func (w *watcher) sendBookmark(ctx context.Context, revision int64) error {
	bookmark, err := w.bookmark(revision)
	if err != nil {
		return err
	}
	return w.send(ctx, watch.Bookmark, bookmark)
}

func (w *watcher) send(ctx context.Context, kind watch.EventType, object runtime.Object) error {
	select {
	case w.events <- watch.Event{Type: kind, Object: object}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fail tells the client why its watch ends, unless it simply ran out.
func (w *watcher) fail(ctx context.Context, err error) {
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return
	}
	var status *apierrors.StatusError
	if !errors.As(err, &status) {
		status = apierrors.NewInternalError(err)
	}
	// If the client has left, there is nobody to tell.
	_ = w.send(ctx, watch.Error, &status.ErrStatus)
}
