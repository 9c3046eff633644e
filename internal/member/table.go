package member

import (
	"reflect"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Member is what the hub knows of one Cluster, and the way to it.
type Member struct {
	// ID is the Cluster's stored status.id. It is empty until the hub has reached the member once, and
	// for a Cluster that was refused. No two Clusters of a workspace have the same.
	ID string
	// Connection stays the same through outages and changes of token. It is replaced, and the old one
	// closed, when the address changes. It may be nil unless the member is Reachable. For a granted Cluster
	// it impersonates the workspace, and is also replaced when the Scope shrinks.
	Connection *Connection
	// Reachable means that the endpoint answered as this member when it was last probed.
	Reachable bool
	// Problem tells a user why the member is not Reachable. It is empty while the hub has yet to find
	// out, as it is for a moment after a restart.
	Problem string
	// Scope is nil if the workspace has the whole member.
	Scope *Scope
}

// Table has a row for each Cluster, under the Cluster's key: its workspace's ID and its name.
// It is derived, so Confirm covers it: once a Cluster is deleted, a confirmed pass sees no row.
type Table = reconcile.Table[store.Key, Member]

// NewTable returns the table of members, empty. Whoever manages Clusters writes it.
func NewTable(r *reconcile.Runtime) *Table {
	return reconcile.NewTable[store.Key](r, func(a, b Member) bool {
		sameScope := reflect.DeepEqual(a.Scope, b.Scope)
		a.Scope, b.Scope = nil, nil
		return sameScope && a == b
	})
}
