package collector

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

type ownerState int

const (
	// holding is an owner that exists, or may.
	holding ownerState = iota
	// waiting is an owner that is being deleted in the foreground.
	waiting
	gone
)

// followOwners deletes an object that no owner holds any more, and otherwise drops the owners that do not.
func (c *collector) followOwners(pass *reconcile.Pass, object *item) error {
	var holders []metav1.OwnerReference
	awaited := false
	for _, owner := range object.GetOwnerReferences() {
		state, err := c.stateOf(pass, object, owner)
		if err != nil {
			return err
		}
		if state == holding {
			holders = append(holders, owner)
		}
		awaited = awaited || state == waiting
	}
	switch len(holders) {
	case len(object.GetOwnerReferences()):
		return nil
	case 0:
		return c.collect(pass, object, awaited)
	}
	return object.setOwners(pass, holders)
}

func (c *collector) stateOf(pass *reconcile.Pass, dependent *item, owner metav1.OwnerReference) (ownerState, error) {
	address, known := c.locate(pass, dependent, owner)
	if !known {
		return c.stateOfRemote(pass, dependent, owner), nil
	}
	c.found.Put(pass, edge{dependent.address, owner.UID}, address)
	stored := pass.Object(address.Resource, address.Key)
	if stored == nil {
		return gone, nil
	}
	meta, err := stored.Meta()
	if err != nil || meta.GetUID() != owner.UID {
		return gone, err
	}
	if l, _ := linksOf(meta); l.foreground {
		return waiting, nil
	}
	return holding, nil
}

// locate returns where an owner must be, if that can be told.
func (c *collector) locate(pass *reconcile.Pass, dependent *item, owner metav1.OwnerReference) (reconcile.Address, bool) {
	named := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
	kind, served := c.catalog.KindNamed(pass, dependent.address.Workspace, named.GroupKind())
	if !served || !slices.Contains(kind.Versions, named.Version) {
		return c.found.Peek(edge{dependent.address, owner.UID})
	}
	key := store.Key{Workspace: dependent.address.Workspace, Name: owner.Name}
	if kind.Namespaced {
		key.Namespace = dependent.GetNamespace()
	}
	return reconcile.Address{Resource: kind.Resource, Key: key}, !kind.Namespaced || key.Namespace != ""
}

// collect deletes an object, in the foreground if an owner waits for it and it has dependents itself.
func (c *collector) collect(pass *reconcile.Pass, object *item, awaited bool) error {
	policy := metav1.DeletePropagationBackground
	dependents := c.dependentsOf(pass, object)
	switch {
	case awaited && len(dependents) > 0:
		if unblocked, changed := breakCycle(object.GetOwnerReferences(), dependents); changed {
			return object.setOwners(pass, unblocked)
		}
		policy = metav1.DeletePropagationForeground
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents):
		policy = metav1.DeletePropagationOrphan
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents):
		policy = metav1.DeletePropagationForeground
	}
	unchanged := &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
	return pass.Delete(object.resource, object.address.Key, metav1.DeleteOptions{PropagationPolicy: &policy, Preconditions: unchanged})
}

// breakCycle makes an object stop blocking its owners if one of its dependents is already waiting for
// dependents too. Otherwise objects that own each other would wait for ever.
func breakCycle(owners []metav1.OwnerReference, dependents map[reconcile.Address]links) ([]metav1.OwnerReference, bool) {
	owners, changed := slices.Clone(owners), false
	for _, dependent := range dependents {
		for i, owner := range owners {
			if dependent.foreground && owner.BlockOwnerDeletion != nil && *owner.BlockOwnerDeletion {
				owners[i].BlockOwnerDeletion, changed = new(false), true
			}
		}
	}
	return owners, changed
}
