package credentials

import (
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// fate is what becomes of an identity that has a record.
type fate int

const (
	// revoke removes it from the cloud.
	revoke fate = iota
	// keep leaves it as it is: valid, and no longer updated or rotated.
	keep
	// maintain keeps it current.
	maintain
)

// fateOf decides what becomes of a record. To act on revoke needs Confirm.
func (f *Feature) fateOf(pass *reconcile.Pass, workspace string, r *record) fate {
	at := r.seat(workspace)
	home, requested := f.plans.Get(pass, seat{request: at.request})
	if r.Revoked || !requested || home.deleting || f.hasLeft(pass, workspace, r) || r.Method.makesIdentity() && f.ending.Has(pass, workspace) {
		return revoke
	}
	p, selected := f.plans.Get(pass, at)
	switch {
	case !selected && (f.orphans(pass, workspace, r) || f.isWithheld(pass, workspace, r)):
		return keep
	case !selected:
		return revoke
	case p.active() && p.identity.Owner == r.Name:
		return maintain
	case p.active():
		if next, ok := f.records.Get(pass, p.key().stored()); ok && !next.Revoked && next.Seen == next.version() {
			return revoke
		}
		return keep
	case p.account == "":
		// An account that is deleted may be about to come back. One that exists has let the seat go.
		_, exists := f.terms.Get(pass, store.Key{Workspace: workspace, Name: r.Account})
		if exists || f.bidsFor.Has(pass, r.slot(workspace)) {
			return revoke
		}
		return keep
	case p.outbid && p.slot == r.slot(workspace), p.supply != "" && p.terms.mode == credentialsv1.ShortLived && (r.Method == byToken || p.taken):
		return revoke
	default:
		return keep
	}
}

// hasLeft reports whether a record's member has been unjoined, or is being.
func (f *Feature) hasLeft(pass *reconcile.Pass, workspace string, r *record) bool {
	if r.Cluster == "" {
		return false
	}
	key := store.Key{Workspace: workspace, Name: r.Cluster}
	m, joined := f.members.Get(pass, key)
	cluster, stored := f.clusters.Get(pass, key)
	return !joined || m.ID != "" && m.ID != r.Member || stored && cluster.Leaving()
}

// published returns the record whose credentials a slot should hold, or nil.
func (f *Feature) published(pass *reconcile.Pass, at slot) *record {
	var best *record
	for _, r := range f.records.bySlot.List(pass, at) {
		if r.data() == nil {
			continue
		}
		switch f.fateOf(pass, at.workspace(), r) {
		case maintain:
			return r
		case keep:
			if best == nil || revisionOf(r) > revisionOf(best) {
				best = r
			}
		}
	}
	return best
}
