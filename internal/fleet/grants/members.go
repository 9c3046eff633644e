package grants

import (
	"errors"
	"fmt"
	"slices"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// lease is a team's view of the owner's connection.
type lease struct {
	connection *member.Connection
	// homes are the namespaces that it may have been used for, and "" for cluster-scoped objects.
	homes []string
}

// deriveMember puts the row of a granted Cluster.
func (f *Feature) deriveMember(pass *reconcile.Pass, key store.Key) error {
	l, lent := f.loans.Get(pass, key)
	if !lent {
		f.renew(key, l, nil, nil)
		return nil
	}
	owners, _ := f.members.Get(pass, l.lender)
	row := member.Member{ID: owners.ID, Scope: &member.Scope{Lender: l.lender}}
	var seen *member.Scope
	var err error
	if owners.Reachable {
		seen, err = f.scopeOf(pass, l)
	}
	switch {
	case seen != nil:
		row.Scope, row.Reachable = seen, true
	case owners.Problem != "" || err != nil && !errors.Is(err, member.ErrUnsynced):
		// The cause may name the endpoint.
		row.Problem = "the hub cannot use it now; its owner, workspace " + l.ownerPath + ", can see why"
	}
	row.Connection = f.renew(key, l, owners.Connection, seen)
	f.Members.Put(pass, key, row)
	return nil
}

// renew returns the team's connection. If the team has lost anything that is a new one, and whatever was open
// on the old one ends. seen is nil while the Scope is unknown. The lease is set at once, since a lost one would leak.
func (f *Feature) renew(key store.Key, l loan, owners *member.Connection, seen *member.Scope) *member.Connection {
	current, _ := f.leases.Peek(key)
	lost := slices.ContainsFunc(current.homes, func(home string) bool {
		_, covered := l.covering(home)
		return !covered || !seen.Has(home)
	})
	if current.connection != nil && (lost || current.connection.Owners() != owners) {
		current.connection.Close()
		current = lease{}
	}
	if owners == nil {
		f.leases.Delete(key)
		return nil
	}
	if current.connection == nil {
		current.connection = owners.As(userOf(f.hub, key.Workspace))
	}
	if seen != nil {
		if current.homes = slices.Clone(seen.Namespaces); seen.ClusterWide {
			current.homes = append(current.homes, "")
		}
	}
	f.leases.Set(key, current)
	return current.connection
}

// scopeOf returns what a team has on a member, and what keeps it from the rest of what it asks for.
func (f *Feature) scopeOf(pass *reconcile.Pass, l loan) (*member.Scope, error) {
	if err := f.delivery.Objects().Known(pass, delivery.NamespacesQuery(l.lender)); err != nil {
		return nil, err
	}
	// The team's row wakes this, and not every write to the ledger. But after a restart the row may be missing
	// yet, and a Scope that is too small would have copies forgotten, so the ledger itself is believed.
	f.recorded.Get(pass, l.tenant)
	recorded := loansTo(l.workspace, f.recordedOn(f.runtime.View(pass), l.lender))
	held := bookOf(recorded)
	names := append(f.delivery.Awaited(pass, l.cluster()), "")
	for h := range held {
		names = append(names, h.namespace)
	}
	slices.Sort(names)

	scope := &member.Scope{Lender: l.lender, Patterns: l.entries(), Obstacles: map[string]member.Obstacle{}}
	for _, name := range slices.Compact(names) {
		t, err := f.title(pass, l, name)
		if err != nil {
			return nil, err
		}
		_, holds := held[holding{l.workspace, name}]
		on, obstacle := t.judge()
		switch {
		case obstacle != nil && name == "":
			continue
		case obstacle != nil:
		case name == "":
			scope.ClusterWide, obstacle = true, f.unready(pass, t, on)
		case !holds:
			obstacle = awaitingLedger(t, on, recorded)
		default:
			if obstacle = f.unready(pass, t, on); t.isMarked() {
				scope.Namespaces = append(scope.Namespaces, name)
			}
		}
		if obstacle != nil {
			scope.Obstacles[name] = *obstacle
		}
	}
	return scope, nil
}

func awaitingLedger(t title, on terms, recorded []fleetv1.LedgerLoan) *member.Obstacle {
	if count(recorded, on) >= on.maxNamespaces {
		return &member.Obstacle{Cause: member.Denied, Message: fmt.Sprintf(
			"namespace %s would be one too many, as the grant allows %d; the cluster's owner can delete one there, or raise maxNamespaces", t.name, on.maxNamespaces)}
	}
	return &member.Obstacle{Message: "namespace " + t.name + " is being claimed there"}
}

// unready returns why a holding cannot be written to yet, or nil. Nothing is sent before its limits are in force.
func (f *Feature) unready(pass *reconcile.Pass, t title, on terms) *member.Obstacle {
	wait := func(why string) *member.Obstacle { return &member.Obstacle{Message: describe(t.name) + " " + why} }
	if t.live != nil && t.live.DeletionTimestamp != nil {
		return &member.Obstacle{Cause: member.Lingering, Message: describe(t.name) + " is being deleted there"}
	}
	present, err := f.present(pass, t)
	if slices.ContainsFunc(present, fixture.isIdle) {
		return wait("has a quota that the cluster has yet to take up")
	}
	if write, _ := difference(t.fixtures(on), present); err == nil && len(write) == 0 && t.isPrepared(on) {
		return nil
	}
	done, _ := f.outcomes.Get(pass, t.loan.tenant)
	refusal, refused := done.refusals[t.name]
	if err != nil && !errors.Is(err, member.ErrUnsynced) {
		refusal, refused = err.Error(), true
	}
	if refused {
		return &member.Obstacle{Cause: member.Denied, Message: describe(t.name) + " cannot be set up there, which the cluster's owner must cure: " + refusal}
	}
	if cluster, joined := f.clusters.Get(pass, t.loan.lender); joined && cluster.Spec.Paused {
		return wait("is not set up there while the cluster's owner has it paused")
	}
	return wait("is being set up there")
}
