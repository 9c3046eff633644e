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
	findings := s.findings()
	clusters, wanted := s.counts()
	placement = placement.DeepCopy()
	status := &placement.Status
	status.ObservedGeneration = s.plan.generation
	status.SelectedClusters, status.SelectedObjects = int32(len(clusters)), s.objects()
	status.Clusters = clusters[:min(len(clusters), maxClusters)]
	status.Rollout = s.rollout
	status.Problems = lines(atLevel(findings, report.Trouble, report.Waiting), maxFindings)
	status.Notes = lines(atLevel(findings, report.Note), maxFindings)

	delivered := s.delivered(findings, len(clusters))
	for _, condition := range []metav1.Condition{delivered, ready(delivered, findings)} {
		condition.ObservedGeneration = s.plan.generation
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	summary := report.Placement{Object: placement, Clusters: clusters, Wanted: wanted, Workloads: s.workloads(), Findings: findings}
	for _, t := range s.plan.targets {
		if t.retiring {
			summary.Retiring = append(summary.Retiring, t.cluster)
		}
	}
	return summary
}

// counts returns the selected clusters, the least advanced first. Nothing counts on one that is unreachable.
// wanted counts the copies of those that do not get every object.
func (s survey) counts() (counts []fleetv1.PlacementCluster, wanted map[string]int32) {
	counted, objects := map[delivery.ObjectID]bool{}, s.objects()
	for _, p := range s.picks {
		counted[p.object] = !p.implied
	}
	wanted = map[string]int32{}
	for _, cluster := range s.clusters {
		if !cluster.selected {
			continue
		}
		count, copies := fleetv1.PlacementCluster{Name: cluster.name}, int32(cluster.plain.Settled+cluster.unlisted())
		if cluster.member.Reachable {
			count.Delivered, count.Ready = int32(cluster.plain.Settled), int32(cluster.plain.Settled)
		}
		for _, c := range cluster.copies {
			if c.object.IsNamespace() && !counted[c.object] {
				continue
			}
			copies++
			if c.observed.State == delivery.Delivered && cluster.member.Reachable {
				count.Delivered++
				if c.observed.Lack == "" {
					count.Ready++
				}
			}
		}
		if counts = append(counts, count); copies != objects {
			wanted[cluster.name] = copies
		}
	}
	slices.SortStableFunc(counts, func(a, b fleetv1.PlacementCluster) int {
		return cmp.Or(cmp.Compare(a.Delivered, b.Delivered), cmp.Compare(a.Ready, b.Ready))
	})
	return counts, wanted
}

func (s survey) delivered(findings []report.Finding, clusters int) metav1.Condition {
	condition := metav1.Condition{Type: fleetv1.PlacementDelivered, Status: metav1.ConditionFalse}
	obstacles := atLevel(findings, report.Trouble, report.Waiting)
	if len(obstacles) == 0 {
		condition.Status, condition.Reason = metav1.ConditionTrue, fleetv1.ReasonDelivered
		condition.Message = fmt.Sprintf("%s delivered to %s", plural(int(s.objects()), "object"), plural(clusters, "cluster"))
		if left := leftOut(findings); len(left) > 0 {
			condition.Message += "; " + message(left, 0)
		}
		return condition
	}
	condition.Reason, condition.Message = obstacles[0].Reason, message(obstacles, s.unlisted())
	if s.onlyOutOfSight(obstacles) {
		condition.Status = metav1.ConditionUnknown
	}
	return condition
}

// unlisted counts the findings that a survey for a status has saved. There are none unless it has made maxFindings.
func (s survey) unlisted() (count int) {
	for _, cluster := range s.clusters {
		if cluster.selected && cluster.member.Reachable {
			count += cluster.unlisted()
		}
	}
	return count
}

// leftOut returns the notes on what the user wrote, and does not get.
func leftOut(findings []report.Finding) []report.Finding {
	return slices.DeleteFunc(atLevel(findings, report.Note), func(f report.Finding) bool {
		return f.Reason != fleetv1.ReasonNothingSelected && f.Reason != reasonUnplaced && f.Reason != reasonIdle
	})
}

// onlyOutOfSight reports whether all that is wrong is unreachable members that were last seen to match.
func (s survey) onlyOutOfSight(obstacles []report.Finding) bool {
	if slices.ContainsFunc(obstacles, func(f report.Finding) bool { return f.Reason != fleetv1.ReasonUnreachable }) {
		return false
	}
	return !slices.ContainsFunc(s.clusters, func(cluster clusterSurvey) bool {
		return cluster.selected && (cluster.plain.Waiting > 0 || slices.ContainsFunc(cluster.copies, func(c copySurvey) bool {
			state := c.observed.State
			return state != delivery.Delivered && state != delivery.Unknown || c.observed.Hash != c.want.Hash()
		}))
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
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, fleetv1.ReasonUnhealthy, message(unhealthy, 0)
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

// message tells the first findings, and counts the others with those that were not made.
func message(findings []report.Finding, unlisted int) string {
	texts := lines(findings, maxInMessage)
	if more := len(findings) - len(texts) + unlisted; more > 0 {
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
