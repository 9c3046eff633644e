package propagation

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// sourcePrefix tells the sources of types in a ledger.
const sourcePrefix = "kubefed:"

func sourceOf(workspace string, t kinds.Type) delivery.Source {
	return delivery.Source{Workspace: workspace, UID: types.UID(sourcePrefix + t.Template.GroupResource().String())}
}

// deriveOrders puts the order of each type, and of each that a ledger still knows. The objects of a type that has
// lost its config were not deleted, so that order keeps their copies.
func (p *Propagation) deriveOrders(pass *reconcile.Pass, key store.Key) error {
	workspace, exists := p.workspaces.Get(pass, key.Workspace)
	all, resolved := p.types.All(pass, key.Workspace)
	s, known := p.settings.Get(pass, key.Workspace)
	if !exists || !resolved || !known {
		return nil
	}
	for _, ledger := range reconcile.NewStored[*fleetv1.Ledger](p.runtime, fleetv1.LedgerResource).List(pass, key.Workspace, "") {
		for _, claim := range ledger.Spec.Claims {
			if name, ours := strings.CutPrefix(string(claim.Source), sourcePrefix); ours {
				lost := delivery.Order{Name: name, DeletionPolicy: fleetv1.DeletionPolicyDelete, Served: map[schema.GroupKind]types.UID{}}
				p.delivery.Orders.Put(pass, delivery.Source{Workspace: key.Workspace, UID: claim.Source}, lost)
			}
		}
	}
	inUse := p.inUse.Keys(pass, key.Workspace)
	for _, t := range all {
		if t.Mistake != "" {
			continue
		}
		source, order := sourceOf(key.Workspace, t.Type), orderOf(t.Type, s)
		if order.Created = workspace.CreationTimestamp.UTC(); slices.Contains(inUse, source) {
			order.Clusters = federated.Names(s.clusters)
		}
		p.delivery.Orders.Put(pass, source, order)
	}
	return nil
}

func orderOf(t kinds.Type, s settings) delivery.Order {
	marked := &metav1.LabelSelector{MatchLabels: map[string]string{stamp.FederatedLabel: "true"}}
	order := delivery.Order{
		Name:           "the propagation of " + t.Template.GroupResource().String(),
		Resources:      []fleetv1.ResourceSelector{{APIGroup: &t.Target.Group, Kind: t.Target.Kind, LabelSelector: marked}},
		DeletionPolicy: fleetv1.DeletionPolicyDelete, ConflictPolicy: fleetv1.ConflictPolicyRefuse, DriftPolicy: fleetv1.DriftPolicyCorrect,
		AdoptsFederated: true, Suspend: t.Disabled || s.suspended,
	}
	if s.adopts {
		order.ConflictPolicy = fleetv1.ConflictPolicyAdopt
	}
	if t.Legacy() {
		// Where both generations want one copy, the last release decides.
		order.Revision = 1
	}
	return order
}
