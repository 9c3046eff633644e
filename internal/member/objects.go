package member

import (
	"cmp"
	"errors"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Query names some objects of one kind on one member, of those in the Member's Scope.
type Query struct {
	Cluster store.Key
	Kind    Kind
	// Namespace and the selectors Labels and Fields narrow the query unless they are empty.
	Namespace, Labels, Fields string
	// Own is a further label selector, which differs from one workspace to the next. Where a watch is shared,
	// the hub applies it and not the member.
	Own          string
	MetadataOnly bool
	// ClusterScoped says that the kind lies in no namespace, so that a Scope without those is told ErrOutOfScope
	// and not that there are none.
	ClusterScoped bool
	// KeepDeleted keeps the last state of each object whose deletion the watch reports, until Forget.
	KeepDeleted bool
}

// ObjectKey names one object under a query.
type ObjectKey struct {
	Query           Query
	Namespace, Name string
}

// Reads of Objects fail with one of these, or with the reason that the member gave.
var (
	// ErrUnsynced means that the watch is not running, or has yet to list.
	ErrUnsynced = errors.New("the member's objects have not been read yet")
	// ErrNotServed means that the member does not have the kind in that version.
	ErrNotServed = errors.New("the member does not serve this kind")
	// ErrOutOfScope means that the workspace does not have that part of the member.
	ErrOutOfScope = errors.New("this workspace does not have that part of the member")
)

// Objects holds tables of members' objects. A query is watched while some run needs it and its member
// is reachable. At any other time its objects are unknown, which a read tells by an error: never absent.
//
// The owner of a Cluster and all who are granted it share the watches there, and each reads only its Scope.
type Objects struct {
	members *Table
	// borrowers finds the granted Clusters by their lender.
	borrowers *reconcile.Index[store.Key, store.Key, Member]

	needs   *reconcile.Table[need, struct{}]
	needed  *reconcile.Index[Query, need, struct{}]
	views   *reconcile.Table[Query, *view]
	streams streams
	// status wakes the readers of a query when it becomes known or unknown.
	status *reconcile.Signal[Query]

	// changed wakes the readers of an object, and with a key that has no name those of a list.
	changed *reconcile.Signal[ObjectKey]
	keys    reconcile.Feed[ObjectKey]

	deleted   *reconcile.Table[ObjectKey, *Object]
	deletedOf *reconcile.Index[Query, ObjectKey, *Object]
}

type need struct {
	query  Query
	holder any
}

// NewObjects returns the tables of the objects of these members.
func NewObjects(r *reconcile.Runtime, members *Table) *Objects {
	o := &Objects{
		members: members,
		needs:   reconcile.NewTable[need, struct{}](r, nil),
		views:   reconcile.NewTable[Query](r, func(a, b *view) bool { return a == b }),
		streams: streams{packer: newPacker(), running: map[streamKey]*stream{}},
		status:  reconcile.NewSignal[Query](r),
		changed: reconcile.NewSignal[ObjectKey](r),
		deleted: reconcile.NewTable[ObjectKey](r, func(a, b *Object) bool { return a == b }),
	}
	o.deletedOf = reconcile.NewIndex(o.deleted, func(key ObjectKey, _ *Object) []Query { return []Query{key.Query} })
	o.borrowers = reconcile.NewIndex(members, func(_ store.Key, m Member) []store.Key {
		if !m.Scope.Granted() {
			return nil
		}
		return []store.Key{m.Scope.Lender}
	})
	o.needed = reconcile.NewIndex(o.needs, func(n need, _ struct{}) []Query { return []Query{n.query} })
	reconcile.Register(r, reconcile.Controller[Query]{
		Name: "member watches",
		Run:  o.startOrStop,
		Lane: func(query Query) string { return query.Cluster.String() },
	}, o.needed)
	return o
}

// Need keeps a query watched until a later run of the same key ends without needing it. The holder
// is any comparable value that no other key uses.
func (o *Objects) Need(pass *reconcile.Pass, query Query, holder any) {
	o.needs.Put(pass, need{query, holder}, struct{}{})
}

// Keys is the source of the objects of all queries.
func (o *Objects) Keys() reconcile.Source[ObjectKey] { return &o.keys }

// Known returns nil if the query's objects are known, and otherwise why not.
func (o *Objects) Known(pass *reconcile.Pass, query Query) error {
	return o.read(pass, query, everywhere, func(*view) {})
}

// Get returns an object, or nil if it is known to be absent.
func (o *Objects) Get(pass *reconcile.Pass, key ObjectKey) (object *Object, err error) {
	err = o.read(pass, key.Query, key.Query.Kind.home(key.Namespace, key.Name), func(v *view) {
		o.changed.Track(pass, key)
		object = v.get(key.Namespace, key.Name).object()
	})
	return object, err
}

// List returns a query's objects in one namespace, or in all if it is empty, in no order.
func (o *Objects) List(pass *reconcile.Pass, query Query, namespace string) (objects []*Object, err error) {
	err = o.read(pass, query, cmp.Or(namespace, everywhere), func(v *view) {
		o.changed.Track(pass, ObjectKey{Query: query, Namespace: namespace})
		objects = v.list(namespace)
	})
	return objects, err
}

// Deleted returns the kept last state of an object, or nil. It is there before the object is absent.
func (o *Objects) Deleted(pass *reconcile.Pass, key ObjectKey) *Object {
	object, _ := o.deleted.Get(pass, key)
	return object
}

// ListDeleted returns the last states that are kept for a query. It leaves out one whose object has yet to be
// dropped, since a reader that still found it present would Forget a deletion that it had not acted on.
func (o *Objects) ListDeleted(pass *reconcile.Pass, query Query) []*Object {
	kept := o.deletedOf.List(pass, query)
	v, watched := o.views.Peek(query)
	if !watched {
		return nil
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	var gone []*Object
	for key, last := range kept {
		o.changed.Track(pass, key)
		if held := v.get(key.Namespace, key.Name); held == nil || held.uid != last.UID || isAfter(held.version, last.ResourceVersion) {
			gone = append(gone, last)
		}
	}
	return gone
}

// Forget drops a last state that ListDeleted returned, unless another has taken its place.
func (o *Objects) Forget(query Query, object *Object) {
	if v, ok := o.views.Peek(query); ok {
		v.forget(object)
	}
}

// Written enters the member's answer to a write, so that the next read sees it before the watch does.
// The object must match the query.
func (o *Objects) Written(query Query, object *Object) {
	if v, ok := o.views.Peek(query); ok {
		for _, s := range v.streamsOf(query.Kind.home(object.Namespace, object.Name)) {
			s.written(object)
		}
	}
}

// Hurry has a query that fails tried again now, for a caller who knows that the cause is gone.
func (o *Objects) Hurry(query Query) {
	if v, ok := o.views.Peek(query); ok {
		for _, s := range v.streamsOf(everywhere) {
			select {
			case s.hurry <- struct{}{}:
			default:
			}
		}
	}
}

// read calls f while the query's objects in a home are known, and cannot cease to be.
func (o *Objects) read(pass *reconcile.Pass, query Query, home string, f func(*view)) error {
	o.status.Track(pass, query)
	v, ok := o.views.Peek(query)
	if !ok {
		return ErrUnsynced
	}
	if query.ClusterScoped {
		home = ""
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	err := v.unknown(home)
	if err == nil {
		f(v)
	} else if errors.Is(err, ErrOutOfScope) {
		// The view follows a Scope that has grown a moment later.
		if m, _ := o.members.Get(pass, query.Cluster); m.Scope.Has(home) {
			return ErrUnsynced
		}
	}
	return err
}

// startOrStop feeds a query from the member's present connection and Scope, while there is a use for it.
func (o *Objects) startOrStop(pass *reconcile.Pass, query Query) error {
	member, _ := o.members.Get(pass, query.Cluster)
	v, running := o.views.Peek(query)
	if !o.needed.Has(pass, query) || !member.Reachable {
		if running {
			v.close()
			o.views.Delete(query)
		}
		return nil
	}
	if !running {
		var err error
		if v, err = newView(o, query); err != nil {
			return err
		}
		o.views.Set(query, v)
	}
	return v.feedFrom(sourcesOf(query, member, o.borrowers.Has(pass, query.Cluster)))
}
