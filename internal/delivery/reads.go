package delivery

import (
	"cmp"
	"slices"

	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Objects returns the tables of members' objects, so that features share delivery's watches.
func (e *Engine) Objects() *member.Objects { return e.objects }

// Want returns one want, or the zero value.
func (e *Engine) Want(pass *reconcile.Pass, key WantKey) Want {
	return e.board.wantsOf(pass, key.Copy)[key]
}

// Observation returns that of one copy, with no State if there is none yet.
func (e *Engine) Observation(pass *reconcile.Pass, c Copy) Observation {
	return e.board.sightingOf(pass, c).Observation
}

// Report is a want, and what has come of it.
type Report struct {
	Key  WantKey
	Want Want
	// Observation has been through For.
	Observation Observation
}

// ReportsOf returns a report for each cluster on which an object is wanted, sorted by name. Each is of
// the want that decides the content there.
func (e *Engine) ReportsOf(pass *reconcile.Pass, object Subject) []Report {
	var reports []Report
	for c, known := range e.board.wantedCopies(pass, object) {
		key, want := e.deciding(pass, known.wantsFor(c))
		reports = append(reports, Report{key, want, known.sighting().For(key, want)})
	}
	slices.SortFunc(reports, func(a, b Report) int { return cmp.Compare(a.Key.Copy.Cluster.Name, b.Key.Copy.Cluster.Name) })
	return reports
}

// Wanted returns the source of the objects that are wanted on some member.
func (e *Engine) Wanted() reconcile.Source[Subject] { return e.batchesOf }

// Supplied returns the source of the Clusters on which some source has an order.
func (e *Engine) Supplied() reconcile.Source[store.Key] { return e.ordersFor }

// Live returns a copy as its member has it, or nil if it is absent or cannot be seen. It may hold a Secret's content.
func (e *Engine) Live(pass *reconcile.Pass, c Copy) *member.Object {
	query, recorded := e.recorded.kinds.Get(pass, kindOn{c.Cluster, c.Object.GroupKind})
	if !recorded {
		return nil
	}
	if live, _ := e.objects.Get(pass, c.under(query)); live != nil && e.Owner(c.Cluster.Workspace).Made(c.Object.GroupKind, live) {
		return live
	}
	return nil
}

// DeliveredOn returns the keys of the reachable members on which an object is Delivered. Those where it is
// healthy come first.
func (e *Engine) DeliveredOn(pass *reconcile.Pass, object Subject) []store.Key {
	var healthy, others []store.Key
	for _, report := range e.ReportsOf(pass, object) {
		switch {
		case report.Observation.State != Delivered:
		case report.Observation.Healthy:
			healthy = append(healthy, report.Key.Copy.Cluster)
		default:
			others = append(others, report.Key.Copy.Cluster)
		}
	}
	return append(healthy, others...)
}

// UnderWay reports whether the sender has yet to finish with some want of a source on a cluster.
func (e *Engine) UnderWay(pass *reconcile.Pass, source Source, cluster string) bool {
	return len(e.board.steps.values(pass, line{store.Key{Workspace: source.Workspace, Name: cluster}, source.UID})) > 0
}
