// Package credentials serves CredentialsRequests from CloudAccounts. Each cloud is a subpackage.
//
// A request has a seat in the workspace, and one on each member that a Placement selects it for.
// Derivations give each seat a bid for its Secret, then a plan, and last a standing. Between plan and
// standing, each controller has one output:
//   - "identities" is the only one that changes a cloud. It keeps a record of each identity, which is
//     stored before the first change and outlasts the last.
//   - "credential secrets" writes the workspace's Secrets from records, notes members' Placements in
//     theirs, and forgets revoked ones. Members' Secrets are wants of delivery's.
//   - The statuses of requests and accounts sum up standings, so a slow cloud does not hold them up.
//
// Credentials that work are revoked only when they are known to be unwanted, and replaced before they go.
package credentials

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/teardown"
)

const (
	// callsPerAccount limits the identities that are worked on at once in one account.
	callsPerAccount = 4
	callTimeout     = 30 * time.Second
)

// Feature holds the tables of credentials.
type Feature struct {
	runtime  *reconcile.Runtime
	http     *http.Client
	members  *member.Table
	delivery *delivery.Engine
	teardown *teardown.Table
	maker    *manifest.Maker

	requests   *reconcile.Stored[*requestv1.CredentialsRequest]
	accounts   *reconcile.Stored[*credentialsv1.CloudAccount]
	clusters   *reconcile.Stored[*fleetv1.Cluster]
	secrets    *reconcile.Stored[*corev1.Secret]
	namespaces *reconcile.Stored[*corev1.Namespace]
	records    records

	accountsByRoot *reconcile.Index[store.Key, store.Key, *credentialsv1.CloudAccount]
	restored       *reconcile.Index[store.Key, store.Key, *fleetv1.Cluster]
	// ending has the workspaces whose identities are to be revoked, since they are deleted.
	ending     *reconcile.Index[string, store.Key, *corev1alpha1.LogicalCluster]
	countdowns *reconcile.Table[string, countdown]

	sessions *reconcile.Table[store.Key, *session]
	probes   *reconcile.Table[store.Key, probe]
	terms    *reconcile.Table[store.Key, terms]
	termsIn  *reconcile.Index[string, store.Key, terms]

	bids       *reconcile.Table[seat, bid]
	bidsFor    *reconcile.Index[slot, seat, bid]
	placedBids *reconcile.Index[store.Key, seat, bid]
	plans      *reconcile.Table[seat, plan]
	plansFor   *reconcile.Index[identityKey, seat, plan]
	attempts   *reconcile.Table[identityKey, attempt]
	unwritten  *reconcile.Table[slot, string]

	standings   *reconcile.Table[seat, standing]
	standingsOf *reconcile.Index[store.Key, seat, standing]
	tallies     *reconcile.Table[tally, bool]
	talliesOf   *reconcile.Index[count, tally, bool]
}

