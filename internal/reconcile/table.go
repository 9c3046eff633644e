package reconcile

import (
	"reflect"
	"sync"
)

// Table holds rows in memory. It is a Source of its keys. Values are shared with all readers, so they
// must not change once they are in the table.
//
// A table has one writer. Either that is a controller, which uses Put, or it is code that follows the
// outside world, which uses Set and Delete.
type Table[K comparable, V any] struct {
	equal   func(a, b V) bool
	changed *Signal[K]

	mu        sync.RWMutex
	rows      map[K]entry[V]
	indexes   []func(key K, old, current *V, cause epoch)
	followers []func(K, bool, epoch)
}

type entry[V any] struct {
	value V
	owner *task
}

// NewTable returns an empty table. Writing a value that is equal to the present one wakes nobody.
// If equal is nil, values are compared with reflect.DeepEqual.
func NewTable[K comparable, V any](r *Runtime, equal func(a, b V) bool) *Table[K, V] {
	if equal == nil {
		equal = func(a, b V) bool { return reflect.DeepEqual(a, b) }
	}
	return &Table[K, V]{equal: equal, changed: NewSignal[K](r), rows: map[K]entry[V]{}}
}

// Get returns a row's value, and whether there is one.
func (t *Table[K, V]) Get(pass *Pass, key K) (V, bool) {
	t.changed.Track(pass, key)
	return t.Peek(key)
}

// Peek is Get without the subscription, for the table's own writer.
func (t *Table[K, V]) Peek(key K) (V, bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	row, ok := t.rows[key]
	return row.value, ok
}

// Put makes a row an output of the running key. The row is written when the run ends, and removed
// when a later run of that key succeeds without putting it. No two keys may put the same row: where
// several contribute to one thing, make each part of the row's key, and gather them with an Index.
func (t *Table[K, V]) Put(pass *Pass, key K, value V) {
	if pass.puts == nil {
		pass.puts = map[row]func(){}
	}
	pass.puts[tableRow[K, V]{t, key}] = func() { t.set(key, entry[V]{value, pass.task}, pass.cause) }
}

// Set writes a row at once.
func (t *Table[K, V]) Set(key K, value V) { t.set(key, entry[V]{value: value}, now) }

// Delete removes a row that Set wrote.
func (t *Table[K, V]) Delete(key K) { tableRow[K, V]{t, key}.remove(nil, now) }

// Tap shows see each change to a table that is still empty. old or current is nil where there is
// no row. see is called under the table's lock, and must be quick.
func (t *Table[K, V]) Tap(see func(key K, old, current *V)) {
	t.indexes = append(t.indexes, func(key K, old, current *V, _ epoch) { see(key, old, current) })
}

func (t *Table[K, V]) set(key K, current entry[V], cause epoch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	old, existed := t.rows[key]
	switch {
	case !existed:
		t.rows[key] = current
		t.announce(key, nil, &current.value, cause)
	case t.equal(old.value, current.value):
		t.rows[key] = entry[V]{old.value, current.owner}
	default:
		t.rows[key] = current
		t.announce(key, &old.value, &current.value, cause)
	}
}

func (t *Table[K, V]) announce(key K, old, current *V, cause epoch) {
	for _, update := range t.indexes {
		update(key, old, current, cause)
	}
	t.changed.wake(key, cause)
	if old == nil || current == nil {
		for _, report := range t.followers {
			report(key, current != nil, cause)
		}
	}
}

func (t *Table[K, V]) follow(report func(K, bool, epoch)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.followers = append(t.followers, report)
	for key := range t.rows {
		report(key, true, now)
	}
}

type tableRow[K comparable, V any] struct {
	table *Table[K, V]
	key   K
}

func (r tableRow[K, V]) remove(owner *task, cause epoch) {
	t := r.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if old, ok := t.rows[r.key]; ok && old.owner == owner {
		delete(t.rows, r.key)
		t.announce(r.key, &old.value, nil, cause)
	}
}
