package rollouts

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/stepping"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// Summary returns the state of a rollout, and what it has to add to the placement's findings. While any
// cluster has yet to get the workspace's content, that keeps the placement from being Delivered.
func (f *Feature) Summary(pass *reconcile.Pass, key Key) (*fleetv1.RolloutSummary, []report.Finding) {
	subject, ok := f.Subjects.Get(pass, key)
	if !ok {
		return nil, nil
	}
	record := f.record(pass, key)
	now, _ := f.candidates.Get(pass, key)
	settling := isSettling(record, now)
	summary := f.summarise(pass, key, subject, record, settling)

	assigned := stepping.Assignments(record)
	behind := settling || slices.ContainsFunc(subject.Clusters, func(cluster stepping.Cluster) bool {
		return cluster.Stage != "" && assigned[cluster.Name] != summary.LatestRevision
	})
	finding := report.Finding{Level: report.Trouble, Message: summary.Message}
	switch summary.Phase {
	case fleetv1.RolloutAwaitingApproval:
		finding.Reason = fleetv1.ReasonAwaitingApproval
	case fleetv1.RolloutPaused:
		finding.Reason = fleetv1.ReasonRolloutPaused
	case fleetv1.RolloutHalted:
		finding.Reason = fleetv1.ReasonRolloutHalted
	case fleetv1.RolloutRollingBack, fleetv1.RolloutRolledBack:
		finding.Reason = fleetv1.ReasonRolledBack
	case fleetv1.RolloutComplete:
		finding.Level, finding.Reason, finding.Message = report.Waiting, fleetv1.ReasonRollingOut, "a new cluster is being given its revision"
	default:
		finding.Level, finding.Reason = report.Waiting, fleetv1.ReasonRollingOut
	}
	switch {
	case behind:
	case finding.Level == report.Trouble:
		finding.Level = report.Note
	default:
		return &summary, emptyStages(record, f.fleet(subject))
	}
	return &summary, append(emptyStages(record, f.fleet(subject)), finding)
}

func (f *Feature) summarise(pass *reconcile.Pass, key Key, subject Subject, record fleetv1.RolloutRecord, settling bool) fleetv1.RolloutSummary {
	summary := stepping.Summarise(record, f.fleet(subject), settling)
	if summary.Phase == fleetv1.RolloutSettling && subject.Unsure {
		summary.Message = `no revision is cut until the mistake in what the placement selects is corrected; see "atoll status"`
	}
	if refusal, refused := f.refusals.Get(pass, key); refused {
		summary.Message = "the rollout stands still, because the hub cannot store its next step: " + refusal
	}
	return summary
}

// emptyStages tells of the stages that try a revision on nothing, as one with a misspelt cluster does.
func emptyStages(record fleetv1.RolloutRecord, fleet stepping.Fleet) (notes []report.Finding) {
	for _, stage := range fleet.Stages() {
		switch {
		case stepping.Deserted(record, stage):
			notes = append(notes, report.Finding{Level: report.Note, Message: "stage " + stage.Name + " has lost its clusters, so a revision stops there until it has another"})
		case len(stage.Members) == 0 && len(fleet.Clusters) > 0:
			notes = append(notes, report.Finding{Level: report.Note, Message: "stage " + stage.Name + " has no cluster, so a revision passes it untried"})
		}
	}
	return notes
}

func (v *visit) status() report.Rollout {
	record, fleet := v.record(v.pass, v.key), v.fleet(v.subject)
	fleet.Clusters = v.standings(v.pass, v.key, v.subject, record)
	now, _ := v.candidates.Get(v.pass, v.key)
	view := report.Rollout{Placement: v.name(), RolloutSummary: v.summarise(v.pass, v.key, v.subject, record, isSettling(record, now))}
	assigned := stepping.Assignments(record)
	for _, stage := range fleet.Stages() {
		state, until := stepping.StateOf(record, fleet, stage)
		row := report.Stage{Name: stage.Name, State: state, Approval: stepping.Approval(record, stage.Name)}
		if !until.IsZero() {
			row.Until = &metav1.Time{Time: until}
		}
		for _, cluster := range stage.Members {
			row.Clusters = append(row.Clusters, report.StageCluster{Name: cluster.Name, Revision: assigned[cluster.Name], Ready: cluster.Ready, Lack: cluster.Lack})
		}
		view.Stages = append(view.Stages, row)
	}
	return view
}
