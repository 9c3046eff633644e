// Package placements turns Placements and ClusterPlacements into orders and wants for delivery, and
// delivery's observations into their status and the live views of package report. A ClusterPlacement is
// a placement whose key has no namespace.
//
// The way from a placement to its wants is a chain of derivations, so that a change costs work only in
// proportion to the copies that it concerns:
//
//	scope    per placement           its resolved selectors
//	plan     per placement           its clusters, and its order
//	pick     per object in a scope   which placements select or need it, and whether it may travel
//	content  per picked object       its manifest, made once for all clusters
//	want     per pick                a want for each of the plan's clusters, with overrides and shares
//
// What the scheduler chooses takes a detour through the store. A derivation proposes a Decision, one
// controller writes it, and plans and wants follow only what is stored. Until then the status waits.
//
// A namespace without Placements, in a workspace without ClusterPlacements, costs nothing.
package placements

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// Feature holds the tables of placements.
type Feature struct {
	runtime  *reconcile.Runtime
	catalog  *catalog.Catalog
	members  *member.Table
	delivery *delivery.Engine
	maker    *manifest.Maker

	placements        *reconcile.Stored[*fleetv1.Placement]
	clusterPlacements *reconcile.Stored[*fleetv1.ClusterPlacement]
	clusters          *reconcile.Stored[*fleetv1.Cluster]
	namespaces        *reconcile.Stored[*corev1.Namespace]
	secrets           *reconcile.Stored[*corev1.Secret]
	services          *reconcile.Stored[*corev1.Service]
	// tokenUsers finds the Clusters that name a Secret.
	tokenUsers *reconcile.Index[store.Key, store.Key, *fleetv1.Cluster]

	scopes   *reconcile.Table[store.Key, scope]
	scopesIn *reconcile.Index[store.Key, store.Key, scope]
	plans    *reconcile.Table[store.Key, plan]
	// outlines are the plans as wants read them.
	outlines *reconcile.Table[store.Key, plan]
	picks    *reconcile.Table[pickKey, pick]
	picksBy  *reconcile.Index[store.Key, pickKey, pick]
	// travelling finds the picks of an object that may be delivered, and homes those in a namespace.
	travelling *reconcile.Index[reconcile.Address, pickKey, pick]
	homes      *reconcile.Index[home, pickKey, pick]
	contents   *reconcile.Table[reconcile.Address, content]
	needs      *reconcile.Table[needKey, []string]
	needsOf    *reconcile.Index[reconcile.Address, needKey, []string]
	holds      *reconcile.Table[holdKey, struct{}]
	holdsBy    *reconcile.Index[store.Key, holdKey, struct{}]

	decisions
	staging
	releases
	// evaluated is when each placement's status was last worked out.
	evaluated *reconcile.Table[store.Key, time.Time]
}

