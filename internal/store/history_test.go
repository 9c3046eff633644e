package store

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func objectIn(workspace, name string, revision int64) *Object {
	resource, key := Resource{Name: "configmaps"}, Key{Workspace: workspace, Name: name}
	return &Object{Resource: resource, Key: key, Revision: revision, created: 1, path: resource.path(key)}
}

func TestABusyWorkspaceDoesNotExpireAQuietOne(t *testing.T) {
	h, start := newHistory(), time.Now()
	quiet, busy := objectIn("quiet", "a", 10), objectIn("busy", "a", 20)
	h.record("quiet", Change{New: quiet, Revision: 10}, start)
	h.record("busy", Change{New: busy, Revision: 20}, start)
	h.trim(start.Add(historyAge + time.Second))

	if len(h.logs) > 0 || h.bytes != 0 {
		t.Errorf("after all changes aged, %d logs and %d bytes remain", len(h.logs), h.bytes)
	}
	if _, err := h.peek("quiet", quiet.Resource).after(10); err != nil {
		t.Errorf("the quiet workspace cannot resume from its last change: %v", err)
	}
	if _, err := h.peek("busy", busy.Resource).after(10); !errors.Is(err, ErrExpired) {
		t.Errorf("the busy workspace resumes across a forgotten change: %v", err)
	}
}

func TestAnOldSnapshotExpiresEvenInAQuietWorkspace(t *testing.T) {
	s, start := &Store{cache: newCache(nil)}, time.Now()
	busy := objectIn("busy", "a", 20)
	s.cache.history.record("busy", Change{New: busy, Revision: 20}, start)
	readAt := func(revision int64) error {
		_, _, err := s.Snapshot(busy.Resource, Key{Workspace: "quiet"}, revision)
		return err
	}
	if err := readAt(10); err != nil {
		t.Errorf("a recent revision: %v", err)
	}
	s.cache.history.trim(start.Add(historyAge + time.Second))
	if err := readAt(10); !errors.Is(err, ErrExpired) {
		t.Errorf("a revision that was overtaken long ago: %v", err)
	}
	if err := readAt(20); err != nil {
		t.Errorf("the latest revision: %v", err)
	}
}

func TestAReloadTellsObserversWhatWasMissedAndExpiresCursors(t *testing.T) {
	byPath := func(objects ...*Object) map[string]*Object {
		found := map[string]*Object{}
		for _, object := range objects {
			found[object.path] = object
		}
		return found
	}
	s := &Store{cache: newCache(nil)}
	s.cache.replace(byPath(objectIn("w", "same", 1), objectIn("w", "edited", 2), objectIn("w", "deleted", 3)), nil, 3)
	var seen []string
	s.Observe(func(change Change) { seen = append(seen, change.Object().Key.Name) })
	cursor := s.Follow(Resource{Name: "configmaps"}, "w", 3)
	defer cursor.Close()

	seen = nil
	s.cache.replace(byPath(objectIn("w", "same", 1), objectIn("w", "edited", 8), objectIn("w", "new", 9)), nil, 9)
	if slices.Sort(seen); !slices.Equal(seen, []string{"deleted", "edited", "new"}) {
		t.Errorf("observers saw %v", seen)
	}
	if _, _, err := cursor.Next(); !errors.Is(err, ErrExpired) {
		t.Errorf("the cursor got %v", err)
	}
}
