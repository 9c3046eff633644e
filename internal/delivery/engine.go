package delivery

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/drift"
	"github.com/atoll-dev/atoll/internal/delivery/health"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// writesPerMember limits the requests that one controller has under way to one member.
	writesPerMember = 16
	// sharedWrites limits those beyond each member's first, over all members, so that a large fleet does not
	// start more than the hub can finish in time. One that has waited a second no longer counts.
	sharedWrites = 256
)

// Engine holds the tables through which features meet delivery, and those of its controllers.
type Engine struct {
	// Orders, Selections and Custodies are put by features' derivations, as wants are with PutWants.
	Orders     *reconcile.Table[Source, Order]
	Selections *reconcile.Table[SelectionKey, Selection]
	Custodies  *reconcile.Table[Subject, Custody]

	hub      string
	runtime  *reconcile.Runtime
	members  *member.Table
	objects  *member.Objects
	ledgers  *reconcile.Stored[*fleetv1.Ledger]
	jobs     *reconcile.Stored[*batchv1.Job]
	paused   *reconcile.Index[store.Key, store.Key, *fleetv1.Cluster]
	rulesFor *reconcile.Index[ruledKind, store.Key, *fleetv1.HealthRule]
	rules    *health.Rules
	comparer *drift.Comparer

	claimedKinds map[schema.GroupKind]bool
	selectionsOf *reconcile.Index[Subject, SelectionKey, Selection]
	terms        *reconcile.Table[Source, Order]
	ordersFor    *reconcile.Index[store.Key, Source, Order]
	batches      *reconcile.Table[batchKey, batch]
	batchesOf    *reconcile.Index[Subject, batchKey, batch]
	board        *board
	recorded     recorded
	// unwritten says why a cluster's ledger could not be written.
	unwritten *reconcile.Table[store.Key, string]
	// unlisted are the wants that their order's selectors do not cover.
	unlisted   *reconcile.Table[WantKey, struct{}]
	unlistedOn *reconcile.Index[store.Key, WantKey, struct{}]
	// creating has the copies whose first write is under way.
	creating   *reconcile.Table[Copy, struct{}]
	creatingIn *reconcile.Index[site, Copy, struct{}]
	leftovers  leftovers
	awaited    awaited
	recovery   *recovery
}

// site is one namespace on one member. Without a namespace, it is what lies in none or spans them.
type site struct {
	cluster   store.Key
	namespace string
}

func siteOf[V any](c Copy, _ V) []site { return []site{{c.Cluster, c.Object.Home()}} }

