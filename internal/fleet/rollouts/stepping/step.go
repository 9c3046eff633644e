package stepping

import (
	"cmp"
	"slices"
	"time"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// step is a record on its way to the next.
type step struct {
	Fleet
	record   fleetv1.RolloutRecord
	stages   []Stage
	assigned map[string]string
	// given are the clusters that this step has assigned, whose standing is about something else.
	given map[string]bool
	wake  time.Time
}

// Step returns the next record, and the time at which it is due again even if nothing changes, or zero.
func Step(record fleetv1.RolloutRecord, fleet Fleet) (fleetv1.RolloutRecord, time.Time) {
	if record.Target == "" {
		return record, time.Time{}
	}
	s := &step{Fleet: fleet, record: *record.DeepCopy(), stages: fleet.Stages(), assigned: Assignments(record), given: map[string]bool{}}
	s.forget()
	s.welcome()
	if !s.record.Returning && Moving(s.record) {
		s.goForward()
	}
	if s.record.Returning {
		s.goBack()
	} else if s.record.Target == s.record.Good {
		// A cluster that was being replaced has missed the last rollout, and may be chosen again.
		s.record.Returning = slices.ContainsFunc(s.stages, func(stage Stage) bool { return len(s.waiting(stage)) > 0 })
	}
	s.record.Clusters = nil
	for _, cluster := range s.Clusters {
		if revision := s.assigned[cluster.Name]; revision != "" {
			s.record.Clusters = add(s.record.Clusters, revision, cluster.Name)
		}
	}
	return trim(s.record, fleet.Strategy), s.wake
}

func add(byRevision map[string][]string, revision, cluster string) map[string][]string {
	if byRevision == nil {
		byRevision = map[string][]string{}
	}
	if i, has := slices.BinarySearch(byRevision[revision], cluster); !has {
		byRevision[revision] = slices.Insert(byRevision[revision], i, cluster)
	}
	return byRevision
}

// forget drops the stages and clusters that are gone, and the revisions that clusters are seen to have left.
func (s *step) forget() {
	unsure := map[string]bool{}
	for _, cluster := range s.Clusters {
		unsure[cluster.Name] = !cluster.Delivered
	}
	for revision, clusters := range s.record.Leaving {
		if s.record.Leaving[revision] = slices.DeleteFunc(clusters, func(name string) bool { return !unsure[name] }); len(s.record.Leaving[revision]) == 0 {
			delete(s.record.Leaving, revision)
		}
	}
	for name := range s.record.Passed {
		if !slices.ContainsFunc(s.stages, func(stage Stage) bool { return stage.Name == name }) {
			delete(s.record.Passed, name)
		}
	}
}

// welcome gives each cluster that has no revision that of its stage, whatever the rollout is doing.
// Clusters that ran the first revision before there was a rollout have nothing to wait for.
func (s *step) welcome() {
	adopted := 0
	for _, cluster := range s.Clusters {
		switch {
		case s.assigned[cluster.Name] != "":
		case cluster.HasTarget:
			s.give(cluster, s.record.Target)
			adopted++
		default:
			s.give(cluster, cmp.Or(s.record.Passed[cluster.Stage], s.record.Good))
		}
	}
	if adopted > 0 && adopted == len(s.Clusters) {
		s.complete()
	}
}

func (s *step) give(cluster Cluster, revision string) {
	if old := s.assigned[cluster.Name]; old != "" && !s.given[cluster.Name] {
		s.record.Leaving = add(s.record.Leaving, old, cluster.Name)
	}
	s.assigned[cluster.Name], s.given[cluster.Name] = revision, true
}

func (s *step) onTarget(cluster Cluster) bool { return s.assigned[cluster.Name] == s.record.Target }

// up reports whether a cluster is seen to work, on whichever revision.
func (s *step) up(cluster Cluster) bool {
	return cluster.Reachable && cluster.Ready && s.assigned[cluster.Name] != "" && !s.given[cluster.Name]
}

func (s *step) paused() bool { return s.Suspended || s.record.Pause != nil }

// waiting returns a stage's clusters that are not on the target, those that are down first.
func (s *step) waiting(stage Stage) []Cluster {
	var down, up []Cluster
	for _, cluster := range stage.Members {
		switch {
		case s.onTarget(cluster):
		case s.up(cluster):
			up = append(up, cluster)
		default:
			down = append(down, cluster)
		}
	}
	return append(down, up...)
}

// release gives the target to as many of a stage's clusters as its bound allows, and reports whether
// that is any. Those that are down go first, so one that works is taken only while fewer than the bound do not.
func (s *step) release(stage Stage) bool {
	room, released := stage.Bound(), false
	for _, cluster := range stage.Members {
		if !cluster.Reachable || s.onTarget(cluster) && !s.up(cluster) {
			room--
		}
	}
	for _, cluster := range s.waiting(stage) {
		if room > 0 && cluster.Reachable {
			s.give(cluster, s.record.Target)
			room, released = room-1, true
		}
	}
	return released
}

// goBack returns clusters to the good revision. One that is in flight or is seen to be down goes at once,
// since it is counted already, and so does one in no stage. One that is merely unseen, as all are after a
// restart of the hub, may well be working.
func (s *step) goBack() {
	for _, cluster := range s.Clusters {
		if !s.paused() && !s.onTarget(cluster) && (cluster.Stage == "" || s.isLeaving(cluster) || cluster.Delivered && !cluster.Ready) {
			s.give(cluster, s.record.Target)
		}
	}
	done := true
	for _, stage := range s.stages {
		if !s.paused() {
			s.release(stage)
		}
		done = done && !slices.ContainsFunc(stage.Members, func(cluster Cluster) bool { return !s.onTarget(cluster) || s.isLeaving(cluster) })
	}
	s.record.Returning = !done
}

func (s *step) isLeaving(cluster Cluster) bool {
	for _, clusters := range s.record.Leaving {
		if _, has := slices.BinarySearch(clusters, cluster.Name); has {
			return true
		}
	}
	return false
}

func (s *step) complete() {
	s.record.Good, s.record.Turn, s.record.Passed = s.record.Target, nil, nil
	s.record.History[indexOf(s.record, s.record.Target)].Completed = true
}
