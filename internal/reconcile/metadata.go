package reconcile

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/store"
)

// NewMetadataTable returns a table over the stored objects of every resource. It has a row for each
// object from whose metadata extract makes one, and the others cost nothing. extract must depend on its
// argument alone.
func NewMetadataTable[V any](r *Runtime, extract func(metav1.Object) (V, bool)) *Table[Address, V] {
	return NewMetadataTableOf(r, func(store.Resource) bool { return true }, extract)
}

// NewMetadataTableOf is NewMetadataTable for some resources. The objects of the others are not decoded.
func NewMetadataTableOf[V any](r *Runtime, covers func(store.Resource) bool, extract func(metav1.Object) (V, bool)) *Table[Address, V] {
	table := NewTable[Address, V](r, nil)
	r.followersOfAll = append(r.followersOfAll, func(change store.Change) {
		if !covers(change.Object().Resource) {
			return
		}
		address := Address{Resource: change.Object().Resource, Key: change.Object().Key}
		if isStored(change.New) {
			if meta, err := store.Glance[*metav1.PartialObjectMetadata](change.New); err == nil {
				if value, ok := extract(meta); ok {
					table.Set(address, value)
					return
				}
			}
		}
		table.Delete(address)
	})
	return table
}
