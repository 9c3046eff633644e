package stepping

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// Command is a user's word on a rollout. Its methods edit the record, and return a sentence that says
// what they did, or an error that says why they did nothing.
type Command struct {
	Record   *fleetv1.RolloutRecord
	Strategy fleetv1.RolloutStrategy
	// Suspended is set while the placement is, which no command ends.
	Suspended bool
	// Settling is set while the workspace has edits that are in no revision yet.
	Settling bool
	User     string
	Now      time.Time
}

var errSettling = errors.New("the workspace has edits that are in no revision yet; wait until they have settled, or name the revision that you mean")

// Approve lets the target enter a stage, by default the next that needs it. A revision that is given
// must be the target.
func (c Command) Approve(stage, revision string) (string, error) {
	record := c.Record
	if err := c.checkTarget(revision); err != nil {
		return "", err
	}
	target := Describe(*record, record.Target)
	i := slices.IndexFunc(c.Strategy.Stages, func(s fleetv1.RolloutStage) bool {
		return s.Name == stage || stage == "" && lacksApproval(*record, s)
	})
	switch given := Approval(*record, stage); {
	case i < 0 && stage != "":
		return "", fmt.Errorf("there is no stage %q", stage)
	case given != nil:
		return fmt.Sprintf("%s was approved for stage %s already, by %s", target, stage, given.By), nil
	case record.Halted:
		return "", fmt.Errorf("the rollout has halted: %s", record.Setback)
	case i < 0 || record.Target == record.Good:
		return "", fmt.Errorf("no stage awaits approval of %s", target)
	case !lacksApproval(*record, c.Strategy.Stages[i]):
		return "", fmt.Errorf("stage %s needs no approval", stage)
	}
	stage = c.Strategy.Stages[i].Name
	record.Approvals = append(record.Approvals, fleetv1.RolloutApproval{
		Stage: stage, Revision: record.Target, Number: Entry(*record, record.Target).Number, By: c.User, At: metav1.NewTime(c.Now),
	})
	return fmt.Sprintf("approved %s for stage %s", target, stage), nil
}

func (c Command) checkTarget(revision string) error {
	switch {
	case revision != "":
	case c.Settling:
		return errSettling
	case c.Record.Target == "":
		return errors.New("no revision has been cut yet")
	default:
		return nil
	}
	entry, err := Find(*c.Record, revision)
	if err == nil && entry.Name != c.Record.Target {
		return fmt.Errorf("%s is not being rolled out; %s is", Describe(*c.Record, entry.Name), Describe(*c.Record, c.Record.Target))
	}
	return err
}

// Pause keeps every cluster on the revision that it has, through later edits too.
func (c Command) Pause(reason string) (string, error) {
	if pause := c.Record.Pause; pause != nil {
		return "the rollout is " + describePause(pause) + ", as before", nil
	}
	c.Record.Pause = &fleetv1.RolloutPause{By: c.User, Reason: reason, At: metav1.NewTime(c.Now)}
	return "the rollout is " + describePause(c.Record.Pause), nil
}

// Resume ends a pause, or else a halt. Only with retry does it send the latest revision again after the
// fleet was returned from it.
func (c Command) Resume(retry bool) (string, error) {
	record, latest := c.Record, Latest(*c.Record).Name
	switch {
	case retry && (record.Halted || record.Target != latest):
		record.Pause, record.Setback = nil, ""
		aim(record, latest)
		return "trying " + Describe(*record, latest) + " again, from the first stage", nil
	case record.Pause != nil && record.Halted:
		record.Pause = nil
		return "the pause has ended, but the rollout is still halted; resume it once more to go on", nil
	case record.Pause != nil:
		record.Pause = nil
		return "the rollout is resumed", nil
	case record.Halted:
		record.Halted, record.Setback, record.Turn.Progressed = false, "", nil
		// A stage that has lost its clusters passes on this word.
		record.Turn.HadClusters = false
		if record.Target != latest {
			record.Setback = Describe(*record, latest) + " was undone"
		}
		return fmt.Sprintf("%s goes on in stage %s, with a new deadline", Describe(*record, record.Target), record.Turn.Stage), nil
	case c.Suspended:
		return "", errors.New("the placement is suspended; set its spec.suspend to false")
	case record.Target != latest:
		return "the rollout is not paused; to send " + Describe(*record, latest) + " again, resume with --retry", nil
	}
	return "the rollout is not paused", nil
}

// Undo sends the fleet to an earlier revision, and ends a pause. By default that is the good one, or the
// last completed before it. A revision that never completed goes through the stages like a new one.
func (c Command) Undo(revision string) (string, error) {
	record := c.Record
	to, err := c.undoTarget(revision)
	if err != nil {
		return "", err
	}
	if to.Name == record.Target {
		return "the clusters are being kept on " + Describe(*record, to.Name) + " already", nil
	}
	record.Setback, record.Pause = fmt.Sprintf("%s undid %s", c.User, Describe(*record, record.Target)), nil
	if to.Name == Latest(*record).Name {
		record.Setback = ""
	}
	if to.Completed {
		record.Good = to.Name
		// What was undone is not gone back to again without the stages.
		for i := indexOf(*record, to.Name) + 1; i < len(record.History); i++ {
			record.History[i].Completed = false
		}
	}
	aim(record, to.Name)
	if !to.Completed {
		return Describe(*record, to.Name) + " never reached every cluster or was undone, so it goes through the stages", nil
	}
	return "returning the clusters to " + Describe(*record, to.Name) + "; the workspace's objects stay as they are", nil
}

func (c Command) undoTarget(revision string) (fleetv1.RevisionEntry, error) {
	record := *c.Record
	switch {
	case revision != "":
		return Find(record, revision)
	case c.Settling:
		return fleetv1.RevisionEntry{}, errSettling
	case record.Good != "" && (record.Good != record.Target || record.Returning):
		return Entry(record, record.Good), nil
	}
	for _, entry := range slices.Backward(record.History[:max(indexOf(record, record.Target), 0)]) {
		if entry.Completed {
			return entry, nil
		}
	}
	return fleetv1.RevisionEntry{}, errors.New(`no earlier revision has reached every cluster; "atoll rollout history" lists those that --to-revision can name`)
}
