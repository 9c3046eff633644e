package delivery

import (
	"maps"
	"slices"
	"sync"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

// counter is an index that keeps, under each key, only how many rows have each value. Its lock comes after the board's.
type counter[K, V comparable] struct {
	changed *reconcile.Signal[K]
	mu      sync.RWMutex
	counts  map[K]map[V]int
}

func newCounter[K, V comparable](r *reconcile.Runtime) *counter[K, V] {
	return &counter[K, V]{changed: reconcile.NewSignal[K](r), counts: map[K]map[V]int{}}
}

// values returns those that some row has under a key, in no order. The pass runs again when one comes or goes.
func (c *counter[K, V]) values(pass *reconcile.Pass, key K) []V {
	c.changed.Track(pass, key)
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Collect(maps.Keys(c.counts[key]))
}

func (c *counter[K, V]) add(key K, value V, by int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.counts[key]
	if counts == nil {
		counts = map[V]int{}
		c.counts[key] = counts
	}
	if add(counts, value, by) {
		c.changed.Wake(key)
	}
	if len(counts) == 0 {
		delete(c.counts, key)
	}
}

// add changes a count, and reports whether its key came or went.
func add[K comparable](counts map[K]int, key K, by int) bool {
	count := counts[key] + by
	if counts[key] = count; count == 0 {
		delete(counts, key)
	}
	return count == 0 || count == by
}
