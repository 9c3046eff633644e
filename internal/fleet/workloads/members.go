package workloads

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/fleet/workloads/merge"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// membersOf returns the members that have a say in an object's status, and whether the hub has found out about all.
func (c *controller) membersOf(pass *reconcile.Pass, subject delivery.Subject, object *unstructured.Unstructured) (members []merge.Member, settled bool) {
	settled = true
	for _, report := range c.delivery.ReportsOf(pass, subject) {
		if report.Want.Retiring {
			continue
		}
		cluster, _ := c.members.Get(pass, report.Key.Copy.Cluster)
		m := describe(report, c.delivery.Live(pass, report.Key.Copy), string(object.GetUID()))
		switch state := report.Observation.State; {
		case !cluster.Reachable && cluster.Problem != "":
			m.Current, m.Live, m.Why = false, nil, "it is unreachable"
		case state == delivery.Unknown || state == delivery.Pending:
			settled = false
		}
		members = append(members, m)
	}
	return members, settled
}

// describe returns what a report and a copy, which may be nil, say of the object that has this UID.
func describe(report delivery.Report, live *member.Object, uid string) merge.Member {
	want, observed := report.Want, report.Observation
	m := merge.Member{
		Name: report.Key.Copy.Cluster.Name, Healthy: observed.Healthy, Exempt: want.IsExempt(), Divided: want.Divided,
		Current: observed.State == delivery.Delivered && !want.Behind && live != nil && live.Annotations[stamp.HashAnnotation] == want.Hash(),
	}
	switch {
	case m.Current:
	case want.Behind:
		m.Why = "it waits for a rollout"
	default:
		m.Why = "the copy " + cmp.Or(observed.Message, "is being sent")
	}
	// A Job's copy may be the run of another Job of the same name.
	if live != nil && live.DeletionTimestamp == nil && cmp.Or(live.Annotations[manifest.RunAnnotation], uid) == uid {
		m.Live = live.Content
	}
	if want.Manifest != nil {
		share, _, _ := unstructured.NestedInt64(want.Manifest.Body, "spec", "replicas")
		m.Share = int32(share)
		if want.Manifest.Annotation(manifest.RunAnnotation) == uid {
			m.Outcome = observed.Outcome
		}
	}
	return m
}
