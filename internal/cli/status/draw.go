package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/printers"

	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/view"
)

// maxLines bounds a view that is not wide.
const maxLines = 20

// canvas collects a view. Clusters of which the same is true share a line, unless it is wide.
type canvas struct {
	strings.Builder
	wide bool
}

// Draw writes the state of Placements: trouble first, and clusters that are alike on one line.
func Draw(w io.Writer, status report.Status, wide bool) error {
	c := &canvas{wide: wide}
	placements := slices.Clone(status.Placements)
	slices.SortStableFunc(placements, func(a, b report.Placement) int { return cmp.Compare(view.ProgressOf(a), view.ProgressOf(b)) })
	for _, placement := range placements {
		c.placement(placement)
	}
	if len(status.Leftovers) > 0 {
		c.heading("copies that no placement wants")
		c.findings(status.Leftovers)
	}
	return c.writeTo(w)
}

// DrawExplanation writes where an object went.
func DrawExplanation(w io.Writer, explanation report.Explanation) error {
	c := &canvas{}
	c.heading(explanation.Summary)
	for _, line := range explanation.Placements {
		fmt.Fprintf(c, "  %s\n", line)
	}
	var rows [][]string
	for _, row := range explanation.Clusters {
		rows = append(rows, []string{row.Cluster, row.State, cmp.Or(row.Detail, "-")})
	}
	c.table([]string{"CLUSTER", "STATE", "DETAIL"}, c.fold(rows))
	return c.writeTo(w)
}

func (c *canvas) placement(placement report.Placement) {
	c.heading(fmt.Sprintf("%s: %s", placement.Name(), view.ProgressOf(placement)))
	c.findings(placement.Findings)
	var rows [][]string
	for _, cluster := range placement.Clusters {
		objects := view.Wanted(placement, cluster.Name)
		rows = append(rows, []string{cluster.Name, fmt.Sprintf("%d/%d", cluster.Delivered, objects), fmt.Sprintf("%d/%d", cluster.Ready, objects)})
	}
	c.table([]string{"CLUSTER", "DELIVERED", "READY"}, c.fold(rows))

	rows = nil
	for _, w := range placement.Workloads {
		rows = append(rows, []string{w.Object, fmt.Sprintf("%d/%d", w.Updated, w.Desired), view.ReadyPods(w)})
	}
	c.table([]string{"PODS ON ALL CLUSTERS", "UP-TO-DATE", "READY"}, rows)
}

func (c *canvas) heading(text string) {
	if c.Len() > 0 {
		c.WriteString("\n")
	}
	c.WriteString(text + "\n")
}

func (c *canvas) findings(findings []report.Finding) {
	var rows [][]string
	for _, finding := range findings {
		rows = append(rows, []string{finding.Cluster, strings.ToLower(string(finding.Level)), finding.Text()})
	}
	rows = c.fold(rows)
	for i, row := range rows {
		if i == maxLines && !c.wide {
			fmt.Fprintf(c, "  and %d more; -o wide shows all\n", len(rows)-i)
			break
		}
		if clusters := row[0]; clusters != "" {
			row[2] = clusters + ": " + row[2]
		}
		fmt.Fprintf(c, "  %-9s  %s\n", row[1], row[2])
	}
}

func (c *canvas) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	c.WriteString("\n")
	table := printers.GetNewTabWriter(c)
	for _, row := range slices.Insert(rows, 0, header) {
		fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
	}
	_ = table.Flush() // A strings.Builder does not fail.
}

// fold joins the rows that differ only in their first cell, unless the view is wide.
func (c *canvas) fold(rows [][]string) [][]string {
	if c.wide {
		return rows
	}
	return view.Fold(rows)
}

// writeTo writes the view, in which a member's words cannot drive the terminal.
func (c *canvas) writeTo(w io.Writer) error {
	return printers.WriteEscaped(w, c.String())
}
