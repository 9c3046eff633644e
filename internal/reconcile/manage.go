package reconcile

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/atoll-dev/atoll/internal/store"
)

// Manager is a controller for the objects of one kind, whose status and finalizer the runtime looks after.
//
// Its functions get the workspace's ID and a copy of the object, and edit the copy's status. The runtime
// commits the difference, guarded by UID and resourceVersion, even if they fail. So that status may be
// prepared before Confirm, it commits nothing after ErrStale.
type Manager[T store.Typed] struct {
	Name string
	// Reconcile is called for an object that is not being deleted.
	Reconcile func(pass *Pass, workspace string, object T) error
	// Finalizer, if set, is added before the first Reconcile, and removed once Finalize returns nil.
	Finalizer string
	// Finalize is called for an object that is being deleted and has the finalizer. To wait for
	// something that it has read, it returns Stall.
	Finalize func(pass *Pass, workspace string, object T) error
	// Workers and PerLane are as in Controller.
	Workers, PerLane int
}

// Manage registers a manager for every stored object of a table.
func Manage[T store.Typed](table *Stored[T], m Manager[T]) {
	run := func(pass *Pass, key store.Key) error {
		object, ok := table.Get(pass, key)
		if !ok {
			return nil
		}
		return m.run(pass, table, key.Workspace, object)
	}
	Register(table.runtime, Controller[store.Key]{Name: m.Name, Run: run, Workers: m.Workers, PerLane: m.PerLane}, table)
}

func (m Manager[T]) run(pass *Pass, table *Stored[T], workspace string, object T) error {
	deleting := object.GetDeletionTimestamp() != nil
	held := slices.Contains(object.GetFinalizers(), m.Finalizer)
	edited := object.DeepCopyObject().(T)
	var outcome error
	switch {
	case deleting && !held:
		return nil
	case deleting:
		if outcome = m.Finalize(pass, workspace, edited); outcome == nil {
			edited.SetFinalizers(slices.DeleteFunc(edited.GetFinalizers(), func(f string) bool { return f == m.Finalizer }))
			_, err := table.Update(pass, workspace, edited)
			return err
		}
	case m.Finalizer != "" && !held:
		// The write brings another run.
		edited.SetFinalizers(append(edited.GetFinalizers(), m.Finalizer))
		_, err := table.Update(pass, workspace, edited)
		return err
	default:
		outcome = m.Reconcile(pass, workspace, edited)
	}
	if !isStale(outcome) && !equality.Semantic.DeepEqual(object, edited) {
		if _, err := table.UpdateStatus(pass, workspace, edited); err != nil {
			return err
		}
	}
	return outcome
}