// Register adds the controllers of credentials, which reach clouds through dialer.
func Register(r *reconcile.Runtime, dialer *egress.Dialer, members *member.Table, engine *delivery.Engine, unfinished *teardown.Table) *Feature {
	f := &Feature{
		runtime: r, members: members, delivery: engine, teardown: unfinished, maker: manifest.NewMaker(),
		http: &http.Client{Transport: cloud.Bounded{Next: dialer.NewTransport(nil)}, Timeout: callTimeout},

		requests:   reconcile.NewStored[*requestv1.CredentialsRequest](r, requestv1.RequestResource),
		accounts:   reconcile.NewStored[*credentialsv1.CloudAccount](r, credentialsv1.AccountResource),
		clusters:   reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource),
		secrets:    reconcile.NewStored[*corev1.Secret](r, corev1.SchemeGroupVersion.WithResource("secrets")),
		namespaces: reconcile.NewStored[*corev1.Namespace](r, corev1.SchemeGroupVersion.WithResource("namespaces")),
		records:    newRecords(r),

		sessions:   reconcile.NewTable[store.Key](r, func(a, b *session) bool { return a == b }),
		probes:     reconcile.NewTable[store.Key, probe](r, nil),
		terms:      reconcile.NewTable[store.Key, terms](r, nil),
		bids:       reconcile.NewTable[seat, bid](r, nil),
		plans:      reconcile.NewTable[seat, plan](r, nil),
		attempts:   reconcile.NewTable[identityKey, attempt](r, nil),
		unwritten:  reconcile.NewTable[slot, string](r, nil),
		standings:  reconcile.NewTable[seat, standing](r, nil),
		tallies:    reconcile.NewTable[tally, bool](r, nil),
		countdowns: reconcile.NewTable[string, countdown](r, nil),
	}
	f.accountsByRoot = reconcile.NewStoredIndex(f.accounts, func(key store.Key, a *credentialsv1.CloudAccount) []store.Key { return rootOf(key.Workspace, a.Spec) })
	f.ending = reconcile.NewStoredIndex(reconcile.NewStored[*corev1alpha1.LogicalCluster](r, corev1alpha1.LogicalClusters), ifEnding)
	f.restored = reconcile.NewStoredIndex(f.clusters, ifRestored)
	f.termsIn = reconcile.NewIndex(f.terms, func(key store.Key, _ terms) []string { return []string{key.Workspace} })
	f.bidsFor = reconcile.NewIndex(f.bids, contestedSlot)
	f.placedBids = reconcile.NewIndex(f.bids, placedSecret)
	f.plansFor = reconcile.NewIndex(f.plans, plannedIdentity)
	f.standingsOf = reconcile.NewIndex(f.standings, func(s seat, _ standing) []store.Key { return []store.Key{s.request} })
	f.talliesOf = reconcile.NewIndex(f.tallies, countedIn)
	engine.ClaimKind(requestv1.RequestKind.GroupKind())

	reconcile.Derive(r, "account terms", reconcile.WorkspaceOf, f.deriveTerms, f.accounts)
	reconcile.Derive(r, "credential bids", reconcile.WorkspaceOf, f.deriveBids, f.requests)
	reconcile.Derive(r, "credential plans", seat.workspace, f.derivePlan, f.bids)
	reconcile.Derive(r, "credential standings", seat.workspace, f.deriveStanding, f.plans)
	reconcile.Derive(r, "credential wants", seat.workspace, f.deriveWants, reconcile.MapKeys(f.plans, func(s seat) (seat, bool) { return s, s.cluster != "" }))
	reconcile.Derive(r, "credential tallies", reconcile.WorkspaceOf, f.deriveTallies, f.requests)
	reconcile.Derive(r, "credential custody", reconcile.WorkspaceOf, f.deriveCustody, f.accountsByRoot, f.records.byRoot, reconcile.MapKeys(f.records.bySlot, secretInWorkspace))
	reconcile.Derive(r, "credential teardown", func(workspace string) string { return workspace }, f.deriveTeardown, f.ending)

	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "account probes", Run: f.probe, Workers: reconcile.Unlimited}, f.accounts)
	reconcile.Register(r, reconcile.Controller[identityKey]{
		Name: "identities", Run: f.tend, Lane: identityKey.lane, Workers: reconcile.Unlimited, PerLane: callsPerAccount,
	}, f.plansFor, f.records.byIdentity)
	reconcile.Register(r, reconcile.Controller[slot]{Name: "credential secrets", Run: f.publish, Lane: slot.workspace}, f.records.bySlot)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "request status", Run: f.reportRequest}, f.requests)
	reconcile.Manage(f.accounts, reconcile.Manager[*credentialsv1.CloudAccount]{Name: "account status", Reconcile: f.reportAccount})
	return f
}

// digest returns a short hash of values that JSON can encode. Records hold digests, so they must not change.
func digest(values ...any) string {
	hash := sha256.New()
	// Nothing that is hashed has a channel, a function or a cycle in it.
	_ = json.NewEncoder(hash).Encode(values)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
