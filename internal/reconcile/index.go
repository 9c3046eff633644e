package reconcile

import (
	"maps"
	"slices"
)

// Index finds a table's rows by values computed from them. It is a Source of the values that some row has.
type Index[I, K comparable, V any] struct {
	table  *Table[K, V]
	values func(K, V) []I
	// changed covers the rows under a value, and regrouped only which keys those are.
	changed, regrouped *Signal[I]
	// keys and followers are guarded by the table's lock.
	keys      map[I]map[K]struct{}
	followers []func(I, bool, epoch)
}

// NewIndex adds an index to a table that is still empty. values must depend on its arguments alone.
func NewIndex[I, K comparable, V any](table *Table[K, V], values func(K, V) []I) *Index[I, K, V] {
	r := table.changed.runtime
	index := &Index[I, K, V]{table: table, values: values, changed: NewSignal[I](r), regrouped: NewSignal[I](r), keys: map[I]map[K]struct{}{}}
	table.indexes = append(table.indexes, index.update)
	return index
}

// List returns the rows that have a value. The pass runs again when one of them changes, or another
// row gets the value.
func (x *Index[I, K, V]) List(pass *Pass, value I) map[K]V {
	x.changed.Track(pass, value)
	x.table.mu.RLock()
	defer x.table.mu.RUnlock()
	rows := make(map[K]V, len(x.keys[value]))
	for key := range x.keys[value] {
		rows[key] = x.table.rows[key].value
	}
	return rows
}

// Keys returns the keys of the rows that have a value, in no order. The pass runs again only when
// that set changes.
func (x *Index[I, K, V]) Keys(pass *Pass, value I) []K {
	x.regrouped.Track(pass, value)
	x.table.mu.RLock()
	defer x.table.mu.RUnlock()
	return slices.Collect(maps.Keys(x.keys[value]))
}

// Has reports whether any row has a value, at a cost that does not grow with their number.
func (x *Index[I, K, V]) Has(pass *Pass, value I) bool {
	x.regrouped.Track(pass, value)
	x.table.mu.RLock()
	defer x.table.mu.RUnlock()
	return len(x.keys[value]) > 0
}

// update wakes the readers of a row's old values and of its new ones.
func (x *Index[I, K, V]) update(key K, old, current *V, cause epoch) {
	var before, after []I
	if old != nil {
		before = x.values(key, *old)
	}
	if current != nil {
		after = x.values(key, *current)
	}
	for _, value := range after {
		x.add(value, key, cause)
		x.changed.wake(value, cause)
	}
	for _, value := range before {
		if !slices.Contains(after, value) {
			x.drop(value, key, cause)
			x.changed.wake(value, cause)
		}
	}
}

func (x *Index[I, K, V]) add(value I, key K, cause epoch) {
	if _, has := x.keys[value][key]; has {
		return
	}
	if x.keys[value] == nil {
		x.keys[value] = map[K]struct{}{}
		x.report(value, true, cause)
	}
	x.keys[value][key] = struct{}{}
	x.regrouped.wake(value, cause)
}

func (x *Index[I, K, V]) drop(value I, key K, cause epoch) {
	if _, has := x.keys[value][key]; !has {
		return
	}
	delete(x.keys[value], key)
	if len(x.keys[value]) == 0 {
		delete(x.keys, value)
		x.report(value, false, cause)
	}
	x.regrouped.wake(value, cause)
}

func (x *Index[I, K, V]) report(value I, present bool, cause epoch) {
	for _, report := range x.followers {
		report(value, present, cause)
	}
}

func (x *Index[I, K, V]) follow(report func(I, bool, epoch)) {
	x.followers = append(x.followers, report)
}
