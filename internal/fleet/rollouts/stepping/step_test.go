package stepping

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// script is a rollout over the clusters a, b and c, whose standing a test sets. Revisions are named by their content.
type script struct {
	t      *testing.T
	record fleetv1.RolloutRecord
	fleet  Fleet
}

// newScript has every cluster on v1, and a as the canary.
func newScript(t *testing.T, canary fleetv1.RolloutStage) *script {
	canary.Name = "canary"
	s := &script{t: t, fleet: Fleet{Now: time.Unix(1e9, 0), Strategy: fleetv1.RolloutStrategy{Stages: []fleetv1.RolloutStage{canary}}}}
	ran := Standing{Reachable: true, HasTarget: true}
	s.fleet.Clusters = []Cluster{{"a", "canary", ran}, {"b", fleetv1.LastStage, ran}, {"c", fleetv1.LastStage, ran}}
	s.cut("v1")
	s.expect("", "v1 v1 v1", fleetv1.RolloutComplete)
	return s
}

func (s *script) cut(name string) { s.record = Cut(s.record, name, name, s.fleet.Now) }

func (s *script) wait(d time.Duration) { s.fleet.Now = s.fleet.Now.Add(d) }

func (s *script) command() Command {
	return Command{Record: &s.record, Strategy: s.fleet.Strategy, Suspended: s.fleet.Suspended, User: "operator", Now: s.fleet.Now}
}

func (s *script) did(_ string, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// expect makes a step in which the clusters named in ready are so, and checks each one's revision.
func (s *script) expect(ready, revisions string, phase fleetv1.RolloutPhase) string {
	s.t.Helper()
	for i, c := range s.fleet.Clusters {
		is := strings.Contains(ready, c.Name)
		s.fleet.Clusters[i].Ready, s.fleet.Clusters[i].Delivered = is, is
	}
	s.record, _ = Step(s.record, s.fleet)
	var got []string
	for _, c := range s.fleet.Clusters {
		got = append(got, Assignments(s.record)[c.Name])
	}
	summary := Summarise(s.record, s.fleet, false)
	if strings.Join(got, " ") != revisions || summary.Phase != phase {
		s.t.Fatalf("got %q, %s (%s); want %q, %s", got, summary.Phase, summary.Message, revisions, phase)
	}
	return summary.Message
}

func TestABrokenSoakStartsOverAndAFlappingClusterRunsOutOfTime(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{Soak: "1h"})
	s.cut("v2")
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
	for range 2 {
		s.expect("abc", "v2 v1 v1", fleetv1.RolloutSoaking)
		s.wait(59 * time.Minute)
		s.expect("bc", "v2 v1 v1", fleetv1.RolloutProgressing)
		s.wait(4 * time.Minute)
	}
	s.wait(2 * time.Minute)
	if said := s.expect("bc", "v2 v1 v1", fleetv1.RolloutHalted); !strings.Contains(said, "ahead of the fleet") || !strings.Contains(said, "cluster a") {
		t.Fatal(said)
	}
	s.wait(2 * time.Hour)
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutHalted)
	s.did(s.command().Resume(false))
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutSoaking)
	s.wait(time.Hour)
	s.expect("abc", "v2 v2 v2", fleetv1.RolloutProgressing)
	s.expect("abc", "v2 v2 v2", fleetv1.RolloutComplete)
}

func TestNeitherAPauseNorTheHubsAbsenceCountsAgainstTheDeadline(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{})
	s.cut("v2")
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
	s.wait(time.Hour)
	s.fleet.Watching = s.fleet.Now
	s.expect("bc", "v2 v1 v1", fleetv1.RolloutProgressing)
	s.did(s.command().Pause("lunch"))
	s.expect("bc", "v2 v1 v1", fleetv1.RolloutPaused)
	s.wait(time.Hour)
	s.did(s.command().Resume(false))
	s.expect("bc", "v2 v1 v1", fleetv1.RolloutProgressing)
}

