package stepping

import (
	"fmt"
	"slices"
	"time"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

const ahead = "the workspace's objects are ahead of the fleet: "

// Summarise says what a rollout is doing. It needs no cluster's standing, and the message names no time,
// so it changes only with the record. settling is set while edits are in no revision yet.
func Summarise(record fleetv1.RolloutRecord, fleet Fleet, settling bool) fleetv1.RolloutSummary {
	summary := fleetv1.RolloutSummary{
		Revision: record.Target, LatestRevision: Latest(record).Name, UpdatedClusters: int32(len(record.Clusters[record.Target])),
		CollisionCount: record.CollisionCount, Pause: record.Pause,
	}
	for _, approval := range record.Approvals {
		if approval.Revision == record.Target {
			summary.Approvals = append(summary.Approvals, approval)
		}
	}
	if record.Turn != nil {
		summary.Stage = record.Turn.Stage
	}
	summary.Phase, summary.Message = phase(record, fleet, settling)
	return summary
}

func phase(record fleetv1.RolloutRecord, fleet Fleet, settling bool) (fleetv1.RolloutPhase, string) {
	target, isLatest := Describe(record, record.Target), record.Target == Latest(record).Name
	switch {
	case record.Pause != nil && (settling || Moving(record)):
		return fleetv1.RolloutPaused, "the rollout is " + describePause(record.Pause) + `; "atoll rollout resume" goes on`
	case !settling && record.Target == "":
		return fleetv1.RolloutSettling, `there is nothing to roll out, since the placement selects no object for a revision; see "atoll status"`
	case settling:
		return fleetv1.RolloutSettling, fmt.Sprintf("a revision is cut once nothing has been edited for %s", fleet.Strategy.Settle.Or(DefaultSettle))
	case record.Halted:
		return fleetv1.RolloutHalted, ahead + record.Setback + `, so the rollout has halted; correct the objects, or see "atoll rollout undo" and "resume"`
	case fleet.Suspended && Moving(record):
		return fleetv1.RolloutPaused, "the rollout of " + target + " waits, since the placement is suspended"
	case record.Returning && isLatest:
		return fleetv1.RolloutProgressing, "the clusters are returning to " + target
	case record.Returning:
		return fleetv1.RolloutRollingBack, ahead + record.Setback + ", so the clusters are being rolled back to " + target
	case Moving(record):
		return forwardPhase(record, fleet)
	case !isLatest:
		return fleetv1.RolloutRolledBack, ahead + record.Setback + ", so the clusters were rolled back to " + target + "; the next edit starts a new rollout"
	}
	return fleetv1.RolloutComplete, target + " has passed every stage"
}

func forwardPhase(record fleetv1.RolloutRecord, fleet Fleet) (fleetv1.RolloutPhase, string) {
	target, turn := Describe(record, record.Target), record.Turn
	if record.Setback != "" {
		target = ahead + record.Setback + "; " + target
	}
	if turn == nil {
		return fleetv1.RolloutProgressing, target + " has yet to reach a cluster"
	}
	var stage fleetv1.RolloutStage
	if i := slices.IndexFunc(fleet.Strategy.Stages, func(s fleetv1.RolloutStage) bool { return s.Name == turn.Stage }); i >= 0 {
		stage = fleet.Strategy.Stages[i]
	}
	switch {
	case lacksApproval(record, stage):
		return fleetv1.RolloutAwaitingApproval, fmt.Sprintf(`%s awaits approval for stage %s; see "atoll rollout approve"`, target, turn.Stage)
	case turn.Soaking != nil:
		return fleetv1.RolloutSoaking, fmt.Sprintf("%s is ready in stage %s, and must stay so for %s", target, turn.Stage, stage.Soak)
	}
	return fleetv1.RolloutProgressing, fmt.Sprintf("%s is rolling out in stage %s", target, turn.Stage)
}

func describePause(pause *fleetv1.RolloutPause) string {
	if pause.Reason == "" {
		return "paused by " + pause.By
	}
	return "paused by " + pause.By + " (" + pause.Reason + ")"
}

// StateOf says in a word or two where the target stands in a stage, and when its soak or deadline ends.
func StateOf(record fleetv1.RolloutRecord, fleet Fleet, stage Stage) (state string, until time.Time) {
	turn := record.Turn
	hasTurn := turn != nil && turn.Stage == stage.Name
	switch {
	case record.Target == "":
		return "waiting", until
	case record.Returning:
		return "returning", until
	case !hasTurn && (record.Target == record.Good || record.Passed[stage.Name] == record.Target):
		return "done", until
	case !hasTurn && lacksApproval(record, stage.RolloutStage):
		return "waiting, will need approval", until
	case !hasTurn:
		return "waiting", until
	case record.Halted:
		return "halted", until
	case lacksApproval(record, stage.RolloutStage):
		return "awaiting approval", until
	case turn.Soaking != nil:
		return "soaking", turn.Soaking.Add(stage.Soak.Or(0))
	case record.Pause != nil || fleet.Suspended:
		return "paused", until
	case turn.Progressed != nil:
		until = turn.Progressed.Add(fleet.Strategy.ProgressDeadline.Or(defaultDeadline))
	}
	if Deserted(record, stage) {
		return "has lost its clusters", until
	}
	return "rolling out", until
}
