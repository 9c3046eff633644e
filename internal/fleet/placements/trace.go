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
)

// The states of an object on a cluster, beside delivery's own.
const (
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
	*choice
	decision fleetv1.ClusterDecision
	survey   survey
	// hidden is set on a ClusterPlacement that the user may not read.
	hidden  bool
	selects bool
	pick    pick
	// neededBy are the workloads that bring the object along.
	neededBy  []string
	allotment allotment
}

func (p tracedPlacement) title() string {
	switch {
	case p.hidden:
		return "a clusterplacement"
	case p.whole != nil:
		return "clusterplacement " + p.Name
	default:
		return "placement " + p.Name
	}
}

// reason says why the object goes to a cluster, or does not.
func (p tracedPlacement) reason(cluster *fleetv1.Cluster) string {
	why := p.explain(cluster, p.decision)
	switch a := p.allotment; {
	case p.hidden:
		return p.title() + " decides"
	case has(p.decision.Retiring, cluster.Name):
		why += ", and keeps its copy until the replacement is ready"
	case !has(p.decision.Chosen, cluster.Name):
	case !p.pick.goesTo(cluster.Name):
		why = "no workload names it there"
	case has(a.spared, cluster.Name):
		why = "the hook has finished, and is not one that an install runs"
	case a.only == cluster.Name:
		why += ", and it was picked to run the Job once"
	case a.only != "":
		why = "the Job runs once, on " + a.only
	case a.division != nil:
		why += fmt.Sprintf("; %d of %d replicas, at weight %d", a.division.Shares[cluster.Name], sum(a.division.Shares),
			weigh(p.Spec.Replicas, target{cluster: cluster.Name, labels: cluster.Labels}).Weight)
	}
	return p.title() + ": " + why
}

// awaitsRevision reports whether a cluster that has no copy would have one but for a rollout.
func (p tracedPlacement) awaitsRevision(cluster clusterSurvey) bool {
	only := p.allotment.only
	return !p.pick.hook && cluster.selected && p.pick.goesTo(cluster.name) && (only == "" || only == cluster.name) &&
		p.survey.rollout != nil && p.survey.rollout.Phase != fleetv1.RolloutComplete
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
	case t.object.Home() == "" && !slices.ContainsFunc(t.placements, func(p tracedPlacement) bool { return p.selects }):
		return "goes nowhere: it is cluster-scoped, and no ClusterPlacement selects it"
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
	parts := []string{p.title() + " selects it"}
	switch {
	case p.hidden:
		return parts[0]
	case !p.selects:
		parts[0] = p.title() + " does not select it: its resources are " + abridge(p.selectors())
	case p.pick.neededOn != nil:
		parts[0] = p.title() + " brings it along for " + abridge(slices.Compact(slices.Sorted(slices.Values(p.neededBy))))
	}
	for _, finding := range atLevel(p.survey.plan.allFindings(), report.Trouble, report.Waiting) {
		parts = append(parts, finding.Message)
	}
	return strings.Join(parts, "; ")
}

func (p tracedPlacement) selectors() (entries []string) {
	for _, entry := range p.Spec.Resources {
		entries = append(entries, describeEntry(entry))
	}
	for _, entry := range p.survey.plan.scope.resources {
		if entry.Kind == delivery.AnyKind {
			entries = append(entries, "namespace "+entry.Namespace)
		}
	}
	if release := p.survey.plan.scope.release; release != nil {
		entries = append(entries, "Helm release "+release.key.Local())
	}
	return entries
}

func abridge(entries []string) string {
	if more := len(entries) - maxInMessage; more > 0 {
		entries = append(entries[:maxInMessage], fmt.Sprintf("%d more", more))
	}
	return cmp.Or(strings.Join(entries, ", "), "none that exist")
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
	for _, leftover := range t.leftovers {
		name := leftover.Copy.Cluster.Name
		rows[name] = report.Whereabouts{Cluster: name, State: stateUnwanted, Detail: leftover.Message}
	}
	for _, placement := range selecting {
		for _, cluster := range placement.survey.clusters {
			i := slices.IndexFunc(cluster.copies, func(c copySurvey) bool { return c.object == t.object })
			// Of two placements, the one that has the copy tells of it.
			if _, told := rows[cluster.name]; i >= 0 && (!told || cluster.copies[i].observed.State != delivery.Conflict) {
				rows[cluster.name] = cluster.whereabouts(cluster.copies[i])
			} else if !told && placement.awaitsRevision(cluster) {
				rows[cluster.name] = report.Whereabouts{Cluster: cluster.name, State: string(delivery.Pending), Detail: "is not in that cluster's revision"}
			}
		}
	}
	for _, cluster := range t.joined {
		row := cmp.Or(rows[cluster.Name], report.Whereabouts{Cluster: cluster.Name, State: stateNotSelected})
		for _, placement := range selecting {
			row.Detail = strings.TrimPrefix(row.Detail+"; "+placement.reason(cluster), "; ")
			rows[cluster.Name] = row
		}
	}
	calm := []string{string(delivery.Delivered), stateNotSelected}
	return slices.SortedFunc(maps.Values(rows), func(a, b report.Whereabouts) int {
		return cmp.Or(cmp.Compare(slices.Index(calm, a.State), slices.Index(calm, b.State)), cmp.Compare(a.Cluster, b.Cluster))
	})
}

func (c clusterSurvey) whereabouts(surveyed copySurvey) report.Whereabouts {
	if !c.member.Reachable {
		return report.Whereabouts{Cluster: c.name, State: report.StateUnreachable, Detail: cmp.Or(c.member.Problem, stillConnecting)}
	}
	var details []string
	for _, finding := range surveyed.findings(c.name) {
		details = append(details, finding.Message)
	}
	return report.Whereabouts{Cluster: c.name, State: string(surveyed.observed.State), Detail: strings.Join(details, "; ")}
}
