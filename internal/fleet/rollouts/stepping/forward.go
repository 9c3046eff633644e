package stepping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// maxNamed bounds the clusters that a message names.
const maxNamed = 3

// goForward takes the target through as many stages as have nothing left to wait for.
func (s *step) goForward() {
	if !slices.ContainsFunc(s.stages, func(stage Stage) bool { return len(stage.Members) > 0 }) {
		// A revision that no cluster has tried must not become the good one.
		s.record.Turn = nil
		return
	}
	for _, stage := range s.stages {
		if s.hasEnded(stage) {
			continue
		}
		if s.record.Turn == nil || s.record.Turn.Stage != stage.Name {
			s.record.Turn = &fleetv1.StageTurn{Stage: stage.Name, HadClusters: stage.Vacated}
		}
		if !s.takeTurn(stage, s.record.Turn) {
			return
		}
		if s.record.Passed == nil {
			s.record.Passed = map[string]string{}
		}
		s.record.Passed[stage.Name], s.record.Turn = s.record.Target, nil
	}
	s.complete()
}

// hasEnded is false again for a stage that has since been given a cluster with an older revision.
func (s *step) hasEnded(stage Stage) bool {
	hasTurn := s.record.Turn != nil && s.record.Turn.Stage == stage.Name
	return s.record.Passed[stage.Name] == s.record.Target && !hasTurn && len(s.waiting(stage)) == 0
}

// Deserted reports whether a stage stops a revision for want of the clusters that it had. It would prove
// nothing, and the revision may be why they went.
func Deserted(record fleetv1.RolloutRecord, stage Stage) bool {
	if turn := record.Turn; turn != nil && turn.Stage == stage.Name {
		return len(stage.Members) == 0 && turn.HadClusters
	}
	return len(stage.Members) == 0 && stage.Vacated
}

func lacksApproval(record fleetv1.RolloutRecord, stage fleetv1.RolloutStage) bool {
	return stage.Approval && record.Passed[stage.Name] != record.Target && Approval(record, stage.Name) == nil
}

// takeTurn advances one stage, and reports whether it has ended.
func (s *step) takeTurn(stage Stage, turn *fleetv1.StageTurn) bool {
	if lacksApproval(s.record, stage.RolloutStage) {
		*turn = fleetv1.StageTurn{Stage: stage.Name, HadClusters: stage.Vacated}
		return false
	}
	if turn.Progressed != nil && turn.Progressed.Time.Before(s.Watching) {
		turn.Progressed = nil
	}
	if turn.Soaking != nil && turn.Soaking.Time.Before(s.Watching) {
		turn.Soaking = nil
	}
	turn.HadClusters = turn.HadClusters || len(stage.Members) > 0
	released := !s.paused() && s.release(stage)
	behind := slices.DeleteFunc(slices.Clone(stage.Members), func(cluster Cluster) bool { return s.onTarget(cluster) && s.up(cluster) })
	switch ready := int32(len(stage.Members) - len(behind)); {
	case s.paused():
		turn.Progressed = nil
	case released || ready > turn.Ready || turn.Progressed == nil:
		turn.Progressed, turn.Ready = s.at(s.Now), max(ready, turn.Ready)
	}
	if len(behind) == 0 && !Deserted(s.record, stage) {
		return s.soak(stage, turn)
	}
	s.watchDeadline(stage, turn, behind)
	return false
}

// at rounds a time up to what a record can hold, so that no wait is the shorter for being stored.
func (*step) at(t time.Time) *metav1.MicroTime {
	return &metav1.MicroTime{Time: t.Add(time.Microsecond - 1).Truncate(time.Microsecond)}
}

func (s *step) soak(stage Stage, turn *fleetv1.StageTurn) bool {
	length := stage.Soak.Or(0)
	if length == 0 || len(stage.Members) == 0 {
		return true
	}
	turn.Soaking = cmp.Or(turn.Soaking, s.at(s.Now))
	if end := turn.Soaking.Add(length); s.Now.Before(end) {
		s.wake = end
		return false
	}
	return true
}

// watchDeadline fails a stage that has gone too long without progress. A soak that is broken off does
// not count, but neither does it set the clock back, so a cluster that keeps failing runs out of time.
func (s *step) watchDeadline(stage Stage, turn *fleetv1.StageTurn, behind []Cluster) {
	soaking := turn.Soaking
	turn.Soaking = nil
	if turn.Progressed == nil {
		return
	}
	if soaking != nil {
		turn.Progressed = s.at(s.Now.Add(-max(soaking.Sub(turn.Progressed.Time), 0)))
	}
	deadline := s.Strategy.ProgressDeadline.Or(defaultDeadline)
	if due := turn.Progressed.Add(deadline); s.Now.Before(due) {
		s.wake = due
		return
	}
	s.record.Setback = fmt.Sprintf("%s made no progress in stage %s for %s (%s)", Describe(s.record, s.record.Target), stage.Name, deadline, s.blame(behind))
	switch {
	case s.Strategy.OnFailure != fleetv1.FailurePolicyRollback:
		s.record.Halted = true
	case s.record.Good == "":
		s.record.Halted = true
		s.record.Setback += ", and there is no earlier revision to return to"
	default:
		aim(&s.record, s.record.Good)
	}
}

// blame names the clusters that hold a stage up.
func (s *step) blame(behind []Cluster) string {
	if len(behind) == 0 {
		return "it has lost all its clusters"
	}
	var causes []string
	for _, cluster := range behind {
		if !cluster.Reachable || s.onTarget(cluster) {
			causes = append(causes, "cluster "+cluster.Name+": "+cmp.Or(cluster.Lack, "not ready"))
		}
	}
	if more := len(causes) - maxNamed; more > 0 {
		causes = append(causes[:maxNamed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(causes, "; ")
}
