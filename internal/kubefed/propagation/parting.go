package propagation

import (
	"errors"
	"slices"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// An object that leaves its copies has a finalizer. Once it is deleted, it holds its copies as they are, and has an order
// to orphan them, which outranks its type's. It goes when the ledgers have that order, and so waits for no member.

// part puts that order.
func (p *Propagation) part(pass *reconcile.Pass, workspace string, in *intent) {
	in.held = p.delivery.Claimed(pass, sourceOf(workspace, in.Type))
	in.reason, in.message = beingDeleted, "it is being deleted, and leaves its copies"
	p.delivery.Orders.Put(pass, delivery.Source{Workspace: workspace, UID: in.uid}, delivery.Order{
		Name: in.String(), Created: in.created, Clusters: in.held, DeletionPolicy: fleetv1.DeletionPolicyOrphan, Parting: true,
		Resources: []fleetv1.ResourceSelector{{APIGroup: &in.Type.Target.Group, Kind: in.Type.Target.Kind, Namespace: in.Namespace, Name: in.Name}},
	})
}

func finalizerOf(t kinds.Type) string {
	if t.Legacy() {
		return kinds.LegacyFinalizer
	}
	return kinds.Finalizer
}

// keepFinalizer lets a deleted object go, also if its finalizer came with it from KubeFed. It adds the finalizer to
// an object that was admitted before its kind was federated.
func (p *Propagation) keepFinalizer(pass *reconcile.Pass, at reconcile.Address) error {
	t, isFederated := p.types.Of(pass, at.Workspace, at.Resource.GroupResource())
	if !isFederated || at.Resource != stored.At(t.Template) {
		return nil
	}
	object := pass.Object(at.Resource, at.Key)
	if object == nil {
		return nil
	}
	meta, err := object.Meta()
	if err != nil {
		return err
	}
	finalizer, orphans := finalizerOf(t.Type), federated.Orphans(t.Type, meta)
	others := slices.DeleteFunc(slices.Clone(meta.GetFinalizers()), func(name string) bool { return name == finalizer })
	switch held, deleting := len(others) < len(meta.GetFinalizers()), meta.GetDeletionTimestamp() != nil; {
	case held != deleting, !deleting && !orphans:
		return nil
	case !deleting:
		others = append(others, finalizer)
	case orphans:
		if err := p.awaitLedgers(pass, at); err != nil {
			return err
		}
	}
	return pass.PatchMetadata(t.Template.GroupVersionResource(), object, map[string]any{"finalizers": others})
}

func (p *Propagation) awaitLedgers(pass *reconcile.Pass, at reconcile.Address) error {
	in, _ := p.intents.Get(pass, at)
	if len(p.unrecorded(pass, at.Workspace, in)) > 0 {
		return reconcile.Stall(errors.New("a ledger has yet to record that its copies stay"))
	}
	return pass.Confirm(at.Workspace)
}

// unrecorded returns the clusters whose ledgers lack a deleted object's order.
func (p *Propagation) unrecorded(pass *reconcile.Pass, workspace string, in intent) []string {
	recorded := p.delivery.Claimed(pass, delivery.Source{Workspace: workspace, UID: in.uid})
	return slices.DeleteFunc(slices.Clone(in.held), func(cluster string) bool { return slices.Contains(recorded, cluster) })
}