// New registers delivery's controllers for these members.
func New(r *reconcile.Runtime, members *member.Table) *Engine {
	e := &Engine{
		Orders:       reconcile.NewTable[Source, Order](r, nil),
		Selections:   reconcile.NewTable[SelectionKey, Selection](r, nil),
		Custodies:    reconcile.NewTable[Subject, Custody](r, nil),
		claimedKinds: map[schema.GroupKind]bool{},
		terms:        reconcile.NewTable[Source, Order](r, nil),
		hub:          r.Store().ID(),
		runtime:      r,
		members:      members,
		objects:      member.NewObjects(r, members),
		ledgers:      reconcile.NewStored[*fleetv1.Ledger](r, fleetv1.LedgerResource),
		jobs:         reconcile.NewStored[*batchv1.Job](r, batchv1.SchemeGroupVersion.WithResource("jobs")),
		batches:      reconcile.NewTable[batchKey](r, slices.Equal[batch]),
		board:        newBoard(r),
		recorded:     newRecorded(r),
		unwritten:    reconcile.NewTable[store.Key, string](r, nil),
		unlisted:     reconcile.NewTable[WantKey, struct{}](r, nil),
		paused:       reconcile.NewStoredIndex(reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource), ifPaused),
		rulesFor:     reconcile.NewStoredIndex(reconcile.NewStored[*fleetv1.HealthRule](r, fleetv1.HealthRuleResource), kindOfRule),
		rules:        health.NewRules(),
		comparer:     drift.NewComparer(),
		creating:     reconcile.NewTable[Copy, struct{}](r, nil),
		leftovers:    newLeftovers(r),
		awaited:      newAwaited(r),
		recovery:     newRecovery(r),
	}
	e.ordersFor = reconcile.NewIndex(e.Orders, clustersOf)
	e.selectionsOf = reconcile.NewIndex(e.Selections, func(key SelectionKey, _ Selection) []Subject {
		return []Subject{{key.Source.Workspace, key.Object}}
	})
	// The board comes first, so that a run which the index starts finds it changed.
	e.batches.Tap(e.board.takeIn)
	e.batchesOf = reconcile.NewIndex(e.batches, func(key batchKey, _ batch) []Subject { return []Subject{key.Subject} })
	reconcile.TapKeys(reconcile.MapKeys(e.objects.Keys(), labelledCopy), e.board.setLabelled)
	e.creatingIn = reconcile.NewIndex(e.creating, func(c Copy, _ struct{}) []site { return []site{{c.Cluster, c.Object.Home()}, {cluster: c.Cluster}} })
	e.unlistedOn = reconcile.NewIndex(e.unlisted, func(key WantKey, _ struct{}) []store.Key { return []store.Key{key.Copy.Cluster} })

	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "ledgers", Run: e.keepLedger}, e.ordersFor, e.ledgers)
	reconcile.Derive(r, "terms", func(source Source) string { return source.Workspace }, e.deriveTerms, e.Orders)
	reconcile.Derive(r, "ledger entries", reconcile.WorkspaceOf, e.readLedger, e.ledgers)
	reconcile.Derive(r, "leftovers", workspaceOf, e.findLeftover, &e.board.unwanted)
	reconcile.Register(r, perMember("sender", e.send, copyID.copy), &e.board.toSend)
	reconcile.Register(r, perMember("pruner", e.prune, func(c Copy) Copy { return c }), e.leftovers.rows)
	return e
}

// perMember gives each member a lane with a worker of its own, so that a dead one delays no other.
func perMember[K comparable](name string, run func(*reconcile.Pass, K) error, copyOf func(K) Copy) reconcile.Controller[K] {
	lane := func(key K) string { return copyOf(key).Cluster.String() }
	return reconcile.Controller[K]{Name: name, Run: run, Lane: lane, Dedicated: true, Workers: sharedWrites, PerLane: writesPerMember}
}

func workspaceOf(c Copy) string { return c.Cluster.Workspace }

func clustersOf(source Source, order Order) []store.Key {
	clusters := make([]store.Key, len(order.Clusters))
	for i, name := range order.Clusters {
		clusters[i] = store.Key{Workspace: source.Workspace, Name: name}
	}
	return clusters
}

// Owner returns whose stamp a workspace's copies bear.
func (e *Engine) Owner(workspace string) stamp.Owner {
	return stamp.Owner{Hub: e.hub, Workspace: workspace}
}

// copiesQuery selects the objects of a kind that bear the labels of a Cluster's workspace.
func (e *Engine) copiesQuery(cluster store.Key, kind member.Kind) member.Query {
	return member.Query{
		Cluster:     cluster,
		Kind:        kind,
		Labels:      stamp.HubLabel + "=" + e.hub,
		Own:         stamp.WorkspaceLabel + "=" + cluster.Workspace,
		KeepDeleted: isJob(kind.GroupKind()),
	}
}

func (c Copy) under(query member.Query) member.ObjectKey {
	return member.ObjectKey{Query: query, Namespace: c.Object.Namespace, Name: c.Object.Name}
}

// labelledCopy names the copy that an object of a copiesQuery may be.
func labelledCopy(key member.ObjectKey) (Copy, bool) {
	object := ObjectID{key.Query.Kind.GroupKind(), key.Namespace, key.Name}
	return Copy{key.Query.Cluster, object}, strings.HasPrefix(key.Query.Own, stamp.WorkspaceLabel)
}
