// Package reconcile is the controller runtime. Its one rule is that a read is a subscription: every
// get, list and miss that a Pass makes registers a dependency, and a change to the answer runs the
// same key again. There are no event handlers and no resync timer.
//
// State is read from tables:
//   - Stored is a typed view of one resource in the store, across all workspaces. Pass.Object and its
//     siblings read resources whose kind is unknown.
//   - Table is held in memory. Its rows are either set by whatever observes the outside world, or put by
//     the runs of one controller, in which case a row lasts until its run no longer makes it.
//   - Signal makes any other state trackable, and Feed makes its keys a Source.
//
// Work is done by a Controller, for each key that one of its Sources has. A run ends in one of three
// ways: done, retry with back-off (an error), or stalled until an input changes (Stall). A key never
// runs twice at once, a wake during a run means another run, and a run sees the hub writes of the last.
//
// A derivation (Derive) is a controller that does no I/O and only puts rows. The runtime knows whether
// the derivations of a workspace have caught up with the store, which is what Pass.Confirm relies on.
//
// Of several replicas only the leader runs controllers (see Follow). All run the derivations.
//
// Lock order: the store's cache, then a table, then the runtime.
package reconcile
