package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/view"
)

const (
	rowsPerPage    = 25
	columnsPerPage = 30
	// roomyColumns is how many columns leave room for words in a cell.
	roomyColumns = 8
	maxCauses    = 8
)

// cell is one placement on one cluster.
type cell struct {
	Tone                     tone
	Delivered, Ready, Wanted int32
	// Cause is the gravest finding.
	Cause         string
	Cluster, Href string
}

// Label says all that the cell's colour and mark do.
func (c cell) Label() string {
	if c.Cause != "" {
		return fmt.Sprintf("%s: %.160s", c.Tone.Word(), c.Cause)
	}
	return fmt.Sprintf("%s: %d of %d ready", c.Tone.Word(), c.Ready, c.Wanted)
}

// Words fit in a roomy cell.
func (c cell) Words() string {
	if c.Tone == unknown {
		return "unknown"
	}
	return fmt.Sprintf("%d/%d", c.Ready, c.Wanted)
}

// cellsOf returns a cell for each cluster that a placement selects, or still has business on.
func cellsOf(p report.Placement) map[string]cell {
	cells := make(map[string]cell, len(p.Clusters))
	for _, counts := range p.Clusters {
		c := cell{Delivered: counts.Delivered, Ready: counts.Ready, Wanted: view.Wanted(p, counts.Name)}
		switch {
		case c.Delivered < c.Wanted:
			c.Tone = waiting
		case c.Ready < c.Wanted:
			c.Tone = unhealthy
		case c.Wanted > 0:
			c.Tone = ready
		}
		cells[counts.Name] = c
	}
	for _, name := range p.Retiring {
		c := cells[name]
		c.Tone, c.Cause = max(c.Tone, waiting), "keeps its copies until their replacements are ready"
		cells[name] = c
	}
	for _, finding := range p.Findings {
		if c, t := cells[finding.Cluster], toneOfFinding(finding); finding.Cluster != "" && t != idle && (t > c.Tone || c.Cause == "") {
			c.Tone, c.Cause = max(c.Tone, t), finding.Text()
			cells[finding.Cluster] = c
		}
	}
	return cells
}

// tally counts cells by tone.
type tally [trouble + 1]int

// Ready counts the cells that are.
func (t tally) Ready() int { return t[ready] }

// compare puts the one with more trouble first. How much is well makes no difference.
func (t tally) compare(other tally) int {
	for tone := trouble; tone > ready; tone-- {
		if t[tone] != other[tone] {
			return cmp.Compare(other[tone], t[tone])
		}
	}
	return 0
}

// share is a tone's part of a tally, with its place in a bar of width 100.
type share struct {
	Tone         tone
	Count        int
	Start, Width float64
}

// Shares returns the tones that a copy can have, the gravest first. In a bar, the smallest is still seen.
func (t tally) Shares() []share {
	var shares []share
	var total, start float64
	for _, n := range t[ready:] {
		total += float64(n)
	}
	for tone := trouble; tone > idle; tone-- {
		s := share{Tone: tone, Count: t[tone], Start: start}
		if s.Count > 0 {
			s.Width = min(100-start, max(4, 100*float64(s.Count)/total))
		}
		shares, start = append(shares, s), start+s.Width
	}
	return shares
}

type gridRow struct {
	Namespace, Name, Href string
	Badge                 badge
	Rollout               *rolloutRow
	Tally                 tally
	Clusters              int
	// Cells has one for each column that is shown. Those where the placement has nothing lack an Href.
	Cells    []cell
	all      map[string]cell
	findings []report.Finding
}

// cause is the gravest thing that is said of a placement.
type cause struct {
	remark
	Placement link
}

type causes struct {
	List []cause
	More int
}

type gridColumn struct {
	Name, Href string
	// Badge is set for a cluster that is not ready.
	Badge  badge
	labels string
	tally  tally
}

type grid struct {
	Search, ClusterSearch search
	Placements, Clusters  int
	// Unlisted says why clusters without a placement are missing.
	Unlisted              string
	Tally                 tally
	Rows                  []gridRow
	Columns               []*gridColumn
	RowPager, ColumnPager pager
	Roomy                 bool
	Causes                causes
	Leftovers             remarks
}

