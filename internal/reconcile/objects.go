package reconcile

import "github.com/atoll-dev/atoll/internal/store"

// storeQuery is a question asked of the store.
type storeQuery struct {
	asks     question
	resource store.Resource
	key      store.Key
}

type question uint8

const (
	objectAt    question = iota // one object
	objectsIn                   // the objects in a workspace or namespace
	keysIn                      // only which objects those are
	resourcesIn                 // which resources have objects there
	workspaceAt                 // whether a workspace, and so its defaults, exists
)

// Object returns one object of any resource, or nil.
func (p *Pass) Object(resource store.Resource, key store.Key) *store.Object {
	p.trackStore(storeQuery{objectAt, resource, key})
	return p.runtime.store.Get(resource, key)
}

// Objects returns the objects of any resource in a namespace, or in all if it is empty, ordered by
// namespace and name.
func (p *Pass) Objects(resource store.Resource, workspace, namespace string) []*store.Object {
	p.trackStore(storeQuery{objectsIn, resource, store.Key{Workspace: workspace, Namespace: namespace}})
	return p.runtime.store.List(resource, workspace, namespace)
}

// Keys returns the keys of what Objects would. The pass runs again when one comes or goes, and not
// when one is edited.
func (p *Pass) Keys(resource store.Resource, workspace, namespace string) []store.Key {
	p.trackStore(storeQuery{keysIn, resource, store.Key{Workspace: workspace, Namespace: namespace}})
	objects := p.runtime.store.List(resource, workspace, namespace)
	keys := make([]store.Key, len(objects))
	for i, object := range objects {
		keys[i] = object.Key
	}
	return keys
}

// Resources returns the resources that have stored objects in a namespace, or anywhere in the workspace
// if it is empty. Unedited defaults do not count. The pass runs again when any object there comes or goes.
func (p *Pass) Resources(workspace, namespace string) []store.Resource {
	p.trackStore(storeQuery{asks: resourcesIn, key: store.Key{Workspace: workspace, Namespace: namespace}})
	return p.runtime.store.Resources(workspace, namespace)
}

func (p *Pass) trackStore(query storeQuery) {
	r := p.runtime
	r.stored.Track(p, query)
	if p.task != nil && r.store.HasDefaults(query.resource) {
		r.stored.Track(p, storeQuery{asks: workspaceAt, key: store.Key{Workspace: query.key.Workspace}})
	}
}

// storeChanged wakes whoever asked a question that a change may answer differently.
func (r *Runtime) storeChanged(change store.Change) {
	object := change.Object()
	for _, follow := range r.followers[object.Resource] {
		follow(change)
	}
	for _, follow := range r.followersOfAll {
		follow(change)
	}
	for _, c := range r.contents {
		c.storeChanged(change)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	wake := func(query storeQuery) { r.wakeReaders(r.stored.dependency(query), now) }
	workspace := store.Key{Workspace: object.Key.Workspace}
	wake(storeQuery{objectAt, object.Resource, object.Key})
	for _, scope := range []store.Key{workspace, {Workspace: object.Key.Workspace, Namespace: object.Key.Namespace}} {
		wake(storeQuery{objectsIn, object.Resource, scope})
		if change.Old == nil || change.New == nil {
			wake(storeQuery{keysIn, object.Resource, scope})
		}
		if isStored(change.Old) != isStored(change.New) {
			wake(storeQuery{asks: resourcesIn, key: scope})
		}
	}
	if change.BeginsOrEndsWorkspace() {
		wake(storeQuery{asks: workspaceAt, key: workspace})
	}
}

func isStored(object *store.Object) bool { return object != nil && !object.Computed() }
