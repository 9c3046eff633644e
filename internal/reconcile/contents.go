package reconcile

import (
	"sync"

	"github.com/atoll-dev/atoll/internal/store"
)

// Address names a stored object of any resource.
type Address struct {
	Resource store.Resource
	store.Key
}

// Contents returns the source of the stored objects, of every resource, in some namespaces. Each of
// those is a key with a workspace and a namespace. An object costs the same however many lie beside it,
// and one in any other namespace costs nothing. Confirm covers it as it does a derivation.
func Contents(r *Runtime, name string, namespaces Source[store.Key]) Source[Address] {
	c := &contents{addresses: NewTable[Address, struct{}](r, nil), open: map[store.Key]*openNamespace{}}
	r.contents = append(r.contents, c)
	Derive(r, name, WorkspaceOf, func(pass *Pass, namespace store.Key) error {
		if pass.last {
			c.close(namespace, pass.cause)
		} else {
			c.fill(r.store, namespace, pass.cause)
		}
		return nil
	}, namespaces)
	return c.addresses
}

// contents follows the store for the namespaces that are open. Its lock comes after the store's cache
// and before a table.
type contents struct {
	addresses *Table[Address, struct{}]

	mu   sync.Mutex
	open map[store.Key]*openNamespace
}

type openNamespace struct {
	present map[Address]struct{}
	// deleted is what went while the namespace was being listed, and is nil after that.
	deleted map[Address]struct{}
}

// fill opens a namespace and then lists it, so that no change falls between the two.
func (c *contents) fill(s *store.Store, namespace store.Key, cause epoch) {
	opened := &openNamespace{present: map[Address]struct{}{}, deleted: map[Address]struct{}{}}
	c.mu.Lock()
	if c.open[namespace] != nil {
		c.mu.Unlock()
		return
	}
	c.open[namespace] = opened
	c.mu.Unlock()

	var listed []*store.Object
	for _, resource := range s.Resources(namespace.Workspace, namespace.Namespace) {
		listed = append(listed, s.List(resource, namespace.Workspace, namespace.Namespace)...)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, object := range listed {
		address := Address{object.Resource, object.Key}
		if _, deleted := opened.deleted[address]; !deleted && isStored(object) {
			c.add(opened, address, cause)
		}
	}
	opened.deleted = nil
}

func (c *contents) close(namespace store.Key, cause epoch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if opened := c.open[namespace]; opened != nil {
		for address := range opened.present {
			c.remove(opened, address, cause)
		}
		delete(c.open, namespace)
	}
}

func (c *contents) storeChanged(change store.Change) {
	if isStored(change.Old) == isStored(change.New) {
		return
	}
	address := Address{change.Object().Resource, change.Object().Key}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch opened := c.open[store.Key{Workspace: address.Workspace, Namespace: address.Namespace}]; {
	case opened == nil:
	case isStored(change.New):
		c.add(opened, address, now)
	default:
		c.remove(opened, address, now)
	}
}

// The methods below need the lock.

func (c *contents) add(opened *openNamespace, address Address, cause epoch) {
	opened.present[address] = struct{}{}
	c.addresses.set(address, entry[struct{}]{}, cause)
}

func (c *contents) remove(opened *openNamespace, address Address, cause epoch) {
	delete(opened.present, address)
	if opened.deleted != nil {
		opened.deleted[address] = struct{}{}
	}
	tableRow[Address, struct{}]{c.addresses, address}.remove(nil, cause)
}
