// Package view turns what a hub reports into the words and counts that the command line and the console both
// show. It is pure, and draws nothing.
package view

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

// maxNames is how many names stand for a longer list.
const maxNames = 6

// Progress is how far a Placement has come.
type Progress int

// The steps of Progress, in order.
const (
	Undelivered Progress = iota
	Unknown
	Delivered
	Ready
)

func (p Progress) String() string {
	return [...]string{"not delivered", "not known to be delivered", "delivered, not ready", "delivered and ready"}[p]
}

// ProgressOf reads a placement's conditions.
func ProgressOf(placement report.Placement) Progress {
	switch conditions := placement.Object.Status.Conditions; {
	case meta.IsStatusConditionTrue(conditions, fleetv1.PlacementReady):
		return Ready
	case meta.IsStatusConditionTrue(conditions, fleetv1.PlacementDelivered):
		return Delivered
	case meta.IsStatusConditionPresentAndEqual(conditions, fleetv1.PlacementDelivered, metav1.ConditionUnknown):
		return Unknown
	default:
		return Undelivered
	}
}

// Wanted returns how many copies a placement wants on a cluster that it selects.
func Wanted(placement report.Placement, cluster string) int32 {
	if objects, differs := placement.Wanted[cluster]; differs {
		return objects
	}
	return placement.Object.Status.SelectedObjects
}

// ReadyPods counts a workload's ready pods, and says where they could not be counted.
func ReadyPods(w report.Workload) string {
	ready := fmt.Sprintf("%d/%d", w.Ready, w.Desired)
	if w.Unseen > 0 {
		ready += fmt.Sprintf(", and unknown on %d of the clusters", w.Unseen)
	}
	return ready
}

// StageProgress counts the clusters of a stage that have the revision, and those of them that are ready.
func StageProgress(stage report.Stage, revision string) (updated, ready int) {
	for _, cluster := range stage.Clusters {
		if cluster.Revision != "" && cluster.Revision == revision {
			if updated++; cluster.Ready {
				ready++
			}
		}
	}
	return updated, ready
}

// Fold joins the rows that differ only in their first cell, a cluster's name.
func Fold(rows [][]string) [][]string {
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
		row[0] = Names(clusters[rest(row)])
	}
	return folded
}

// Names lists the first few names, and counts the others.
func Names(names []string) string {
	text := strings.Join(names[:min(len(names), maxNames)], ", ")
	if more := len(names) - maxNames; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