func TestAnApprovalIsForOneRevision(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{Approval: true})
	s.cut("v2")
	s.expect("abc", "v1 v1 v1", fleetv1.RolloutAwaitingApproval)
	s.did(s.command().Approve("", "v2"))
	s.cut("v3")
	s.expect("abc", "v1 v1 v1", fleetv1.RolloutAwaitingApproval)
	if _, err := s.command().Approve("", "v2"); err == nil {
		t.Fatal("a superseded revision was approved")
	}
	s.cut("v2")
	s.expect("abc", "v1 v1 v1", fleetv1.RolloutAwaitingApproval)
	s.did(s.command().Approve("canary", "4"))
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)

	// Taking the edit back needs nobody's leave.
	s.cut("v1")
	s.expect("bc", "v1 v1 v1", fleetv1.RolloutProgressing)
	s.expect("abc", "v1 v1 v1", fleetv1.RolloutComplete)
}

func TestAClusterThatJoinsGetsItsStagesRevision(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{})
	s.fleet.Strategy.Stages = append(s.fleet.Strategy.Stages, fleetv1.RolloutStage{Name: "held", Approval: true})
	s.cut("v2")
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutAwaitingApproval)
	s.fleet.Clusters = append(s.fleet.Clusters, Cluster{Name: "d", Stage: "canary"}, Cluster{Name: "e", Stage: "held"})
	s.expect("abc", "v2 v1 v1 v2 v1", fleetv1.RolloutAwaitingApproval)
}

func TestUndoGoesBackWithinTheBoundsAndResumeDoesNotTakeItBack(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{MaxUnavailable: new(intstr.FromString("10%"))})
	s.fleet.Clusters[1].Stage = "canary"
	if _, err := s.command().Undo(""); err == nil {
		t.Fatal("the first revision was undone")
	}
	s.cut("v2")
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
	s.expect("abc", "v2 v2 v1", fleetv1.RolloutProgressing)
	s.expect("abc", "v2 v2 v2", fleetv1.RolloutProgressing)
	s.expect("abc", "v2 v2 v2", fleetv1.RolloutComplete)

	s.did(s.command().Undo(""))
	s.expect("abc", "v1 v2 v1", fleetv1.RolloutRollingBack)
	s.expect("abc", "v1 v1 v1", fleetv1.RolloutRollingBack)
	s.did(s.command().Resume(false))
	if said := s.expect("abc", "v1 v1 v1", fleetv1.RolloutRolledBack); !strings.Contains(said, "operator undid revision 2") {
		t.Fatal(said)
	}
	s.did(s.command().Resume(true))
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
}

func TestARevisionThatAClusterMayStillRunOutlastsTheLimit(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{})
	s.fleet.Strategy.RevisionHistoryLimit = new(int32(0))
	s.cut("v2")
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
	s.cut("v3")
	s.expect("bc", "v3 v1 v1", fleetv1.RolloutProgressing)
	if len(s.record.History) != 3 {
		t.Fatalf("while a has yet to get v3, the history is %v", s.record.History)
	}
	s.expect("abc", "v3 v3 v3", fleetv1.RolloutProgressing)
	s.expect("abc", "v3 v3 v3", fleetv1.RolloutComplete)
	if len(s.record.History) != 1 {
		t.Fatalf("the history ends as %v", s.record.History)
	}
}

func TestARestartDuringARollbackTakesNoMoreClustersThanTheBound(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{})
	s.fleet.Clusters[1].Stage, s.fleet.Clusters[2].Stage = "canary", "canary"
	s.cut("v2")
	s.expect("abc", "v2 v2 v2", fleetv1.RolloutProgressing)
	s.expect("abc", "v2 v2 v2", fleetv1.RolloutComplete)
	s.fleet.Strategy.Stages[0].MaxUnavailable = new(intstr.FromInt32(1))
	s.did(s.command().Undo(""))
	s.expect("abc", "v1 v2 v2", fleetv1.RolloutRollingBack)

	// The hub connects to its members, and then reads their copies.
	for _, reachable := range []bool{false, true} {
		for i := range s.fleet.Clusters {
			s.fleet.Clusters[i].Reachable = reachable
		}
		s.expect("", "v1 v2 v2", fleetv1.RolloutRollingBack)
	}

	// One that is seen to fail has nothing to lose.
	s.fleet.Clusters[2].Delivered = true
	s.record, _ = Step(s.record, s.fleet)
	s.expect("", "v1 v2 v1", fleetv1.RolloutRollingBack)
	s.expect("abc", "v1 v1 v1", fleetv1.RolloutRollingBack)
}

