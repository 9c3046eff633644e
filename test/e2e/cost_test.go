package e2e

import (
	"fmt"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

func TestAWorkspaceCostsThreeWritesAndAFewRunsHoweverManySiblingsItHas(t *testing.T) {
	t.Parallel()
	const (
		siblings, added = 60, 10
		// The Workspace, then the LogicalCluster with the creator's binding, then the Workspace's status.
		writesEach = 3
		// Two controllers run at most once for each of those.
		runsEach = 2 * writesEach
	)
	etcd, err := theRig.StartEtcd(t.Context(), false)
	must(t, err)
	t.Cleanup(etcd.Kill)
	hub := ownHub(t, rig.HubOptions{Flags: []string{"--etcd-servers=" + etcd.URL}})
	root := inWorkspace(t, hub, "root", "")
	type counts struct{ writes, watches, runs float64 }
	create := func(prefix string, count int) counts {
		var manifests []string
		for i := range count {
			manifests = append(manifests, fmt.Sprintf("{apiVersion: tenancy.kcp.io/v1alpha1, kind: Workspace, metadata: {name: %s-%d}}", prefix, i))
		}
		root.apply("---\n" + documents(manifests...))
		root.await("", "get", "workspaces", "-o", `go-template={{range .items}}{{if ne (print .status.phase) "Ready"}}{{.metadata.name}} {{end}}{{end}}`)
		stored, err := etcd.Metrics(t.Context())
		must(t, err)
		ran, err := hub.Metrics(t.Context())
		must(t, err)
		return counts{stored.Sum("etcd_debugging_mvcc_current_revision"), stored.Sum("etcd_debugging_mvcc_watcher_total"), ran.Sum("atoll_controller_runs_total")}
	}
	before := create("old", siblings)
	after := create("new", added)
	equal(t, "writes to etcd", after.writes-before.writes, added*writesEach)
	equal(t, "watches on etcd", after.watches, 1)
	if runs := after.runs - before.runs; runs < added || runs > added*runsEach {
		t.Errorf("%d workspaces beside %d took %v runs of controllers, want at most %d each", added, siblings, runs, runsEach)
	}
}
