package placements

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/member"
)

// findings returns all that there is to say of a Placement, the gravest first.
func (s survey) findings() []report.Finding {
	all := slices.Concat(s.plan.allFindings(), s.selectionFindings(), s.idleOverrides(), s.remarks)
	for _, cluster := range s.clusters {
		all = append(all, cluster.findings()...)
	}
	for _, leftover := range s.leftovers {
		all = append(all, leftoverFinding(leftover))
	}
	slices.SortStableFunc(all, func(a, b report.Finding) int {
		return cmp.Or(cmp.Compare(gravity(a.Level), gravity(b.Level)), cmp.Compare(a.Cluster, b.Cluster), compareObjects(a.Object, b.Object))
	})
	return all
}

// allFindings returns the plan's findings, after its mistakes.
func (p plan) allFindings() []report.Finding {
	var all []report.Finding
	for _, mistake := range slices.Concat(p.scope.mistakes, p.mistakes) {
		all = append(all, report.Finding{Level: report.Trouble, Reason: mistake.Reason, Message: mistake.Message})
	}
	return append(all, p.findings...)
}

func gravity(level report.Level) int {
	return slices.Index([]report.Level{report.Trouble, report.Waiting, report.Unhealthy, report.Note}, level)
}

// compareObjects puts a namespace before the objects that wait for it.
func compareObjects(a, b string) int {
	return cmp.Compare(strings.Replace(a, "namespace ", " ", 1), strings.Replace(b, "namespace ", " ", 1))
}

// objects returns the number of objects that are sent, without the namespaces that merely hold them.
func (s survey) objects() int32 {
	var count int32
	for _, p := range s.picks {
		if p.travels() && !p.implied {
			count++
		}
	}
	return count
}

// selectionFindings tells of what the user may expect to be delivered, and is not.
func (s survey) selectionFindings() []report.Finding {
	var found []report.Finding
	for _, miss := range s.misses {
		found = append(found, report.Finding{Level: report.Note, Reason: fleetv1.ReasonNothingSelected, Message: miss})
	}
	for _, p := range s.picks {
		if !p.travels() && (!p.exclusion.Routine || s.asksFor(p)) {
			found = append(found, report.Finding{
				Level: report.Note, Reason: fleetv1.ReasonNothingSelected, Object: p.object.String(), Message: notDelivered(p.exclusion),
			})
		}
	}
	if s.objects() > 0 || !s.plan.scope.selectsAnything() {
		return found
	}
	for i := range found {
		found[i].Level = report.Trouble
	}
	return slices.Insert(found, 0, report.Finding{
		Level: report.Trouble, Reason: fleetv1.ReasonNothingSelected, Message: "nothing in " + place(s.plan.key.Namespace) + " is selected for delivery",
	})
}

// asksFor reports whether the Placement names an object, or a kind of which nothing ever travels.
func (s survey) asksFor(p pick) bool {
	return slices.ContainsFunc(s.plan.scope.resources, func(entry fleetv1.ResourceSelector) bool {
		return delivery.Matches(entry, p.object, p.labels) && (entry.Name != "" || s.objects() == 0)
	})
}

func (c clusterSurvey) findings() []report.Finding {
	whole := func(level report.Level, reason, message string) []report.Finding {
		return []report.Finding{{Level: level, Reason: reason, Cluster: c.name, Message: message}}
	}
	switch {
	case !c.member.Reachable && c.member.Problem == "":
		return whole(report.Waiting, fleetv1.ReasonProgressing, stillConnecting)
	case !c.member.Reachable && c.selected:
		return whole(report.Trouble, fleetv1.ReasonUnreachable, "unreachable: "+c.member.Problem)
	case c.isRetiring():
		// The plan tells of it.
		return nil
	case !c.member.Reachable:
		return whole(report.Note, "", "no longer selected, and unreachable; the deletionPolicy is applied there when it returns")
	}
	var found []report.Finding
	for _, surveyed := range c.copies {
		found = append(found, surveyed.findings(c.name)...)
	}
	return append(found, c.unreadFindings()...)
}

// unreadFindings keeps the status from claiming that no unwanted copy remains where the hub cannot look.
func (c clusterSurvey) unreadFindings() []report.Finding {
	var found []report.Finding
	for kind, why := range c.unread {
		finding := report.Finding{Level: report.Waiting, Reason: fleetv1.ReasonProgressing, Cluster: c.name, Message: stillLooking}
		if !errors.Is(why, member.ErrUnsynced) {
			finding.Message = fmt.Sprintf("the hub cannot tell whether unwanted copies of kind %s remain there: %v", kind, why)
		}
		if apierrors.IsForbidden(why) {
			finding.Level, finding.Reason = report.Trouble, fleetv1.ReasonRefused
		}
		found = append(found, finding)
	}
	slices.SortFunc(found, func(a, b report.Finding) int { return cmp.Compare(a.Message, b.Message) })
	return slices.Compact(found)
}

const (
	stillConnecting = "the hub is connecting to it"
	stillLooking    = "the hub is reading what it holds"
)

func (c copySurvey) findings(cluster string) []report.Finding {
	var found []report.Finding
	add := func(level report.Level, reason, message string) {
		found = append(found, report.Finding{Level: level, Reason: reason, Cluster: cluster, Object: c.object.String(), Message: message})
	}
	observed := c.observed
	switch observed.State {
	case delivery.Conflict:
		add(report.Trouble, fleetv1.ReasonConflict, observed.Message)
	case delivery.Refused:
		reason := fleetv1.ReasonRefused
		if strings.HasPrefix(c.want.Problem, overridesProblem) {
			reason = fleetv1.ReasonOverrideFailed
		}
		add(report.Trouble, reason, observed.Message)
	case delivery.Suspended:
		add(report.Trouble, fleetv1.ReasonSuspended, observed.Message)
	case delivery.Held:
		add(report.Trouble, fleetv1.ReasonHeld, observed.Message)
	case delivery.Drifted:
		add(report.Trouble, fleetv1.ReasonDrifted, observed.Message)
	case delivery.Delivered:
		if observed.Lack != "" {
			add(report.Unhealthy, fleetv1.ReasonUnhealthy, "is not ready: "+observed.Lack)
		}
	default:
		add(report.Waiting, fleetv1.ReasonProgressing, observed.Message)
	}
	for _, note := range observed.Notes {
		add(report.Note, "", note)
	}
	return found
}

func leftoverFinding(leftover delivery.Leftover) report.Finding {
	finding := report.Finding{Level: report.Note, Cluster: leftover.Copy.Cluster.Name, Object: leftover.Copy.Object.String(), Message: leftover.Message}
	switch {
	case leftover.Stuck:
		finding.Level, finding.Reason = report.Trouble, fleetv1.ReasonRefused
	case leftover.Fate == delivery.Withheld && leftover.Cause == delivery.Suspended:
		finding.Level, finding.Reason = report.Trouble, fleetv1.ReasonSuspended
	case leftover.Fate == delivery.Withheld:
		finding.Level, finding.Reason = report.Trouble, fleetv1.ReasonHeld
	case leftover.Fate == delivery.Delete, leftover.Fate == delivery.Orphan:
		finding.Level, finding.Reason = report.Waiting, fleetv1.ReasonProgressing
	}
	return finding
}