func TestAStageDoesNotEndByLosingItsClusters(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{})
	s.cut("v2")
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
	s.did(s.command().Pause(""))
	s.fleet.Clusters = s.fleet.Clusters[1:]
	s.expect("bc", "v1 v1", fleetv1.RolloutPaused)
	s.did(s.command().Resume(false))
	s.expect("bc", "v1 v1", fleetv1.RolloutProgressing)
	s.wait(defaultDeadline)
	if said := s.expect("bc", "v1 v1", fleetv1.RolloutHalted); !strings.Contains(said, "has lost all its clusters") {
		t.Fatal(said)
	}
	s.did(s.command().Resume(false))
	s.expect("bc", "v2 v2", fleetv1.RolloutProgressing)

	// Nor does one that failover had emptied before.
	s.fleet.Vacated = []string{"canary"}
	s.cut("v3")
	s.expect("bc", "v2 v2", fleetv1.RolloutProgressing)
	s.wait(defaultDeadline)
	s.expect("bc", "v2 v2", fleetv1.RolloutHalted)
	s.did(s.command().Resume(false))
	s.expect("bc", "v3 v3", fleetv1.RolloutProgressing)
}

func TestAClusterThatIsBeingReplacedIsRolledBackAndCatchesUpIfItStays(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{})
	s.cut("v2")
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
	s.fleet.Clusters[0].Stage = ""
	s.did(s.command().Undo(""))
	s.expect("abc", "v1 v1 v1", fleetv1.RolloutRolledBack)

	s.cut("v3")
	s.expect("abc", "v1 v3 v3", fleetv1.RolloutProgressing)
	s.expect("abc", "v1 v3 v3", fleetv1.RolloutComplete)
	s.fleet.Clusters[0].Stage = "canary"
	s.expect("abc", "v1 v3 v3", fleetv1.RolloutProgressing)
	s.expect("abc", "v3 v3 v3", fleetv1.RolloutProgressing)
	s.expect("abc", "v3 v3 v3", fleetv1.RolloutComplete)
}

func TestARolloutWithoutARevisionSaysSo(t *testing.T) {
	var record fleetv1.RolloutRecord
	if said := Summarise(record, Fleet{}, false).Message; !strings.Contains(said, "nothing to roll out") {
		t.Error(said)
	}
	if _, err := (Command{Record: &record}).Approve("", ""); err == nil || !strings.Contains(err.Error(), "no revision has been cut") {
		t.Error(err)
	}
}

func TestUndoPassesOverARevisionThatWasUndone(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{})
	for _, revision := range []string{"v2", "v3"} {
		s.cut(revision)
		s.expect("abc", revision+" v1 v1", fleetv1.RolloutProgressing)
		everywhere := strings.Join([]string{revision, revision, revision}, " ")
		s.expect("abc", everywhere, fleetv1.RolloutProgressing)
		s.expect("abc", everywhere, fleetv1.RolloutComplete)
		s.did(s.command().Undo(""))
		s.expect("abc", "v1 v1 v1", fleetv1.RolloutRollingBack)
		s.expect("abc", "v1 v1 v1", fleetv1.RolloutRolledBack)
	}
	s.did(s.command().Undo("v2"))
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
}

func TestASuspensionHoldsARolloutAndResumeSaysSo(t *testing.T) {
	s := newScript(t, fleetv1.RolloutStage{})
	s.cut("v2")
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutProgressing)
	s.fleet.Suspended = true
	s.wait(time.Hour)
	s.expect("bc", "v2 v1 v1", fleetv1.RolloutPaused)
	s.expect("abc", "v2 v1 v1", fleetv1.RolloutPaused)
	if _, err := s.command().Resume(false); err == nil || !strings.Contains(err.Error(), "spec.suspend") {
		t.Fatal(err)
	}
	s.fleet.Suspended = false
	s.expect("abc", "v2 v2 v2", fleetv1.RolloutProgressing)
}