// Register adds the controllers of placements.
func Register(r *reconcile.Runtime, kinds *catalog.Catalog, members *member.Table, engine *delivery.Engine, staged *rollouts.Feature) *Feature {
	f := &Feature{
		runtime:           r,
		catalog:           kinds,
		members:           members,
		delivery:          engine,
		maker:             manifest.NewMaker(),
		placements:        reconcile.NewStored[*fleetv1.Placement](r, fleetv1.PlacementResource),
		clusterPlacements: reconcile.NewStored[*fleetv1.ClusterPlacement](r, fleetv1.ClusterPlacementResource),
		clusters:          reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource),
		namespaces:        reconcile.NewStored[*corev1.Namespace](r, corev1.SchemeGroupVersion.WithResource("namespaces")),
		secrets:           reconcile.NewStored[*corev1.Secret](r, corev1.SchemeGroupVersion.WithResource("secrets")),
		services:          reconcile.NewStored[*corev1.Service](r, corev1.SchemeGroupVersion.WithResource("services")),
		scopes:            reconcile.NewTable[store.Key, scope](r, nil),
		plans:             reconcile.NewTable[store.Key, plan](r, nil),
		outlines:          reconcile.NewTable[store.Key, plan](r, nil),
		picks:             reconcile.NewTable[pickKey, pick](r, nil),
		contents:          reconcile.NewTable[reconcile.Address](r, content.equal),
		needs:             reconcile.NewTable[needKey, []string](r, nil),
		holds:             reconcile.NewTable[holdKey, struct{}](r, nil),
		decisions:         newDecisions(r),
		staging:           newStaging(r, staged),
		evaluated:         reconcile.NewTable[store.Key, time.Time](r, nil),
	}
	f.tokenUsers = reconcile.NewStoredIndex(f.clusters, tokenSecretOf)
	f.scopesIn = reconcile.NewIndex(f.scopes, func(key store.Key, _ scope) []store.Key { return []store.Key{namespaceOf(key)} })
	f.picksBy = reconcile.NewIndex(f.picks, func(key pickKey, _ pick) []store.Key { return []store.Key{key.placement} })
	f.travelling = indexPicks(f.picks, func(key pickKey, _ pick) (reconcile.Address, bool) { return key.object, true })
	f.homes = indexPicks(f.picks, homeOf)
	f.needsOf = reconcile.NewIndex(f.needs, func(key needKey, _ []string) []reconcile.Address { return []reconcile.Address{key.object} })
	f.holdsBy = reconcile.NewIndex(f.holds, func(key holdKey, _ struct{}) []store.Key { return []store.Key{key.placement} })

	reconcile.Derive(r, "placement scopes", reconcile.WorkspaceOf, f.deriveScope, f.placements, f.clusterPlacements)
	reconcile.Derive(r, "placement plans", reconcile.WorkspaceOf, f.derivePlan, f.placements, f.clusterPlacements)
	reconcile.Derive(r, "placement picks", workspaceOfObject, f.derivePicks, f.objectsInScope(r)...)
	reconcile.Derive(r, "placed contents", workspaceOfObject, f.deriveContent, f.travelling)
	reconcile.Derive(r, "placement wants", workspaceOfPick, f.deriveWants, f.picks)
	f.registerDivisions(r)
	f.registerJobs(r)
	f.registerReleases(r)
	f.registerStaging(r)
	f.registerStatus(r)
	return f
}

// placement is a Placement, or a ClusterPlacement in the shape of one.
type placement struct {
	*fleetv1.Placement
	// whole is set for a ClusterPlacement.
	whole *fleetv1.ClusterPlacement
}

func spanning(whole *fleetv1.ClusterPlacement) placement {
	return placement{&fleetv1.Placement{ObjectMeta: whole.ObjectMeta, Spec: whole.Spec.PlacementSpec, Status: whole.Status}, whole}
}

func (f *Feature) placementAt(pass *reconcile.Pass, key store.Key) (placement, bool) {
	if key.Namespace != "" {
		found, ok := f.placements.Get(pass, key)
		return placement{Placement: found}, ok
	}
	if whole, ok := f.clusterPlacements.Get(pass, key); ok {
		return spanning(whole), true
	}
	return placement{}, false
}

// placementsIn returns a workspace's ClusterPlacements, and its Placements in a namespace or in all.
func (f *Feature) placementsIn(pass *reconcile.Pass, workspace, namespace string) []placement {
	var all []placement
	for _, whole := range f.clusterPlacements.List(pass, workspace, "") {
		all = append(all, spanning(whole))
	}
	for _, found := range f.placements.List(pass, workspace, namespace) {
		all = append(all, placement{Placement: found})
	}
	return all
}

// storedAt returns a placement as the store has it, or nil.
func (f *Feature) storedAt(pass *reconcile.Pass, key store.Key) *store.Object {
	return pass.Object(store.ResourceOf(resourceOf(key.Namespace).GroupResource()), key)
}

func resourceOf(namespace string) schema.GroupVersionResource {
	if namespace == "" {
		return fleetv1.ClusterPlacementResource
	}
	return fleetv1.PlacementResource
}

func namespaceOf(key store.Key) store.Key {
	return store.Key{Workspace: key.Workspace, Namespace: key.Namespace}
}

func keyOf(workspace string, placement *fleetv1.Placement) store.Key {
	return store.Key{Workspace: workspace, Namespace: placement.Namespace, Name: placement.Name}
}

func workspaceOfObject(object reconcile.Address) string { return object.Workspace }

func workspaceOfPick(key pickKey) string { return key.placement.Workspace }

func tokenSecretOf(key store.Key, cluster *fleetv1.Cluster) []store.Key {
	ref := cluster.Spec.Connection.SecretRef
	return []store.Key{{Workspace: key.Workspace, Namespace: ref.Namespace, Name: ref.Name}}
}
