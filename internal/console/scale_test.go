package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	directoryv1 "github.com/atoll-dev/atoll/api/directory/v1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

// maxPage is what no page may exceed, whatever the size of the fleet.
const maxPage = 256 << 10

func readyCluster(name string) fleetv1.Cluster {
	cluster := fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
	cluster.Status.Conditions = []metav1.Condition{{Type: fleetv1.ClusterReady, Status: metav1.ConditionTrue, Reason: fleetv1.ReasonReachable}}
	return cluster
}

func readyPlacement(name string, clusters ...fleetv1.Cluster) report.Placement {
	p := report.Placement{Object: &fleetv1.Placement{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}}
	p.Object.Status.SelectedObjects = 4
	p.Object.Status.Conditions = []metav1.Condition{{Type: fleetv1.PlacementReady, Status: metav1.ConditionTrue}}
	for _, cluster := range clusters {
		p.Clusters = append(p.Clusters, fleetv1.PlacementCluster{Name: cluster.Name, Delivered: 4, Ready: 4})
	}
	return p
}

// largeFleet is 100 placements on 1,000 clusters. The last has a conflict on the last.
func (f *fixture) largeFleet() report.Status {
	var clusters []fleetv1.Cluster
	for i := range 1000 {
		clusters = append(clusters, readyCluster(fmt.Sprintf("edge-%03d", i)))
	}
	var status report.Status
	for i := range 100 {
		status.Placements = append(status.Placements, readyPlacement(fmt.Sprintf("app-%02d", i), clusters...))
	}
	status.Placements[99].Findings = []report.Finding{{Level: report.Trouble, Cluster: "edge-999", Object: "configmap shop/web", Message: "was not made by Atoll"}}
	f.answer(shopAPI+report.StatusPath, status)
	f.answer(fleetAPI+"/clusters", itemsOf(clusters...))
	return status
}

// bounded gets a page, and checks its size and how many requests it took.
func (f *fixture) bounded(address string, requests int) string {
	f.Helper()
	page := f.get(address, http.StatusOK)
	asked := len(f.asked())
	if f.Logf("%s: %d KiB, %d requests", address, len(page)>>10, asked); len(page) > maxPage || asked > requests {
		f.Fatalf("want at most %d KiB and %d requests", maxPage>>10, requests)
	}
	return page
}

func TestAThousandClustersByAHundredPlacementsMakeSmallPagesWithTroubleFirst(t *testing.T) {
	t.Parallel()
	f := signedIn(t)
	status := f.largeFleet()

	grid := f.bounded(shop, 2)
	if cell := regexp.MustCompile(`<a class="cell (\w+)" href="([^"]+)"`).FindStringSubmatch(grid); cell[1] != "trouble" || cell[2] != shop+"placements/shop/app-99/edge-999" {
		t.Errorf("the first cell is %q", cell[0])
	}
	f.has(grid, "100 placements on 1,000 clusters", "<b>99,999</b>", "1–25 of 100 placements", "1–30 of 1,000 clusters", "was not made by Atoll")
	f.has(f.bounded(shop+"?page=4&columns=999", 2), "app-98/edge-998", "76–100 of", "991–1,000 of")
	f.has(f.bounded(shop+"?q=app-42&clusters=edge-777", 2), "app-42/edge-777")

	// Only the members that are shown are asked for their nodes.
	f.has(f.bounded(shop+"clusters", 2+25), "1–25 of 1,000 clusters")
	f.answer(shopAPI+report.StatusPath, report.Status{Placements: status.Placements[99:]})
	f.has(f.bounded(shop+"placements/shop/app-99", 1), "edge-999", "edge-000", "1–50 of 1,000 clusters")

	stage := report.Stage{Name: "all", State: "rolling out"}
	for _, cluster := range status.Placements[0].Clusters {
		stage.Clusters = append(stage.Clusters, report.StageCluster{Name: cluster.Name, Revision: "b", Ready: cluster.Name != "edge-999"})
	}
	f.answer(shopAPI+report.RolloutStatusPath, report.Rollout{RolloutSummary: fleetv1.RolloutSummary{Revision: "b"}, Stages: []report.Stage{stage}})
	f.has(f.bounded(shop+"rollouts/shop/app-99", 5), "1000 of 1000 updated, 999 ready", "edge-999", "edge-000", "and 976 more")
}

func TestTenThousandWorkspacesMakeSmallPagesInATreeOfAnyShape(t *testing.T) {
	t.Parallel()
	for shape, pathOf := range map[string]func(int) string{
		"flat":   func(i int) string { return fmt.Sprintf("root:team-%04d", i) },
		"square": func(i int) string { return fmt.Sprintf("root:org-%02d:team-%04d", i/100, i) },
		"deep":   func(i int) string { return fmt.Sprintf("root:a%d:b%d:c%d:team-%04d", i/1000, i/100%10, i/10%10, i) },
	} {
		t.Run(shape, func(t *testing.T) {
			f := signedIn(t)
			var list directoryv1.List
			for i := range 10000 {
				list.Items = append(list.Items, directoryv1.Entry{Path: pathOf(i), Type: "root:team", Phase: "Ready"})
			}
			f.answer("/clusters/root"+directoryv1.Path, list)
			last := pathOf(9999)

			f.has(f.bounded("/console/", 1), "10,000 workspaces", "10,000 below")
			f.has(f.bounded("/console/?q=team", 1), "1–100 of 10,000 workspaces")
			f.has(f.bounded("/console/?q=TEAM+9999", 1), `href="/console/w/`+last+`/"`)
			f.has(f.bounded("/console/?page=100&under="+last[:strings.LastIndex(last, ":")], 1), `href="/console/w/`+last+`/"`)
		})
	}
}

// BenchmarkLargeGrid reports what the page costs as a multiple of decoding the hub's answer, which any client must.
func BenchmarkLargeGrid(b *testing.B) {
	f := signedIn(b)
	answer, err := json.Marshal(f.largeFleet())
	if err != nil {
		b.Fatal(err)
	}
	var decoding, drawing time.Duration
	for b.Loop() {
		began := time.Now()
		if err := json.Unmarshal(answer, &report.Status{}); err != nil {
			b.Fatal(err)
		}
		decoded := time.Now()
		f.get(shop, http.StatusOK)
		decoding, drawing = decoding+decoded.Sub(began), drawing+time.Since(decoded)
	}
	b.ReportMetric(drawing.Seconds()/decoding.Seconds(), "page/decoding")
}
