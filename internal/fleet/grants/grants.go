// Package grants lends the Clusters of a workspace, the owner, to workspaces below it, the teams.
//
// What a team may use is derived from the stored grants alone, and never from anything in its own workspace:
//
//	loans     per team              which Clusters it is lent, and on what terms
//	ledger    per owner's Cluster   gives each namespace to the first team that asks, and records that
//	fixtures  per team and Cluster  makes the namespaces, quotas and bindings on the member, or withdraws them
//	member    per granted Cluster   the team's row in the table of members: its identity, and its Scope
//	mirror    per granted Cluster   the read-only Cluster in the team's workspace
//
// Two guards stand each without the other. The hub shows and sends a team nothing outside its Scope, and
// sends everything as a user whom the member allows nothing else. Only fixtures are written with the owner's rights.
//
// A revocation takes the row away, which needs nothing from the member. The ledger keeps the loan until the
// member has caught up.
package grants

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/store"
)

// Feature holds the tables of grants.
type Feature struct {
	// Members has a row for each granted Cluster, which belongs in the table of all members.
	Members *member.Table

	runtime   *reconcile.Runtime
	hub       string
	directory *directory.Directory
	members   *member.Table
	delivery  *delivery.Engine

	grants      *reconcile.Stored[*fleetv1.ClusterGrant]
	clusters    *reconcile.Stored[*fleetv1.Cluster]
	ledgers     *reconcile.Stored[*fleetv1.Ledger]
	definitions *reconcile.Stored[*apiextensionsv1.CustomResourceDefinition]

	grantees   *reconcile.Table[grantee, struct{}]
	granteesOf *reconcile.Index[store.Key, grantee, struct{}]
	// loans are under the key of the team's Cluster, and offers under that of its definition.
	loans   *reconcile.Table[store.Key, loan]
	loansOf *reconcile.Index[store.Key, store.Key, loan]
	offers  *reconcile.Table[store.Key, offer]
	// recorded and holders are the stored ledgers, cut into rows.
	recorded *reconcile.Table[tenant, []fleetv1.LedgerLoan]
	holders  *reconcile.Table[site, string]
	outcomes *reconcile.Table[tenant, outcome]
	leases   *reconcile.Table[store.Key, lease]
	// troubles are for the status of grants.
	troubles      *reconcile.Table[trouble, struct{}]
	troublesAbout *reconcile.Index[subject, trouble, struct{}]
}

// tenant is one team on one of an owner's Clusters.
type tenant struct {
	lender    store.Key
	workspace string
}

// cluster returns the key of the team's Cluster, which has the name of the owner's.
func (t tenant) cluster() store.Key { return store.Key{Workspace: t.workspace, Name: t.lender.Name} }

// site is one namespace on one of an owner's Clusters.
type site struct {
	lender    store.Key
	namespace string
}

// writesPerMember limits the teams whose fixtures are being written on one member.
const writesPerMember = 8

// Register adds the controllers of grants.
func Register(r *reconcile.Runtime, workspaces *directory.Directory, members *member.Table, engine *delivery.Engine) *Feature {
	f := &Feature{
		Members: member.NewTable(r),
		runtime: r, hub: r.Store().ID(), directory: workspaces, members: members, delivery: engine,
		grants:      reconcile.NewStored[*fleetv1.ClusterGrant](r, fleetv1.ClusterGrantResource),
		clusters:    reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource),
		ledgers:     reconcile.NewStored[*fleetv1.Ledger](r, fleetv1.LedgerResource),
		definitions: reconcile.NewStored[*apiextensionsv1.CustomResourceDefinition](r, catalog.Definitions),
		grantees:    reconcile.NewTable[grantee, struct{}](r, nil),
		loans:       reconcile.NewTable[store.Key, loan](r, nil),
		offers:      reconcile.NewTable[store.Key, offer](r, nil),
		recorded:    reconcile.NewTable[tenant, []fleetv1.LedgerLoan](r, nil),
		holders:     reconcile.NewTable[site, string](r, nil),
		outcomes:    reconcile.NewTable[tenant, outcome](r, nil),
		leases:      reconcile.NewTable[store.Key](r, func(_, _ lease) bool { return false }),
		troubles:    reconcile.NewTable[trouble, struct{}](r, nil),
	}
	f.granteesOf = reconcile.NewIndex(f.grantees, func(key grantee, _ struct{}) []store.Key { return []store.Key{key.grant} })
	f.loansOf = reconcile.NewIndex(f.loans, func(_ store.Key, l loan) []store.Key { return []store.Key{l.lender} })
	f.troublesAbout = reconcile.NewIndex(f.troubles, func(t trouble, _ struct{}) []subject { return []subject{t.about} })

	mirrors := f.clusters.Where(func(c *fleetv1.Cluster) bool { return c.Spec.GrantedBy != "" })
	offered := f.definitions.Where(func(d *apiextensionsv1.CustomResourceDefinition) bool { return offeredBy(d) != "" })
	lending := f.ledgers.Where(func(l *fleetv1.Ledger) bool { return len(l.Spec.Loans) > 0 })
	inWorkspace := func(key store.Key) (string, bool) { return key.Workspace, true }

	reconcile.Derive(r, "grantees", reconcile.WorkspaceOf, f.deriveGrantees, f.grants)
	reconcile.Derive(r, "loans", func(workspace string) string { return workspace }, f.deriveLoans,
		reconcile.MapKeys(f.grantees, func(key grantee) (string, bool) { return key.workspace, true }),
		reconcile.MapKeys(mirrors, inWorkspace), reconcile.MapKeys(offered, inWorkspace))
	reconcile.Derive(r, "recorded loans", reconcile.WorkspaceOf, f.readLedger, lending)
	reconcile.Derive(r, "granted members", reconcile.WorkspaceOf, f.deriveMember, f.loans)

	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "grant ledgers", Run: f.keepLedger}, f.loansOf, lending)
	reconcile.Register(r, reconcile.Controller[tenant]{
		Name: "grant fixtures", Run: f.furnish, Workers: reconcile.Unlimited, PerLane: writesPerMember,
		Lane: func(t tenant) string { return t.lender.String() },
	}, f.recorded)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "granted clusters", Run: f.keepMirror}, f.loans, mirrors)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "offered definitions", Run: f.keepDefinition}, f.offers, offered)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "grant finalizers", Run: f.keepFinalizer}, f.grants)
	reconcile.Manage(f.grants, reconcile.Manager[*fleetv1.ClusterGrant]{Name: "grant status", Reconcile: f.updateStatus})
	return f
}
