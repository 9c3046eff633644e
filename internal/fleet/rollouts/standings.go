package rollouts

import (
	"cmp"
	"slices"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/stepping"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// standings returns a subject's clusters with what is observed of each. The wants must be those of the record.
func (f *Feature) standings(pass *reconcile.Pass, key Key, subject Subject, record fleetv1.RolloutRecord) []stepping.Cluster {
	reports := map[string][]delivery.Report{}
	for _, report := range f.delivery.ReportsBy(pass, sourceOf(key)) {
		// What bypasses the stages says nothing of a revision. Helm leaves a hook that has failed.
		if report.Key.Via == Via {
			reports[report.Key.Copy.Cluster.Name] = append(reports[report.Key.Copy.Cluster.Name], report)
		}
	}
	unpruned := map[string]string{}
	for _, leftover := range f.delivery.Leftovers(pass, key.Workspace, subject.Placement.Namespace) {
		due := slices.Contains([]delivery.Fate{delivery.Delete, delivery.Orphan, delivery.Withheld}, leftover.Fate)
		if due && slices.Contains(leftover.Sources, sourceOf(key).UID) {
			unpruned[leftover.Copy.Cluster.Name] = leftover.Copy.Object.String() + " " + leftover.Message
		}
	}
	now, _ := f.candidates.Get(pass, key)
	assigned, targetIsLive := stepping.Assignments(record), now != nil && now.Digest == stepping.Entry(record, record.Target).Digest

	clusters := slices.Clone(subject.Clusters)
	for i, cluster := range clusters {
		switch m, _ := f.members.Get(pass, store.Key{Workspace: key.Workspace, Name: cluster.Name}); {
		case !m.Reachable:
			clusters[i].Lack = "unreachable: " + cmp.Or(m.Problem, "the hub is connecting to it")
		case assigned[cluster.Name] == "":
			clusters[i].Standing = stepping.Standing{Reachable: true, HasTarget: targetIsLive && record.Good == "" && f.hasLive(pass, key, reports[cluster.Name])}
		default:
			clusters[i].Standing = judge(reports[cluster.Name], unpruned[cluster.Name])
		}
	}
	return clusters
}

// judge returns the standing of a reachable cluster, from its copies and what has yet to be pruned there.
func judge(reports []delivery.Report, unpruned string) stepping.Standing {
	var undelivered, unhealthy []string
	for _, report := range reports {
		switch observed := report.Observation; {
		case report.Want.Waiting == Spent:
		case observed.State != delivery.Delivered:
			undelivered = append(undelivered, report.Key.Copy.Object.String()+" "+observed.Message)
		case observed.Lack != "":
			unhealthy = append(unhealthy, report.Key.Copy.Object.String()+" is not ready: "+observed.Lack)
		}
	}
	if unpruned != "" {
		undelivered = append(undelivered, unpruned)
	}
	switch {
	case len(undelivered) > 0:
		return stepping.Standing{Reachable: true, Lack: slices.Min(undelivered)}
	case len(unhealthy) > 0:
		return stepping.Standing{Reachable: true, Delivered: true, Lack: slices.Min(unhealthy)}
	}
	return stepping.Standing{Reachable: true, Delivered: true, Ready: true}
}

// hasLive reports whether a cluster without a revision has the workspace's present content of all that is
// held there. A want that holds has the hash of that content as its Version.
func (f *Feature) hasLive(pass *reconcile.Pass, key Key, reports []delivery.Report) bool {
	held := slices.DeleteFunc(reports, func(report delivery.Report) bool { return report.Want.Manifest != nil })
	return len(held) > 0 && !slices.ContainsFunc(held, func(report delivery.Report) bool {
		has := f.delivery.HashOn(pass, report.Key.Copy, report.Want.Kind)
		return report.Want.Version == "" || has != report.Want.Version && (has != "" || !f.hasRun(pass, key, report.Key.Copy))
	})
}
