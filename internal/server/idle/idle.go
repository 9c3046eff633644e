// Package idle keeps costly values for as long as they are used, and a little longer.
package idle

import (
	"sync"
	"time"
)

// Cache builds each value on first use, once however many ask, and drops it after a time without users.
// An empty cache has no goroutine and no timer.
type Cache[K comparable, V any] struct {
	keep    time.Duration
	dispose func(V)

	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	value    func() (V, error)
	users    int
	lastUsed time.Time
}

// New returns a cache that keeps an unused value for at least keep, and then passes it to dispose,
// which may be nil.
func New[K comparable, V any](keep time.Duration, dispose func(V)) *Cache[K, V] {
	return &Cache[K, V]{keep: keep, dispose: dispose, entries: map[K]*entry[V]{}}
}

// Use returns the value of a key, which stays until release is called. A failure to build is not kept.
func (c *Cache[K, V]) Use(key K, build func() (V, error)) (value V, release func(), err error) {
	c.mu.Lock()
	e := c.entries[key]
	if e == nil {
		e = &entry[V]{value: sync.OnceValues(build)}
		c.entries[key] = e
		c.checkAfter(c.keep, key, e)
	}
	e.users++
	c.mu.Unlock()

	if value, err = e.value(); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.entries[key] == e {
			delete(c.entries, key)
		}
		return value, nil, err
	}
	return value, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		e.users--
		e.lastUsed = time.Now()
	}, nil
}

func (c *Cache[K, V]) checkAfter(delay time.Duration, key K, e *entry[V]) {
	time.AfterFunc(delay, func() {
		if c.expire(key, e) && c.dispose != nil {
			// Only values that were built stay in the cache.
			value, _ := e.value()
			c.dispose(value)
		}
	})
}

// expire drops an entry that has been unused for long enough, or arranges to look again.
func (c *Cache[K, V]) expire(key K, e *entry[V]) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	remaining := c.keep - time.Since(e.lastUsed)
	switch {
	case c.entries[key] != e:
	case e.users > 0:
		c.checkAfter(c.keep, key, e)
	case remaining > 0:
		c.checkAfter(remaining, key, e)
	default:
		delete(c.entries, key)
		return true
	}
	return false
}
