// Package propagation turns federated objects into orders and wants for delivery, and delivery's observations into
// their status. It is a chain of derivations:
//
//	settings  per workspace           its clusters, and its KubeFedConfig
//	intent    per federated object    its parts put together, and the clusters that get it
//	wants     per intent              its content on each of those
//	orders    per workspace           one for each type
//
// All objects of a type share an order, which finds their copies by KubeFed's label, so the ledgers do not grow with
// their number. An object has an order of its own only while it is being deleted and leaves its copies.
package propagation

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/typeconfigs"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// Propagation holds the tables of federated objects.
type Propagation struct {
	runtime    *reconcile.Runtime
	workspaces stored.Workspaces
	catalog    *catalog.Catalog
	types      *typeconfigs.Types
	members    *member.Table
	delivery   *delivery.Engine
	// maker costs a hub without federated objects nothing.
	maker func() *manifest.Maker

	namespaces *reconcile.Stored[*corev1.Namespace]
	clusters   *reconcile.Stored[*fleetv1.Cluster]
	// namespacePlacements finds the legacy ones by the name of their namespace, wherever they lie.
	namespacePlacements *reconcile.Index[store.Key, store.Key, *kinds.LegacyPlacement]

	settings *reconcile.Table[string, settings]
	// intents are at the addresses of templates and federated objects.
	intents *reconcile.Table[reconcile.Address, intent]
	// homes has the clusters of each FederatedNamespace, by the namespace's key.
	homes *reconcile.Table[store.Key, home]
	// templatesIn finds the legacy templates in a namespace, and inUse the types that a workspace has objects of.
	templatesIn *reconcile.Index[store.Key, reconcile.Address, intent]
	inUse       *reconcile.Index[string, delivery.Source, struct{}]
	// waiting is since when each object's status has been due.
	waiting *reconcile.Table[reconcile.Address, time.Time]
}

// Register adds the controllers of federated objects.
func Register(r *reconcile.Runtime, workspaces stored.Workspaces, served *catalog.Catalog, types *typeconfigs.Types, members *member.Table, engine *delivery.Engine) *Propagation {
	p := &Propagation{
		runtime: r, workspaces: workspaces, catalog: served, types: types, members: members, delivery: engine,
		maker:      sync.OnceValue(manifest.NewMaker),
		namespaces: reconcile.NewStored[*corev1.Namespace](r, corev1.SchemeGroupVersion.WithResource("namespaces")),
		clusters:   reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource),
		settings:   reconcile.NewTable[string, settings](r, nil),
		intents:    reconcile.NewTable[reconcile.Address, intent](r, nil),
		homes:      reconcile.NewTable[store.Key, home](r, nil),
		waiting:    reconcile.NewTable[reconcile.Address, time.Time](r, nil),
	}
	p.namespacePlacements = reconcile.NewStoredIndex(stored.Table[*kinds.LegacyPlacement](r, kinds.LegacyNamespaces.Placement),
		func(key store.Key, _ *kinds.LegacyPlacement) []store.Key {
			return []store.Key{{Workspace: key.Workspace, Namespace: key.Name}}
		})
	p.templatesIn = reconcile.NewIndex(p.intents, func(at reconcile.Address, in intent) []store.Key {
		if !in.Type.Legacy() || at.Namespace == "" {
			return nil
		}
		return []store.Key{namespaceOf(at.Key)}
	})
	bySource := reconcile.NewIndex(p.intents, func(at reconcile.Address, in intent) []delivery.Source {
		return []delivery.Source{sourceOf(at.Workspace, in.Type)}
	})
	workspaceOfSource := func(source delivery.Source) string { return source.Workspace }
	p.inUse = reconcile.Groups(r, "federated types in use", bySource, workspaceOfSource, workspaceOfSource)

	namespaces, objects := p.sources()
	reconcile.Derive(r, "federation settings", reconcile.WorkspaceOf, p.deriveSettings, workspaces.Keys())
	reconcile.Derive(r, "federated intents", workspaceOf, p.deriveIntent, objects...)
	reconcile.Derive(r, "legacy namespaces", reconcile.WorkspaceOf, p.deriveLegacyNamespace, namespaces)
	reconcile.Derive(r, "federated wants", workspaceOf, p.deriveWants, p.intents)
	reconcile.Derive(r, "federated orders", reconcile.WorkspaceOf, p.deriveOrders, workspaces.Keys())
	reconcile.Register(r, reconcile.Controller[reconcile.Address]{Name: "federated finalizers", Run: p.keepFinalizer, Lane: workspaceOf}, objects...)
	reconcile.Register(r, reconcile.Controller[reconcile.Address]{Name: "federated status", Run: p.keepStatus, Lane: workspaceOf, PerLane: 2}, objects...)
	p.schedule(kinds.Preferences, kinds.Types)
	p.schedule(kinds.LegacyPreferences, kinds.LegacyCore)
	return p
}

// sources returns the namespaces of the type's workspaces, and all objects there that may be of a federated kind.
func (p *Propagation) sources() (reconcile.Source[store.Key], []reconcile.Source[reconcile.Address]) {
	namespaces := reconcile.NewTable[store.Key, struct{}](p.runtime, nil)
	clusterScoped := reconcile.NewTable[reconcile.Address, struct{}](p.runtime, nil)
	reconcile.Derive(p.runtime, "federated scopes", reconcile.WorkspaceOf, func(pass *reconcile.Pass, key store.Key) error {
		for _, namespace := range pass.Keys(p.namespaces.Resource(), key.Workspace, "") {
			namespaces.Put(pass, store.Key{Workspace: key.Workspace, Namespace: namespace.Name}, struct{}{})
		}
		all, _ := p.types.All(pass, key.Workspace)
		for _, t := range all {
			for _, part := range t.Parts() {
				if part.Namespaced {
					continue
				}
				for _, object := range pass.Keys(stored.At(part), key.Workspace, "") {
					clusterScoped.Put(pass, reconcile.Address{Resource: stored.At(part), Key: object}, struct{}{})
				}
			}
		}
		return nil
	}, p.workspaces.Keys())
	custom := reconcile.MapKeys(reconcile.Contents(p.runtime, "federated namespaces", namespaces), func(at reconcile.Address) (reconcile.Address, bool) {
		return at, at.Resource.Identity == catalog.DefinedIdentity
	})
	return namespaces, []reconcile.Source[reconcile.Address]{custom, clusterScoped}
}

// templateOf returns the address of the intent that a part with a key belongs to.
func (p *Propagation) templateOf(t kinds.Type, key store.Key) reconcile.Address {
	if t.Template == t.Target {
		return reconcile.Address{Resource: p.namespaces.Resource(), Key: store.Key{Workspace: key.Workspace, Name: key.Name}}
	}
	return reconcile.Address{Resource: stored.At(t.Template), Key: key}
}

func workspaceOf(at reconcile.Address) string { return at.Workspace }

func namespaceOf(key store.Key) store.Key {
	return store.Key{Workspace: key.Workspace, Namespace: key.Namespace}
}

func clusterKey(workspace, name string) store.Key { return store.Key{Workspace: workspace, Name: name} }
