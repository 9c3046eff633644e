// Package teardown is where a feature tells tenancy that a deleted workspace still has something to undo
// outside the hub, for which it needs the workspace's content.
package teardown

import "github.com/atoll-dev/atoll/internal/reconcile"

// Table says what a deleted workspace waits for, by its ID, as in "2 cloud identities to be revoked". Its
// content is not removed while it has a row. So the row's writer must be a derivation, and must give up in
// the end, since no tenant may hold a deletion up for ever.
type Table = reconcile.Table[string, string]

// NewTable returns the table, empty.
func NewTable(r *reconcile.Runtime) *Table { return reconcile.NewTable[string, string](r, nil) }
