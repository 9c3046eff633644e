package store

import (
	"io"
	"slices"
)

// Cursor follows the changes to one resource in one workspace. It pulls them from the history, so a
// slow reader holds up nobody and costs no buffer.
type Cursor struct {
	cache    *cache
	log      *changeLog
	revision int64
	changed  chan struct{}
}

// Follow returns a cursor at the changes after a revision. The caller must close it.
func (s *Store) Follow(resource Resource, workspace string, after int64) *Cursor {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	log := s.cache.history.open(workspace, resource)
	anchor := s.cache.anchor(workspace)
	if log.ended = anchor == nil && !IsView(workspace); anchor != nil {
		// An older revision is from a deleted workspace that had the same path.
		log.forgotten = max(log.forgotten, anchor.created)
	}
	cursor := &Cursor{cache: s.cache, log: log, revision: after, changed: make(chan struct{}, 1)}
	if log.cursors == nil {
		log.cursors = map[*Cursor]struct{}{}
	}
	log.cursors[cursor] = struct{}{}
	return cursor
}

// Changed delivers a value when Next may have more to return.
func (c *Cursor) Changed() <-chan struct{} { return c.changed }

// Next returns the changes since the last call, and the revision that they reach. Its error is
// ErrExpired if some were missed, and io.EOF, along with the last changes, if the workspace is gone.
func (c *Cursor) Next() ([]Change, int64, error) {
	c.cache.mu.RLock()
	defer c.cache.mu.RUnlock()
	changes, err := c.log.after(c.revision)
	if err != nil {
		return nil, c.revision, err
	}
	c.revision = max(c.revision, c.cache.revision)
	if c.log.ended {
		err = io.EOF
	}
	return slices.Clone(changes), c.revision, err
}

// Close releases the cursor.
func (c *Cursor) Close() {
	c.cache.mu.Lock()
	defer c.cache.mu.Unlock()
	delete(c.log.cursors, c)
	c.cache.history.dropIfUnused(c.log)
}
