package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

// The bounds of a view that is not wide.
const (
	maxLines = 20
	maxNames = 6
)

// canvas collects a view. Clusters of which the same is true share a line, unless it is wide.
type canvas struct {
	strings.Builder
	wide bool
}

// Draw writes the state of Placements: trouble first, and clusters that are alike on one line.
func Draw(w io.Writer, status report.Status, wide bool) error {
	c := &canvas{wide: wide}
	placements := slices.Clone(status.Placements)
	slices.SortStableFunc(placements, func(a, b report.Placement) int { return cmp.Compare(progressOf(a), progressOf(b)) })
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

// progress is how far a Placement has come.
type progress int

const (
	undelivered progress = iota
	unknown
	delivered
	ready
)

func (p progress) String() string {
	return [...]string{"not delivered", "not known to be delivered", "delivered, not ready", "delivered and ready"}[p]
}

func progressOf(placement report.Placement) progress {
	switch conditions := placement.Object.Status.Conditions; {
	case meta.IsStatusConditionTrue(conditions, fleetv1.PlacementReady):
		return ready
	case meta.IsStatusConditionTrue(conditions, fleetv1.PlacementDelivered):
		return delivered
	case meta.IsStatusConditionPresentAndEqual(conditions, fleetv1.PlacementDelivered, metav1.ConditionUnknown):
		return unknown
	default:
		return undelivered
	}
}

func (c *canvas) placement(placement report.Placement) {
	c.heading(fmt.Sprintf("%s: %s", placement.Name(), progressOf(placement)))
	c.findings(placement.Findings)
	var rows [][]string
	for _, cluster := range placement.Clusters {
		objects, differs := placement.Wanted[cluster.Name]
		if !differs {
			objects = placement.Object.Status.SelectedObjects
		}
		rows = append(rows, []string{cluster.Name, fmt.Sprintf("%d/%d", cluster.Delivered, objects), fmt.Sprintf("%d/%d", cluster.Ready, objects)})
	}
	c.table([]string{"CLUSTER", "DELIVERED", "READY"}, c.fold(rows))

	rows = nil
	for _, w := range placement.Workloads {
		ready := fmt.Sprintf("%d/%d", w.Ready, w.Desired)
		if w.Unseen > 0 {
			ready += fmt.Sprintf(", and unknown on %d of the clusters", w.Unseen)
		}
		rows = append(rows, []string{w.Object, fmt.Sprintf("%d/%d", w.Updated, w.Desired), ready})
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

// fold joins the rows that differ only in their first cell, a cluster's name.
func (c *canvas) fold(rows [][]string) [][]string {
	if c.wide {
		return rows
	}
	var folded [][]string
	clusters := map[string][]string{}
	rest := func(row []string) string { return strings.Join(row[1:], "\t") }
	for _, row := range rows {
		if clusters[rest(row)] == nil {
			folded = append(folded, row)
		}
		clusters[rest(row)] = append(clusters[rest(row)], row[0])
	}
	for _, row := range folded {
		names := clusters[rest(row)]
		row[0] = strings.Join(names[:min(len(names), maxNames)], ", ")
		if more := len(names) - maxNames; more > 0 {
			row[0] += fmt.Sprintf(" and %d more", more)
		}
	}
	return folded
}

// writeTo writes the view, in which a member's words cannot drive the terminal.
func (c *canvas) writeTo(w io.Writer) error {
	return printers.WriteEscaped(w, c.String())
}
