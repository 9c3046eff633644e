package placements

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// plan is one generation of a Placement, resolved against its workspace's clusters and kinds.
type plan struct {
	uid        types.UID
	generation int64
	targets    []target
	// resources are the entries that can be followed. all is set if the Placement gives none.
	resources []fleetv1.ResourceSelector
	all       bool
	mistakes  []selection.Mistake
}

// target is a selected cluster, and the earliest time at which it can have been.
type target struct {
	cluster string
	since   time.Time
}

// selectsAnything is false if every entry of resources is a mistake.
func (p plan) selectsAnything() bool { return p.all || len(p.resources) > 0 }

func (p plan) selects(object delivery.ObjectID, labels map[string]string) bool {
	return p.selectsAnything() && delivery.Selects(p.resources, object, labels)
}

func (p plan) selectsKind(kind schema.GroupKind) bool {
	return p.all || slices.ContainsFunc(p.resources, func(entry fleetv1.ResourceSelector) bool {
		return entry.Kind == kind.Kind && *entry.APIGroup == kind.Group
	})
}

// derivePlan puts a Placement's plan, its order, and the pick of its namespace.
func (f *Feature) derivePlan(pass *reconcile.Pass, key store.Key) error {
	placement, ok := f.placements.Get(pass, key)
	if !ok {
		return nil
	}
	source := delivery.Source{Workspace: key.Workspace, UID: placement.UID}
	order := delivery.Order{Namespace: key.Namespace, DeletionPolicy: placement.Spec.DeletionPolicy}
	if placement.DeletionTimestamp != nil {
		f.delivery.Orders.Put(pass, source, order)
		return nil
	}

	joined := f.clusters.List(pass, key.Workspace, "")
	clusters, clusterMistakes := selection.Clusters(placement.Spec.Clusters, joined)
	resources, kindMistakes := selection.Resources(placement.Spec.Resources, f.catalog.Kinds(pass, key.Workspace))
	p := plan{
		uid: placement.UID, generation: placement.Generation,
		resources: resources, all: len(placement.Spec.Resources) == 0,
		mistakes: append(kindMistakes, clusterMistakes...),
	}
	if len(clusters)+len(clusterMistakes) == 0 {
		p.mistakes = append(p.mistakes, selection.Mistake{Reason: fleetv1.ReasonNoClusters, Message: selection.WhyNoClusters(placement.Spec.Clusters, joined)})
	}
	for _, cluster := range clusters {
		p.targets = append(p.targets, target{cluster.Name, later(placement.CreationTimestamp.Time, cluster.CreationTimestamp.Time)})
	}
	f.plans.Put(pass, key, p)

	order.Served = f.served(pass, key.Workspace)
	for _, cluster := range joined {
		if cluster.Leaving() {
			order.Leaving = append(order.Leaving, cluster.Name)
		}
	}
	order.Resources, order.UnsureOfObjects = resources, len(kindMistakes) > 0
	// An order without resources would mean all of them, so one that selects nothing has no clusters.
	order.UnsureOfClusters = len(clusterMistakes) > 0 || !p.selectsAnything()
	if p.selectsAnything() {
		for _, target := range p.targets {
			order.Clusters = append(order.Clusters, target.cluster)
		}
		f.pickNamespace(pass, key)
	}
	f.delivery.Orders.Put(pass, source, order)
	return nil
}

// served returns a workspace's kinds, without those whose definition is taking its objects with it.
func (f *Feature) served(pass *reconcile.Pass, workspace string) map[schema.GroupKind]types.UID {
	served := map[schema.GroupKind]types.UID{}
	for _, kind := range f.catalog.Kinds(pass, workspace) {
		served[kind.GroupKind()] = ""
	}
	for _, definition := range f.catalog.Definitions(pass, workspace) {
		kind := schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Status.AcceptedNames.Kind}
		if _, has := served[kind]; has && definition.DeletionTimestamp == nil {
			served[kind] = definition.UID
		} else {
			delete(served, kind)
		}
	}
	return served
}

func (f *Feature) pickNamespace(pass *reconcile.Pass, placement store.Key) {
	namespace := reconcile.Address{Resource: f.namespaces.Resource(), Key: store.Key{Workspace: placement.Workspace, Name: placement.Namespace}}
	f.picks.Put(pass, pickKey{placement, namespace}, pick{
		object: delivery.NamespaceID(placement.Namespace),
		kind:   member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace"), Resource: namespace.Resource.Name},
	})
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
