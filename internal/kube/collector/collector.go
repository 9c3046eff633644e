// Package collector is the garbage collector of all workspaces and all kinds.
//
// It keeps no graph of its own. The store's changes arrive in order, so an owner that was written
// before its dependent is always seen first, and a missing owner needs no second look. An owner of a
// kind that the workspace does not serve is in doubt, and keeps its dependents. So does one that another
// server keeps, until that server says that it is gone.
package collector

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// links is the part of an object's metadata that concerns the collector.
type links struct {
	owners []metav1.OwnerReference
	// orphaning and foreground are set while the object's deletion waits for the collector.
	orphaning, foreground bool
}

func linksOf(object metav1.Object) (links, bool) {
	deleting := object.GetDeletionTimestamp() != nil
	l := links{
		owners:     object.GetOwnerReferences(),
		orphaning:  deleting && slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents),
		foreground: deleting && slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents),
	}
	return l, len(l.owners) > 0 || l.orphaning || l.foreground
}

type ownerID struct {
	workspace string
	uid       types.UID
}

type collector struct {
	runtime    *reconcile.Runtime
	catalog    *catalog.Catalog
	dependents *reconcile.Index[ownerID, reconcile.Address, links]
	// found remembers where each dependent's owners were, for when their kind is deleted along with them.
	found *reconcile.Table[edge, reconcile.Address]
	// sought are the owners that other servers keep, and lost those of them that are gone.
	sought *reconcile.Table[edge, remoteOwner]
	lost   *reconcile.Table[remoteOwner, struct{}]
}

type edge struct {
	dependent reconcile.Address
	owner     types.UID
}

// Register adds the collector, and the one for Pods that no kubelet will finish.
func Register(runtime *reconcile.Runtime, kinds *catalog.Catalog) {
	linked := reconcile.NewMetadataTable(runtime, linksOf)
	c := &collector{
		runtime: runtime,
		catalog: kinds,
		found:   reconcile.NewTable[edge, reconcile.Address](runtime, nil),
		sought:  reconcile.NewTable[edge, remoteOwner](runtime, nil),
		lost:    reconcile.NewTable[remoteOwner, struct{}](runtime, nil),
	}
	c.dependents = reconcile.NewIndex(linked, func(address reconcile.Address, l links) []ownerID {
		owners := make([]ownerID, len(l.owners))
		for i, owner := range l.owners {
			owners[i] = ownerID{address.Workspace, owner.UID}
		}
		return owners
	})
	reconcile.Register(runtime, reconcile.Controller[reconcile.Address]{
		Name: "garbage collection",
		Run:  c.run,
		Lane: func(address reconcile.Address) string { return address.Workspace },
	}, linked)
	reconcile.Register(runtime, reconcile.Controller[remoteOwner]{
		Name: "remote owners",
		Run:  c.seek,
		Lane: func(owner remoteOwner) string { return owner.workspace },
	}, reconcile.NewIndex(c.sought, func(_ edge, owner remoteOwner) []remoteOwner { return []remoteOwner{owner} }))
	registerPods(runtime)
}

// item is an object that the collector can write.
type item struct {
	metav1.Object

	address  reconcile.Address
	stored   *store.Object
	resource schema.GroupVersionResource
}

// read returns nil for an object that is gone, or that no API serves.
func (c *collector) read(pass *reconcile.Pass, address reconcile.Address) (*item, error) {
	stored := pass.Object(address.Resource, address.Key)
	kind, served := c.catalog.KindAt(pass, address.Workspace, address.Resource)
	if stored == nil || !served {
		return nil, nil
	}
	meta, err := stored.Meta()
	return &item{Object: meta, address: address, stored: stored, resource: kind.GroupVersionResource()}, err
}

func (c *collector) run(pass *reconcile.Pass, address reconcile.Address) error {
	object, err := c.read(pass, address)
	if object == nil || err != nil {
		return err
	}
	switch l, _ := linksOf(object); {
	case l.orphaning:
		return c.orphanDependents(pass, object)
	case l.foreground:
		return c.awaitDependents(pass, object)
	case object.GetDeletionTimestamp() == nil && len(l.owners) > 0:
		return c.followOwners(pass, object)
	}
	return nil
}

func (c *collector) dependentsOf(pass *reconcile.Pass, owner *item) map[reconcile.Address]links {
	dependents := c.dependents.List(pass, ownerID{owner.address.Workspace, owner.GetUID()})
	for address := range dependents {
		// A reference cannot reach into another namespace.
		if owner.GetNamespace() != "" && address.Namespace != owner.GetNamespace() {
			delete(dependents, address)
		}
	}
	return dependents
}

// orphanDependents removes the references to an owner, and lets it go once none is left.
func (c *collector) orphanDependents(pass *reconcile.Pass, owner *item) error {
	waiting := false
	for address := range c.dependentsOf(pass, owner) {
		dependent, err := c.read(pass, address)
		if dependent != nil && err == nil {
			waiting = true
			err = dependent.setOwners(pass, slices.DeleteFunc(slices.Clone(dependent.GetOwnerReferences()), func(r metav1.OwnerReference) bool { return r.UID == owner.GetUID() }))
		}
		if err != nil {
			return err
		}
	}
	if waiting {
		return nil
	}
	return owner.removeFinalizer(pass, metav1.FinalizerOrphanDependents)
}

// awaitDependents lets an owner go once no dependent blocks it.
func (c *collector) awaitDependents(pass *reconcile.Pass, owner *item) error {
	for _, dependent := range c.dependentsOf(pass, owner) {
		if slices.ContainsFunc(dependent.owners, func(r metav1.OwnerReference) bool {
			return r.UID == owner.GetUID() && ptr.Deref(r.BlockOwnerDeletion, false)
		}) {
			return nil
		}
	}
	return owner.removeFinalizer(pass, metav1.FinalizerDeleteDependents)
}

func (i *item) setOwners(pass *reconcile.Pass, owners []metav1.OwnerReference) error {
	return pass.PatchMetadata(i.resource, i.stored, map[string]any{"ownerReferences": owners})
}

func (i *item) removeFinalizer(pass *reconcile.Pass, finalizer string) error {
	finalizers := slices.DeleteFunc(slices.Clone(i.GetFinalizers()), func(f string) bool { return f == finalizer })
	return pass.PatchMetadata(i.resource, i.stored, map[string]any{"finalizers": finalizers})
}
