// Package stepping decides a rollout: which cluster gets which revision, and when. Its functions take a
// record and what is known of the fleet, and return the next record. They do no I/O and read no clock.
//
// A rollout goes forward one stage at a time, through approvals and soaks. It returns to a revision that
// has passed them before in all stages at once, bound only by each stage's maxUnavailable.
package stepping

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// What a strategy has where the API server's defaults have not been applied.
const (
	DefaultSettle       = 5 * time.Second
	defaultDeadline     = 10 * time.Minute
	defaultHistoryLimit = 10
)

// Fleet is a placement's strategy and clusters at one moment.
type Fleet struct {
	Strategy fleetv1.RolloutStrategy
	// Suspended acts as a pause does.
	Suspended bool
	// Clusters are sorted by name.
	Clusters []Cluster
	// Vacated names the stages of the clusters that failover has left out.
	Vacated []string
	// Now is the time, and Watching since when the hub has been up. Neither a soak nor a deadline counts
	// the time before that, since nothing was observed then.
	Now, Watching time.Time
}

// Cluster is one of a placement's.
type Cluster struct {
	Name string
	// Stage is the name of its stage. It is empty for a cluster that only waits to be replaced, which gets
	// no new revision and holds nothing up.
	Stage string
	Standing
}

// Standing is what is observed of a cluster, about the revision that the record gives it.
type Standing struct {
	Reachable bool
	// Delivered is set if every copy matches that revision, and Ready if they are healthy too.
	Delivered, Ready bool
	// Lack says why it is not Ready.
	Lack string
	// HasTarget is set for a cluster without a revision whose copies match the target already.
	HasTarget bool
}

// StageOf returns the name of the stage that a cluster belongs to.
func StageOf(strategy fleetv1.RolloutStrategy, cluster string, labels map[string]string) string {
	for _, stage := range strategy.Stages {
		if stage.Clusters == nil || stage.Clusters.Matches(cluster, labels) {
			return stage.Name
		}
	}
	return fleetv1.LastStage
}

// Stage is one of a strategy's, with its clusters.
type Stage struct {
	fleetv1.RolloutStage
	Members []Cluster
	// Vacated is set if failover has taken a cluster from it.
	Vacated bool
}

// Stages returns the stages in order. The last holds the clusters in no other, if there are any.
func (f Fleet) Stages() []Stage {
	members := map[string][]Cluster{}
	for _, cluster := range f.Clusters {
		members[cluster.Stage] = append(members[cluster.Stage], cluster)
	}
	var stages []Stage
	for _, stage := range f.Strategy.Stages {
		stages = append(stages, Stage{stage, members[stage.Name], slices.Contains(f.Vacated, stage.Name)})
	}
	if rest := members[fleetv1.LastStage]; len(rest) > 0 {
		stages = append(stages, Stage{RolloutStage: fleetv1.RolloutStage{Name: fleetv1.LastStage}, Members: rest})
	}
	return stages
}

// Bound returns how many of the stage's clusters may be in flight or unreachable.
func (s Stage) Bound() int {
	if s.MaxUnavailable == nil {
		return len(s.Members)
	}
	// What cannot be read is as strict as can be.
	bound, _ := intstr.GetScaledValueFromIntOrPercent(s.MaxUnavailable, len(s.Members), false)
	return max(bound, 1)
}

// Assignments returns the revision of each cluster that has one.
func Assignments(record fleetv1.RolloutRecord) map[string]string {
	assigned := map[string]string{}
	for revision, clusters := range record.Clusters {
		for _, cluster := range clusters {
			assigned[cluster] = revision
		}
	}
	return assigned
}

// Moving reports whether the next step depends on the clusters' standing.
func Moving(record fleetv1.RolloutRecord) bool {
	return record.Returning || record.Target != record.Good && !record.Halted
}

// Latest returns the revision of the workspace's objects as they last settled, with no name if there is none.
func Latest(record fleetv1.RolloutRecord) fleetv1.RevisionEntry {
	if len(record.History) == 0 {
		return fleetv1.RevisionEntry{}
	}
	return record.History[len(record.History)-1]
}

// Entry returns the revision of a name, with no name if the history lacks it.
func Entry(record fleetv1.RolloutRecord, name string) fleetv1.RevisionEntry {
	if i := indexOf(record, name); i >= 0 {
		return record.History[i]
	}
	return fleetv1.RevisionEntry{}
}

func indexOf(record fleetv1.RolloutRecord, name string) int {
	return slices.IndexFunc(record.History, func(entry fleetv1.RevisionEntry) bool { return entry.Name == name })
}

// Approval returns that of the target for a stage, or nil.
func Approval(record fleetv1.RolloutRecord, stage string) *fleetv1.RolloutApproval {
	number := Entry(record, record.Target).Number
	for _, approval := range record.Approvals {
		if approval.Stage == stage && approval.Number == number {
			return &approval
		}
	}
	return nil
}
