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

// WantsBy returns all that a source wants.
func (e *Engine) WantsBy(pass *reconcile.Pass, source Source) map[WantKey]Want {
	return e.wantsBy.List(pass, source)
}

// Observations returns those of the wanted copies in one namespace of a member, its own included, or of
// the cluster-scoped ones if it is empty. Observation.For tells what one means for a want.
func (e *Engine) Observations(pass *reconcile.Pass, cluster store.Key, namespace string) map[Copy]Observation {
	return e.observedIn.List(pass, site{cluster, namespace})
}

// Observation returns that of one copy, with no State if there is none yet.
func (e *Engine) Observation(pass *reconcile.Pass, c Copy) Observation {
	observation, _ := e.observations.Get(pass, c)
	return observation
}

// Report is a want, and what has come of it.
type Report struct {
	Key  WantKey
	Want Want
	// Observation has been through For.
	Observation Observation
}

// ReportsBy returns a report of each of a source's wants, in no order.
func (e *Engine) ReportsBy(pass *reconcile.Pass, source Source) []Report {
	var reports []Report
	observed := map[site]map[Copy]Observation{}
	for key, want := range e.wantsBy.List(pass, source) {
		at := site{key.Copy.Cluster, key.Copy.Object.Home()}
		if observed[at] == nil {
			observed[at] = e.observedIn.List(pass, at)
		}
		reports = append(reports, Report{key, want, observed[at][key.Copy].For(key, want)})
	}
	return reports
}

// ReportsOf returns a report for each cluster on which an object is wanted, sorted by name. Each is of
// the want that decides the content there.
func (e *Engine) ReportsOf(pass *reconcile.Pass, object Subject) []Report {
	byCopy := map[Copy]map[WantKey]Want{}
	for key, want := range e.wantsAbout.List(pass, object) {
		if byCopy[key.Copy] == nil {
			byCopy[key.Copy] = map[WantKey]Want{}
		}
		byCopy[key.Copy][key] = want
	}
	reports := make([]Report, 0, len(byCopy))
	for c, wants := range byCopy {
		key, want := e.deciding(pass, wants)
		reports = append(reports, Report{key, want, e.Observation(pass, c).For(key, want)})
	}
	slices.SortFunc(reports, func(a, b Report) int { return cmp.Compare(a.Key.Copy.Cluster.Name, b.Key.Copy.Cluster.Name) })
	return reports
}

// Wanted returns the source of the objects that are wanted on some member.
func (e *Engine) Wanted() reconcile.Source[Subject] { return e.wantsAbout }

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
	return e.sequence.open.Has(pass, line{store.Key{Workspace: source.Workspace, Name: cluster}, source.UID})
}
