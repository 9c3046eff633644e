package placements

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
)

// The states of an object on a cluster, beside delivery's own.
const (
	stateUnreachable = "Unreachable"
	stateUnwanted    = "Unwanted"
	stateNotSelected = "NotSelected"
)

// trace is all that bears on where one object went.
type trace struct {
	object    delivery.ObjectID
	exists    bool
	exclusion string
	// joined is empty for a user who may not list Clusters.
	joined     []*fleetv1.Cluster
	placements []tracedPlacement
	leftovers  []delivery.Leftover
}

type tracedPlacement struct {
	*fleetv1.Placement
	survey  survey
	selects bool
}

func (t trace) explain() report.Explanation {
	rows := t.whereabouts()
	explanation := report.Explanation{Summary: t.object.String() + " " + t.verdict(rows), Clusters: rows}
	for _, placement := range t.placements {
		explanation.Placements = append(explanation.Placements, placement.describe())
	}
	return explanation
}

func (t trace) verdict(rows []report.Whereabouts) string {
	var wanted, delivered int
	for _, row := range rows {
		if row.State != stateNotSelected && row.State != stateUnwanted {
			wanted++
		}
		if row.State == string(delivery.Delivered) {
			delivered++
		}
	}
	switch {
	case !t.exists:
		return "is no longer in this workspace"
	case t.exclusion != "":
		return "goes nowhere: " + t.exclusion
	case len(t.placements) == 0:
		return "goes nowhere: there is no Placement in namespace " + t.object.Home()
	case !slices.ContainsFunc(t.placements, func(p tracedPlacement) bool { return p.selects }):
		return "goes nowhere: no Placement in namespace " + t.object.Home() + " selects it"
	case wanted == 0:
		return "goes nowhere: the Placements that select it select no cluster"
	case delivered == wanted:
		return "is delivered to " + plural(wanted, "cluster")
	default:
		return fmt.Sprintf("is delivered to %d of %s", delivered, plural(wanted, "cluster"))
	}
}

func (p tracedPlacement) describe() string {
	parts := []string{"placement " + p.Name + " selects it"}
	if !p.selects {
		var entries []string
		for _, entry := range p.Spec.Resources[:min(len(p.Spec.Resources), maxInMessage)] {
			entries = append(entries, describeEntry(entry))
		}
		if more := len(p.Spec.Resources) - len(entries); more > 0 {
			entries = append(entries, fmt.Sprintf("%d more", more))
		}
		parts[0] = "placement " + p.Name + " does not select it: its resources are " + strings.Join(entries, ", ")
	}
	for _, mistake := range p.survey.plan.mistakes {
		parts = append(parts, mistake.Message)
	}
	return strings.Join(parts, "; ")
}

func describeEntry(entry fleetv1.ResourceSelector) string {
	switch {
	case entry.Name != "":
		return entry.Kind + " " + entry.Name
	case entry.LabelSelector != nil:
		return "any " + entry.Kind + " with " + metav1.FormatLabelSelector(entry.LabelSelector)
	default:
		return "any " + entry.Kind
	}
}

// whereabouts returns a row for each cluster that has, should have or was passed over for the object.
func (t trace) whereabouts() []report.Whereabouts {
	rows := map[string]report.Whereabouts{}
	selecting := slices.DeleteFunc(slices.Clone(t.placements), func(p tracedPlacement) bool { return !p.selects })
	for _, cluster := range t.joined {
		var reasons []string
		for _, placement := range selecting {
			reasons = append(reasons, "placement "+placement.Name+": "+selection.WhyPassedOver(placement.Spec.Clusters, cluster))
		}
		if len(reasons) > 0 {
			rows[cluster.Name] = report.Whereabouts{Cluster: cluster.Name, State: stateNotSelected, Detail: strings.Join(reasons, "; ")}
		}
	}
	for _, leftover := range t.leftovers {
		name := leftover.Copy.Cluster.Name
		rows[name] = report.Whereabouts{Cluster: name, State: stateUnwanted, Detail: leftover.Message}
	}
	for _, placement := range selecting {
		for _, cluster := range placement.survey.clusters {
			if i := slices.IndexFunc(cluster.copies, func(c copySurvey) bool { return c.object == t.object }); i >= 0 {
				rows[cluster.name] = cluster.whereabouts(cluster.copies[i])
			}
		}
	}
	calm := []string{string(delivery.Delivered), stateNotSelected}
	return slices.SortedFunc(maps.Values(rows), func(a, b report.Whereabouts) int {
		return cmp.Or(cmp.Compare(slices.Index(calm, a.State), slices.Index(calm, b.State)), cmp.Compare(a.Cluster, b.Cluster))
	})
}

func (c clusterSurvey) whereabouts(surveyed copySurvey) report.Whereabouts {
	if !c.member.Reachable {
		return report.Whereabouts{Cluster: c.name, State: stateUnreachable, Detail: cmp.Or(c.member.Problem, stillConnecting)}
	}
	var details []string
	for _, finding := range surveyed.findings(c.name) {
		details = append(details, finding.Message)
	}
	return report.Whereabouts{Cluster: c.name, State: string(surveyed.current().State), Detail: strings.Join(details, "; ")}
}
