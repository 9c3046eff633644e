// Package placements turns Placements into orders and wants for delivery, and delivery's observations
// into their status and the live views of package report.
//
// The way from a Placement to its wants is four derivations, so that a change costs work only in
// proportion to the copies that it concerns:
//
//	plan     per Placement           its clusters and resolved selectors
//	pick     per object beside one   which Placements match it, and whether it may travel
//	content  per picked object       its manifest, made once for all clusters
//	want     per pick                a want for each of the plan's clusters
//
// A namespace without Placements costs nothing.
package placements

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// Feature holds the tables of Placements.
type Feature struct {
	runtime  *reconcile.Runtime
	catalog  *catalog.Catalog
	members  *member.Table
	delivery *delivery.Engine
	maker    *manifest.Maker

	placements *reconcile.Stored[*fleetv1.Placement]
	clusters   *reconcile.Stored[*fleetv1.Cluster]
	namespaces *reconcile.Stored[*corev1.Namespace]
	secrets    *reconcile.Stored[*corev1.Secret]
	services   *reconcile.Stored[*corev1.Service]
	// tokenUsers finds the Clusters that name a Secret.
	tokenUsers *reconcile.Index[store.Key, store.Key, *fleetv1.Cluster]

	plans    *reconcile.Table[store.Key, plan]
	plansIn  *reconcile.Index[store.Key, store.Key, plan]
	picks    *reconcile.Table[pickKey, pick]
	picksBy  *reconcile.Index[store.Key, pickKey, pick]
	contents *reconcile.Table[reconcile.Address, content]
	// evaluated is when each Placement's status was last worked out.
	evaluated *reconcile.Table[store.Key, time.Time]
}

// Register adds the controllers of Placements.
func Register(r *reconcile.Runtime, kinds *catalog.Catalog, members *member.Table, engine *delivery.Engine) *Feature {
	f := &Feature{
		runtime:    r,
		catalog:    kinds,
		members:    members,
		delivery:   engine,
		maker:      manifest.NewMaker(),
		placements: reconcile.NewStored[*fleetv1.Placement](r, fleetv1.PlacementResource),
		clusters:   reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource),
		namespaces: reconcile.NewStored[*corev1.Namespace](r, corev1.SchemeGroupVersion.WithResource("namespaces")),
		secrets:    reconcile.NewStored[*corev1.Secret](r, corev1.SchemeGroupVersion.WithResource("secrets")),
		services:   reconcile.NewStored[*corev1.Service](r, corev1.SchemeGroupVersion.WithResource("services")),
		plans:      reconcile.NewTable[store.Key, plan](r, nil),
		picks:      reconcile.NewTable[pickKey, pick](r, nil),
		contents:   reconcile.NewTable[reconcile.Address](r, content.equal),
		evaluated:  reconcile.NewTable[store.Key, time.Time](r, nil),
	}
	f.tokenUsers = reconcile.NewStoredIndex(f.clusters, tokenSecretOf)
	f.plansIn = reconcile.NewIndex(f.plans, func(key store.Key, _ plan) []store.Key { return []store.Key{namespaceOf(key)} })
	f.picksBy = reconcile.NewIndex(f.picks, func(key pickKey, _ pick) []store.Key { return []store.Key{key.placement} })
	travelling := reconcile.NewIndex(f.picks, func(key pickKey, p pick) []reconcile.Address {
		if !p.travels() {
			return nil
		}
		return []reconcile.Address{key.object}
	})

	workspaceOf := func(object reconcile.Address) string { return object.Workspace }
	reconcile.Derive(r, "placement plans", reconcile.WorkspaceOf, f.derivePlan, f.placements)
	reconcile.Derive(r, "placement picks", workspaceOf, f.derivePicks, reconcile.Contents(r, "placed namespaces", f.plansIn))
	reconcile.Derive(r, "placed contents", workspaceOf, f.deriveContent, travelling)
	reconcile.Derive(r, "placement wants", func(key pickKey) string { return key.placement.Workspace }, f.deriveWants, f.picks)
	reconcile.Manage(f.placements, reconcile.Manager[*fleetv1.Placement]{
		Name: "placement status", Reconcile: f.updateStatus, Finalizer: fleetv1.PlacementFinalizer, Finalize: f.finalize,
	})
	return f
}

func namespaceOf(key store.Key) store.Key {
	return store.Key{Workspace: key.Workspace, Namespace: key.Namespace}
}

func keyOf(workspace string, placement *fleetv1.Placement) store.Key {
	return store.Key{Workspace: workspace, Namespace: placement.Namespace, Name: placement.Name}
}

func tokenSecretOf(key store.Key, cluster *fleetv1.Cluster) []store.Key {
	ref := cluster.Spec.Connection.SecretRef
	return []store.Key{{Workspace: key.Workspace, Namespace: ref.Namespace, Name: ref.Name}}
}