// overview returns all placements in brief, on one cluster or else on all.
func (v *visit) overview(cluster string) (report.Status, error) {
	return ask[report.Status](v, v.api, call{path: route(report.StatusPath), query: url.Values{report.BriefParameter: {"true"}, report.ClusterParameter: {cluster}}})
}

func fleetPage(v *visit) (any, error) {
	v.title = "Fleet"
	status, err := v.overview("")
	if err != nil {
		return nil, err
	}
	clusters, err := list[fleetv1.Cluster](v, v.api, fleetv1.ClusterResource)
	if mayPass(err) {
		return nil, err
	}
	g := grid{Search: v.search("q"), ClusterSearch: v.search("clusters"), Placements: len(status.Placements), Unlisted: problem(err), Leftovers: remarksOf(status.Leftovers)}
	columns := map[string]*gridColumn{}
	for _, cluster := range clusters {
		columns[cluster.Name] = &gridColumn{Name: cluster.Name, Href: v.at.Page("clusters", cluster.Name), labels: labels.FormatLabels(cluster.Labels)}
		if b := clusterBadge(cluster); b.Tone != ready {
			columns[cluster.Name].Badge = b
		}
	}
	for _, p := range status.Placements {
		g.add(v.at, p, columns)
	}
	g.Clusters = len(columns)
	g.Columns = slices.DeleteFunc(slices.Collect(maps.Values(columns)), func(c *gridColumn) bool { return !g.ClusterSearch.finds(c.Name, c.labels) })
	g.arrange(v)
	return g, nil
}

// add counts a placement's cells, and gives it a row if it is searched for.
func (g *grid) add(at place, p report.Placement, columns map[string]*gridColumn) {
	namespace, name := p.Object.Namespace, p.Object.Name
	row := gridRow{Namespace: namespace, Name: name, Href: at.placement(namespace, name), Badge: placementBadge(p), all: cellsOf(p), findings: p.Findings}
	if summary := p.Object.Status.Rollout; summary != nil && summary.Phase != fleetv1.RolloutComplete {
		row.Rollout = new(rolloutRowOf(at, p))
	}
	wanted := g.Search.finds(p.Name())
	for cluster, c := range row.all {
		if columns[cluster] == nil {
			columns[cluster] = &gridColumn{Name: cluster}
		}
		g.Tally[c.Tone]++
		row.Tally[c.Tone]++
		if wanted {
			columns[cluster].tally[c.Tone]++
		}
	}
	if row.Clusters = len(row.all); wanted {
		g.Rows = append(g.Rows, row)
	}
}

// arrange puts trouble first in both directions, and fills the part that is shown.
func (g *grid) arrange(v *visit) {
	slices.SortFunc(g.Rows, func(a, b gridRow) int {
		return cmp.Or(cmp.Compare(b.Badge.Tone, a.Badge.Tone), a.Tally.compare(b.Tally), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(g.Columns, func(a, b *gridColumn) int {
		return cmp.Or(a.tally.compare(b.tally), cmp.Compare(b.Badge.Tone, a.Badge.Tone), cmp.Compare(a.Name, b.Name))
	})
	g.explain()
	g.Rows, g.RowPager = paged(v, "page", "placement", rowsPerPage, g.Rows)
	g.Columns, g.ColumnPager = paged(v, "columns", "cluster", columnsPerPage, g.Columns)
	g.Roomy = len(g.Columns) <= roomyColumns
	for i, row := range g.Rows {
		for _, column := range g.Columns {
			c, placed := row.all[column.Name]
			if c.Cluster = column.Name; placed {
				c.Href = v.at.cell(row.Namespace, row.Name, column.Name)
			}
			g.Rows[i].Cells = append(g.Rows[i].Cells, c)
		}
	}
}

// explain gives the causes of the first rows that waiting will not cure.
func (g *grid) explain() {
	for _, row := range g.Rows {
		switch {
		case row.Badge.Tone <= waiting:
		case len(g.Causes.List) == maxCauses:
			g.Causes.More++
		default:
			gravest := slices.DeleteFunc(row.findings, func(f report.Finding) bool { return toneOfFinding(f) != row.Badge.Tone })
			if found := remarksOf(gravest).List; len(found) > 0 {
				g.Causes.List = append(g.Causes.List, cause{found[0], link{localName(row.Namespace, row.Name), row.Href}})
			}
		}
	}
}
