package placements

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// plan is one generation of a placement, resolved against its workspace's clusters and kinds.
type plan struct {
	key        store.Key
	uid        types.UID
	generation int64
	created    time.Time
	spec       fleetv1.PlacementSpec
	scope      scope
	// targets are sorted by name.
	targets []target
	// mistakes are those about clusters. The scope has its own.
	mistakes []selection.Mistake
	// findings tell how the choice of clusters stands.
	findings []report.Finding
	// basis is what replicas are divided by, and failed the clusters in it that failover has left out.
	basis  string
	failed []string
}

// target is a cluster that gets copies.
type target struct {
	cluster string
	labels  map[string]string
	// since is the earliest time at which it can have been selected.
	since time.Time
	// retiring is set while it keeps what it ran until that is ready elsewhere. It may be chosen again meanwhile.
	chosen, retiring bool
	// cordoned and unreachable keep further replicas away, and all three keep single Jobs away.
	cordoned, unreachable, paused bool
}

func (p plan) source() delivery.Source {
	return delivery.Source{Workspace: p.key.Workspace, UID: p.uid}
}

func (p plan) name() string { return report.NameOf(p.key.Namespace, p.key.Name) }

func (p plan) clusterNames() []string {
	names := make([]string, len(p.targets))
	for i, t := range p.targets {
		names[i] = t.cluster
	}
	return names
}

// outline leaves out what bears only on scheduling and status, so that no want is made again when a member
// comes or goes out of reach.
func (p plan) outline() plan {
	p.findings, p.targets = nil, slices.Clone(p.targets)
	for i := range p.targets {
		p.targets[i].unreachable, p.targets[i].paused = false, false
	}
	return p
}

// derivePlan puts a placement's plan and its order, and proposes its clusters.
func (f *Feature) derivePlan(pass *reconcile.Pass, key store.Key) error {
	placed, ok := f.placementAt(pass, key)
	if !ok {
		return nil
	}
	source, order := delivery.Source{Workspace: key.Workspace, UID: placed.UID}, f.orderOf(pass, key, placed)
	if placed.DeletionTimestamp != nil {
		f.delivery.Orders.Put(pass, source, order)
		return nil
	}
	s, scoped := f.scopes.Get(pass, key)
	if !scoped {
		return nil
	}

	c := f.choiceOf(pass, key.Workspace, placed)
	decision, settled := f.decide(pass, c)
	p := c.plan(key, s, decision)
	if !settled {
		p.findings = []report.Finding{waitingFor("", "its clusters are being chosen")}
	}
	f.plans.Put(pass, key, p)
	f.outlines.Put(pass, key, p.outline())
	f.offerPlan(pass, p, c.matching, decision.Failed)

	order.Served = f.served(pass, key.Workspace)
	for _, cluster := range c.joined {
		if cluster.Leaving() {
			order.Leaving = append(order.Leaving, cluster.Name)
		}
	}
	order.Resources, order.UnsureOfObjects = s.resources, len(s.mistakes) > 0 || !s.all && f.holdsBy.Has(pass, key)
	// An order without resources would mean all of them, so one that selects nothing has no clusters.
	order.UnsureOfClusters = len(p.mistakes) > 0 || !s.selectsAnything() || !settled
	if s.selectsAnything() {
		order.Clusters = p.clusterNames()
	}
	f.delivery.Orders.Put(pass, source, order)
	return nil
}

// orderOf returns the part of a placement's order that selects nothing.
func (f *Feature) orderOf(pass *reconcile.Pass, key store.Key, p placement) delivery.Order {
	order := delivery.Order{
		Name: report.NameOf(key.Namespace, key.Name), Namespace: key.Namespace, Created: p.CreationTimestamp.UTC(),
		DeletionPolicy: p.Spec.DeletionPolicy, ConflictPolicy: p.Spec.ConflictPolicy, DriftPolicy: p.Spec.DriftPolicy, Suspend: p.Spec.Suspend,
	}
	if stored := f.storedAt(pass, key); stored != nil {
		order.Revision = stored.Created()
	}
	return order
}

// decide returns the clusters to act on, and whether they are those that the placement calls for now.
func (f *Feature) decide(pass *reconcile.Pass, c *choice) (fleetv1.ClusterDecision, bool) {
	proposed := f.proposeClusters(pass, c)
	if !c.isStored() {
		return proposed, true
	}
	about := "the clusters of " + report.NameOf(c.Namespace, c.Name)
	return c.before, f.propose(pass, clustersKey(c.workspace, c.UID), fleetv1.DecisionSpec{About: about, Clusters: &proposed})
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

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// has reports whether a sorted list holds a name.
func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
