package delivery

import (
	"cmp"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Backlog is what delivery would do on a workspace's paused clusters once they were resumed, for any source.
type Backlog struct {
	// Unsent are the wanted copies that are kept back.
	Unsent []Copy
	// Unwanted has the fate of each leftover that is kept: Delete or Orphan.
	Unwanted map[Copy]Fate
	// Doubts has each paused cluster by name, with why the lists may lack something there, or "".
	Doubts map[string]string
}

// Backlog returns that of a workspace.
func (e *Engine) Backlog(pass *reconcile.Pass, workspace string) Backlog {
	b := Backlog{Unwanted: map[Copy]Fate{}, Doubts: map[string]string{}}
	sources := map[Source]bool{}
	for _, cluster := range e.recovery.clusters.List(pass, workspace, "") {
		if key := (store.Key{Workspace: workspace, Name: cluster.Name}); cluster.Spec.Paused {
			b.Doubts[cluster.Name] = e.whyUnseen(pass, key)
			for _, source := range e.ordersFor.Keys(pass, key) {
				sources[source] = true
			}
		}
	}
	for source := range sources {
		for _, r := range e.ReportsBy(pass, source) {
			if _, paused := b.Doubts[r.Key.Copy.Cluster.Name]; paused && r.Observation.State == Held {
				b.Unsent = append(b.Unsent, r.Key.Copy)
			}
		}
	}
	for c, l := range e.leftovers.inWorkspace.List(pass, store.Key{Workspace: workspace}) {
		if _, paused := b.Doubts[c.Cluster.Name]; paused && l.fate == Withheld && l.cause == Held && holdOn(l.live) == "" {
			b.Unwanted[c] = e.verdict(pass, c, l.live).fate
		}
	}
	return b
}

// whyUnseen returns why a member may hold copies that the hub does not know of, or "".
func (e *Engine) whyUnseen(pass *reconcile.Pass, cluster store.Key) string {
	ledger, recorded := e.ledgers.Get(pass, cluster)
	if !recorded {
		return ""
	}
	if m, _ := e.members.Get(pass, cluster); !m.Reachable {
		return "unreachable: " + cmp.Or(m.Problem, "the hub has yet to reach it")
	}
	for _, kind := range ledger.Spec.Kinds {
		if !e.inSight(pass, cluster, kind) {
			return "its " + kind.Resource + " have not been read"
		}
	}
	return ""
}
