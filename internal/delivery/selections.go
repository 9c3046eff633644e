package delivery

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// SelectionKey names one source's selection of one object of a claimed kind.
type SelectionKey struct {
	Source Source
	Object ObjectID
}

// Selection says where a source would have sent an object, had its kind not been claimed. The claimant
// puts wants of its own under that source, and so under its policies.
type Selection struct {
	// Clusters are names of Clusters, sorted.
	Clusters []string
	// Since is the earliest time at which the object can have been selected.
	Since time.Time
}

// Subject names an object of a workspace.
type Subject struct {
	Workspace string
	Object    ObjectID
}

// Key returns the object's key in the store.
func (s Subject) Key() store.Key {
	return store.Key{Workspace: s.Workspace, Namespace: s.Object.Namespace, Name: s.Object.Name}
}

// ClaimKind has the objects of a kind selected and never copied. It must be called before the runtime runs.
func (e *Engine) ClaimKind(kind schema.GroupKind) { e.claimedKinds[kind] = true }

// IsClaimed reports whether an object of a kind gets a Selection in place of wants.
func (e *Engine) IsClaimed(kind schema.GroupKind) bool { return e.claimedKinds[kind] }

// SelectionsOf returns the selections of one object.
func (e *Engine) SelectionsOf(pass *reconcile.Pass, object Subject) map[SelectionKey]Selection {
	return e.selectionsOf.List(pass, object)
}

// Selected returns the source of the store's keys of those objects of a claimed kind that are selected.
func (e *Engine) Selected(kind schema.GroupKind) reconcile.Source[store.Key] {
	return reconcile.MapKeys(e.selectionsOf, func(s Subject) (store.Key, bool) { return s.Key(), s.Object.GroupKind == kind })
}
