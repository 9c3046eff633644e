package placements

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

// The bounds of a stored status.
const (
	maxClusters  = 50
	maxFindings  = 20
	maxInMessage = 5
	maxLine      = 1000
)

// summarise returns a copy of a Placement with the status that a survey calls for, and all the detail.
func summarise(placement *fleetv1.Placement, s survey) report.Placement {
	findings, clusters := s.findings(), s.counts()
	placement = placement.DeepCopy()
	status := &placement.Status
	status.ObservedGeneration = s.plan.generation
	status.SelectedClusters, status.SelectedObjects = int32(len(clusters)), s.objects()
	status.Clusters = clusters[:min(len(clusters), maxClusters)]
	status.Problems = lines(atLevel(findings, report.Trouble, report.Waiting), maxFindings)
	status.Notes = lines(atLevel(findings, report.Note), maxFindings)

	delivered := s.delivered(findings)
	for _, condition := range []metav1.Condition{delivered, ready(delivered, findings)} {
		condition.ObservedGeneration = s.plan.generation
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	return report.Placement{Object: placement, Clusters: clusters, Findings: findings}
}

// counts returns the selected clusters, the least advanced first. Nothing counts on one that is unreachable.
func (s survey) counts() []fleetv1.PlacementCluster {
	var counts []fleetv1.PlacementCluster
	for _, cluster := range s.clusters {
		if !cluster.selected {
			continue
		}
		count := fleetv1.PlacementCluster{Name: cluster.name}
		for _, c := range cluster.copies {
			if observed := c.current(); observed.State == delivery.Delivered && cluster.member.Reachable && !c.object.IsNamespace() {
				count.Delivered++
				if observed.Lack == "" {
					count.Ready++
				}
			}
		}
		counts = append(counts, count)
	}
	slices.SortStableFunc(counts, func(a, b fleetv1.PlacementCluster) int {
		return cmp.Or(cmp.Compare(a.Delivered, b.Delivered), cmp.Compare(a.Ready, b.Ready))
	})
	return counts
}

func (s survey) delivered(findings []report.Finding) metav1.Condition {
	condition := metav1.Condition{Type: fleetv1.PlacementDelivered, Status: metav1.ConditionFalse}
	obstacles := atLevel(findings, report.Trouble, report.Waiting)
	if len(obstacles) == 0 {
		condition.Status, condition.Reason = metav1.ConditionTrue, fleetv1.ReasonDelivered
		condition.Message = fmt.Sprintf("%s delivered to %s", plural(int(s.objects()), "object"), plural(len(s.plan.targets), "cluster"))
		if left := leftOut(findings); len(left) > 0 {
			condition.Message += "; " + message(left)
		}
		return condition
	}
	condition.Reason, condition.Message = obstacles[0].Reason, message(obstacles)
	if s.onlyOutOfSight(obstacles) {
		condition.Status = metav1.ConditionUnknown
	}
	return condition
}

// leftOut returns the notes on what the user wrote, and does not get.
func leftOut(findings []report.Finding) []report.Finding {
	return slices.DeleteFunc(atLevel(findings, report.Note), func(f report.Finding) bool { return f.Reason != fleetv1.ReasonNothingSelected })
}

// onlyOutOfSight reports whether all that is wrong is unreachable members that were last seen to match.
func (s survey) onlyOutOfSight(obstacles []report.Finding) bool {
	if slices.ContainsFunc(obstacles, func(f report.Finding) bool { return f.Reason != fleetv1.ReasonUnreachable }) {
		return false
	}
	return !slices.ContainsFunc(s.clusters, func(cluster clusterSurvey) bool {
		return slices.ContainsFunc(cluster.copies, func(c copySurvey) bool {
			state := c.current().State
			return state != delivery.Delivered && state != delivery.Unknown
		})
	})
}

func ready(delivered metav1.Condition, findings []report.Finding) metav1.Condition {
	condition := delivered
	condition.Type = fleetv1.PlacementReady
	if delivered.Status != metav1.ConditionTrue {
		return condition
	}
	condition.Reason, condition.Message = fleetv1.ReasonHealthy, "every copy is healthy"
	if unhealthy := atLevel(findings, report.Unhealthy); len(unhealthy) > 0 {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, fleetv1.ReasonUnhealthy, message(unhealthy)
	}
	return condition
}

func atLevel(findings []report.Finding, levels ...report.Level) []report.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return !slices.Contains(levels, f.Level) })
}

// lines returns the first findings as text.
func lines(findings []report.Finding, limit int) []string {
	var texts []string
	for _, finding := range findings[:min(len(findings), limit)] {
		texts = append(texts, fmt.Sprintf("%.*s", maxLine, finding))
	}
	return texts
}

func message(findings []report.Finding) string {
	texts := lines(findings, maxInMessage)
	if more := len(findings) - len(texts); more > 0 {
		texts = append(texts, fmt.Sprintf(`and %d more, see "atoll status"`, more))
	}
	return strings.Join(texts, "; ")
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
