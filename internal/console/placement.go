package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/view"
)

const (
	linesPerPage   = 50
	changesPerPage = 10
	maxDiffLines   = 400
	// diffLifetime is how long a diff is shown while the copies' states stay the same. Each costs the member a dry run.
	diffLifetime = 10 * time.Second
)

// heading names a placement on its pages.
type heading struct {
	Name, Href, YAML string
	Rollout          *rolloutRow
}

func headingOf(at place, p report.Placement) heading {
	namespace, name := p.Object.Namespace, p.Object.Name
	h := heading{Name: localName(namespace, name), Href: at.placement(namespace, name), YAML: at.object(placementResource(namespace), namespace, name)}
	if p.Object.Status.Rollout != nil {
		h.Rollout = new(rolloutRowOf(at, p))
	}
	return h
}

func localName(namespace, name string) string { return strings.TrimPrefix(namespace+"/"+name, "/") }

func placementResource(namespace string) schema.GroupVersionResource {
	if namespace == "" {
		return fleetv1.ClusterPlacementResource
	}
	return fleetv1.PlacementResource
}

// placementQuery names the page's placement, and its cluster if it has one, to the hub's live views.
func (v *visit) placementQuery() url.Values {
	namespace, name := v.named()
	return url.Values{
		report.KindParameter: {strings.TrimSuffix(placementResource(namespace).Resource, "s")}, report.NamespaceParameter: {namespace},
		report.NameParameter: {name}, report.ClusterParameter: {v.request.PathValue("cluster")},
	}
}

func (v *visit) placement() (report.Placement, error) {
	namespace, name := v.named()
	status, err := ask[report.Status](v, v.api, call{path: route(report.StatusPath), query: v.placementQuery()})
	if err != nil {
		return report.Placement{}, err
	}
	if i := slices.IndexFunc(status.Placements, func(p report.Placement) bool { return p.Object.Namespace == namespace }); i >= 0 {
		return status.Placements[i], nil
	}
	// The view leaves out what the user may not see. The object itself tells that from what does not exist.
	_, err = ask[struct{}](v, v.api, call{path: resourcePath(placementResource(namespace), namespace, name)})
	return report.Placement{}, cmp.Or(err, refusal(http.StatusServiceUnavailable, "the hub has yet to look at %s", report.NameOf(namespace, name)))
}

type workloadRow struct {
	report.Workload
	ReadyText string
}

type placementView struct {
	heading
	Badge         badge
	Objects       int
	Tally         tally
	Remarks       remarks
	Search        search
	Cells         []cell
	Pager         pager
	Workloads     []workloadRow
	WorkloadPager pager
}

func placementPage(v *visit) (any, error) {
	p, err := v.placement()
	if err != nil {
		return nil, err
	}
	page := placementView{heading: headingOf(v.at, p), Badge: placementBadge(p), Objects: int(p.Object.Status.SelectedObjects), Remarks: remarksOf(p.Findings), Search: v.search("q")}
	v.title = page.Name
	for cluster, c := range cellsOf(p) {
		if page.Tally[c.Tone]++; page.Search.finds(cluster) {
			c.Cluster, c.Href = cluster, v.at.cell(p.Object.Namespace, p.Object.Name, cluster)
			page.Cells = append(page.Cells, c)
		}
	}
	slices.SortFunc(page.Cells, func(a, b cell) int { return cmp.Or(cmp.Compare(b.Tone, a.Tone), cmp.Compare(a.Cluster, b.Cluster)) })
	page.Cells, page.Pager = paged(v, "page", "cluster", linesPerPage, page.Cells)
	p.Workloads, page.WorkloadPager = paged(v, "workloads", "workload", linesPerPage, p.Workloads)
	for _, w := range p.Workloads {
		page.Workloads = append(page.Workloads, workloadRow{w, view.ReadyPods(w)})
	}
	return page, nil
}

type copyRow struct {
	Badge                         badge
	Object, Detail, Wanted, Found string
}

type changeView struct {
	Headline string
	Lines    []line
	More     int
}

// difference is between what is found on a cluster and what is wanted there.
type difference struct {
	report.Diff
	Problem string
}

type cellView struct {
	heading
	Cell        cell
	Selected    bool
	ClusterHref string
	Remarks     remarks
	Copies      []copyRow
	Pager       pager
	Changes     []changeView
	ChangePager pager
	// Uncompared says why Changes may be incomplete.
	Uncompared  remarks
	DiffProblem string
}

func cellPage(v *visit) (any, error) {
	p, err := v.placement()
	if err != nil {
		return nil, err
	}
	cluster := v.request.PathValue("cluster")
	page := cellView{heading: headingOf(v.at, p), ClusterHref: v.at.Page("clusters", cluster), Remarks: remarksOf(p.Findings)}
	page.Cell, page.Selected = cellsOf(p)[cluster]
	page.Cell.Cluster, v.title = cluster, page.Name+" on "+cluster
	for _, c := range p.Copies {
		page.Copies = append(page.Copies, copyRowOf(v.at, cluster, c))
	}
	slices.SortStableFunc(page.Copies, func(a, b copyRow) int { return cmp.Compare(b.Badge.Tone, a.Badge.Tone) })
	page.Copies, page.Pager = paged(v, "page", "object", linesPerPage, page.Copies)

	diff := remember(v.memory, "diff", fmt.Sprint(p.Copies, p.Findings), diffLifetime, func() difference {
		// The question is what differs, and not what the placement's policies would let the hub change.
		diff, err := ask[report.Diff](v, v.api, call{path: route(report.DiffPath), query: v.placementQuery(), body: report.Proposal{Adopt: true, Correct: true}})
		return difference{diff, problem(err)}
	})
	page.DiffProblem, page.Uncompared = diff.Problem, remarksOf(diff.Findings)
	diff.Changes, page.ChangePager = paged(v, "changes", "change", changesPerPage, diff.Changes)
	for _, change := range diff.Changes {
		hunks, err := view.Hunks(change)
		if err != nil {
			return nil, err
		}
		lines, more := first(diffLines(hunks), maxDiffLines)
		page.Changes = append(page.Changes, changeView{headline(change), lines, more})
	}
	return page, nil
}

func headline(change report.Change) string {
	return change.Object + " " + cmp.Or(change.Message, map[report.Action]string{
		report.Create: "is not there", report.Adopt: "is there, and is not this workspace's copy",
		report.Delete: "is there, and is no longer wanted", report.Orphan: "is there, and is no longer wanted",
	}[change.Action], "differs")
}

func copyRowOf(at place, cluster string, c report.Copy) copyRow {
	row := copyRow{Badge: badge{max(ready, toneOfLevel(c.Level)), c.State}, Object: c.Object, Detail: c.Detail}
	switch {
	case c.State == report.StateUnreachable:
		row.Badge.Tone = unknown
	case c.Level == report.Unhealthy:
		row.Badge = unhealthy.Badge()
	}
	row.Wanted = at.object(schema.GroupVersionResource(c.Resource), c.Namespace, c.Name)
	row.Found = row.Wanted + "?" + url.Values{"cluster": {cluster}}.Encode()
	return row
}

// line is one of a listing. Key is the part of it that is set apart.
type line struct{ Class, Key, Text string }

func diffLines(hunks string) (lines []line) {
	for text := range strings.Lines(hunks) {
		lines = append(lines, line{Class: map[byte]string{'+': "added", '-': "removed", '@': "hunk"}[text[0]], Text: clip(strings.TrimSuffix(text, "\n"))})
	}
	return lines
}
