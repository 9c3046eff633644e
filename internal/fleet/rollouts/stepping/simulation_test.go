package stepping

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

const (
	tick      = 10 * time.Second
	soak      = time.Minute
	fleetSize = 1000
)

// world is a fleet with faults, and a referee who knows only what users are promised.
type world struct {
	random   *rand.Rand
	step     func(fleetv1.RolloutRecord, Fleet) (fleetv1.RolloutRecord, time.Time)
	strategy fleetv1.RolloutStrategy
	record   fleetv1.RolloutRecord
	now      time.Time
	watching time.Time
	members  []*simulated
	joined   int
	edits    int
	bad      map[string]bool
	// ready is since when all of a stage's clusters have been seen ready on the target, and soaked has the
	// stages where that has lasted.
	ready  map[string]time.Time
	soaked map[string]bool
	seen   map[fleetv1.RolloutPhase]int
}

type simulated struct {
	name, stage, runs string
	// The other fields count the ticks until it is reachable, is healthy, and has been read by a restarted hub.
	away, unwell, unread int
}

func newWorld(seed uint64) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 0)), step: Step, record: fleetv1.RolloutRecord{Placement: "shop"}, now: time.Unix(1e9, 0),
		bad: map[string]bool{}, seen: map[fleetv1.RolloutPhase]int{},
	}
	w.strategy = fleetv1.RolloutStrategy{
		ProgressDeadline: "3m", RevisionHistoryLimit: new(int32(seed % 3)),
		OnFailure: []fleetv1.FailurePolicy{fleetv1.FailurePolicyHalt, fleetv1.FailurePolicyRollback}[seed%2],
		Stages: []fleetv1.RolloutStage{
			{Name: "canary", MaxUnavailable: new(intstr.FromInt32(2)), Soak: "1m"},
			{Name: "early", MaxUnavailable: new(intstr.FromInt32(30)), Soak: "1m", Approval: true},
			{Name: "main", MaxUnavailable: new(intstr.FromString("15%"))},
		},
	}
	for range fleetSize {
		w.join()
	}
	w.edit(false)
	return w
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func (w *world) join() {
	stage := fleetv1.LastStage
	switch place := w.joined * 37 % 200; {
	case place < 1:
		stage = "canary"
	case place < 20:
		stage = "early"
	case place < 180:
		stage = "main"
	}
	w.joined++
	w.members = append(w.members, &simulated{name: fmt.Sprintf("c%05d", w.joined), stage: stage})
}

func (w *world) edit(bad bool) {
	w.edits++
	digest := fmt.Sprint("content ", w.edits)
	w.bad[Name(w.record, digest)] = bad
	w.record = Cut(w.record, Name(w.record, digest), digest, w.now)
	w.startOver()
}

func (w *world) startOver() { w.ready, w.soaked = map[string]time.Time{}, map[string]bool{} }

func (w *world) command() Command {
	return Command{Record: &w.record, Strategy: w.strategy, User: "operator", Now: w.now}
}

// disturb lets members, users and the hub do their worst.
func (w *world) disturb() {
	victim, target := w.members[w.random.IntN(len(w.members))], w.record.Target
	switch {
	case w.chance(5):
		victim.away = 1 + w.random.IntN(12)
	case w.chance(5):
		victim.unwell = 1 + w.random.IntN(6)
	case w.chance(150):
		for _, m := range w.members {
			if w.chance(4) {
				m.away = w.random.IntN(25)
			}
		}
	case w.chance(20):
		w.join()
	case w.chance(20):
		w.members = slices.DeleteFunc(w.members, func(m *simulated) bool { return m == victim })
	case w.chance(40), w.record.Returning && w.chance(4):
		w.restartHub()
	case w.chance(70), !Moving(w.record) && w.chance(6):
		w.edit(w.chance(3))
	case w.chance(80):
		_, _ = w.command().Pause("")
	case w.chance(10):
		_, _ = w.command().Resume(w.chance(10))
	case w.chance(120):
		_, _ = w.command().Undo("")
	case w.chance(3):
		_, _ = w.command().Approve("", "")
	}
	if w.record.Target != target {
		w.startOver()
	}
}

// restartHub keeps only what was stored, lets time pass unobserved, and has every member read anew.
func (w *world) restartHub() {
	stored, _ := json.Marshal(w.record)
	w.record = fleetv1.RolloutRecord{}
	if err := json.Unmarshal(stored, &w.record); err != nil {
		panic(err)
	}
	w.now = w.now.Add(time.Duration(w.random.IntN(300)) * time.Second)
	w.watching, w.ready = w.now, map[string]time.Time{}
	if !w.record.Returning && w.now.Unix()%2 == 0 {
		// They answer before its first step.
		return
	}
	for _, m := range w.members {
		m.unread = 2
	}
}

// observe lets each member catch up for a tick, and returns what the hub then sees.
func (w *world) observe(assigned map[string]string) Fleet {
	w.now = w.now.Add(tick)
	fleet := Fleet{Strategy: w.strategy, Now: w.now, Watching: w.watching, Clusters: make([]Cluster, 0, len(w.members))}
	for _, m := range w.members {
		m.away, m.unwell, m.unread = max(m.away-1, 0), max(m.unwell-1, 0), max(m.unread-1, 0)
		inSight := m.away == 0 && m.unread == 0
		if inSight && m.runs != assigned[m.name] && !w.chance(4) {
			m.runs, m.unwell = assigned[m.name], w.random.IntN(3)
		}
		delivered := inSight && m.runs != "" && m.runs == assigned[m.name]
		fleet.Clusters = append(fleet.Clusters, Cluster{m.name, m.stage, Standing{
			Reachable: m.away == 0, Delivered: delivered, Ready: delivered && m.unwell == 0 && !w.bad[m.runs],
		}})
	}
	return fleet
}

// advance makes one step, and returns the first promise that it breaks.
func (w *world) advance() error {
	before, was := w.record, Assignments(w.record)
	fleet := w.observe(was)
	w.record, _ = w.step(before, fleet)
	w.seen[Summarise(w.record, fleet, false).Phase]++
	is, working := Assignments(w.record), map[string]bool{}
	for _, m := range w.members {
		working[m.name] = m.runs != "" && m.runs == was[m.name] && m.unwell == 0 && !w.bad[m.runs]
		if m.runs != "" && Entry(w.record, m.runs).Name == "" {
			return fmt.Errorf("%s runs %s, which was dropped", m.name, m.runs)
		}
		if is[m.name] == "" && w.record.Good != "" {
			return fmt.Errorf("%s was given no revision", m.name)
		}
		if w.bad[is[m.name]] && m.stage != "canary" {
			return fmt.Errorf("the bad revision %s reached %s in stage %s", is[m.name], m.name, m.stage)
		}
	}
	if spare := len(w.record.History) - len(InUse(w.record)); spare > int(*w.strategy.RevisionHistoryLimit) {
		return fmt.Errorf("%d unused revisions are kept", spare)
	}
	if w.record.Target != before.Target {
		w.startOver()
	}
	earlierSoaked := true
	for _, stage := range fleet.Stages() {
		if err := w.referee(before, stage, was, is, working, earlierSoaked); err != nil {
			return fmt.Errorf("stage %s: %w", stage.Name, err)
		}
		earlierSoaked = earlierSoaked && w.soaked[stage.Name]
	}
	return nil
}

// referee judges one stage's step. working has the clusters that truly work, whether or not the hub sees it.
func (w *world) referee(before fleetv1.RolloutRecord, stage Stage, was, is map[string]string, working map[string]bool, earlierSoaked bool) error {
	target, back := w.record.Target, w.record.Target == before.Good
	var moved, movedReady, movedWorking, inFlight, down, ready int
	for _, c := range stage.Members {
		// A cluster that joins is not taken out of service.
		changed := is[c.Name] != was[c.Name]
		joins := was[c.Name] == "" && (before.Good != "" || w.soaked[stage.Name] || is[c.Name] == before.Passed[stage.Name])
		count := func(n *int, is bool) {
			if is {
				*n++
			}
		}
		count(&moved, changed && !joins)
		count(&movedReady, changed && c.Ready)
		count(&movedWorking, changed && working[c.Name])
		count(&inFlight, !c.Reachable || is[c.Name] == target && (changed || !c.Ready))
		count(&down, changed || !c.Ready)
		count(&ready, is[c.Name] == target && !changed && c.Ready)
	}
	if ready < len(stage.Members) {
		delete(w.ready, stage.Name)
	} else if w.ready[stage.Name].IsZero() {
		w.ready[stage.Name] = w.now
	}
	if since, ok := w.ready[stage.Name]; ok && (stage.Soak == "" || w.now.Sub(since) >= soak) {
		w.soaked[stage.Name] = true
	}

	bound := map[string]int{"canary": 2, "early": 30, "main": len(stage.Members) * 15 / 100, fleetv1.LastStage: len(stage.Members)}[stage.Name]
	switch {
	case moved == 0:
	case before.Pause != nil || before.Halted:
		return fmt.Errorf("%d clusters moved in a rollout that stands still", moved)
	case movedReady > 0 && down > bound:
		return fmt.Errorf("a working cluster was taken, and %d are down, over the bound of %d", down, bound)
	case movedWorking > bound:
		return fmt.Errorf("%d working clusters were taken at once, over the bound of %d", movedWorking, bound)
	case back:
	case inFlight > bound:
		return fmt.Errorf("%d are in flight or unreachable, over the bound of %d", inFlight, bound)
	case !earlierSoaked:
		return fmt.Errorf("it began before the earlier stages had soaked")
	case stage.Approval && !slices.ContainsFunc(before.Approvals, func(a fleetv1.RolloutApproval) bool { return a.Revision == target && a.Stage == stage.Name }):
		return fmt.Errorf("it began without approval of %s", target)
	}
	return nil
}

func (w *world) run(ticks int) error {
	for i := range ticks {
		w.disturb()
		if err := w.advance(); err != nil {
			return fmt.Errorf("tick %d: %w", i, err)
		}
	}
	return nil
}

func TestNoBoundIsExceededOverAThousandClustersWithFaults(t *testing.T) {
	seen := map[fleetv1.RolloutPhase]int{}
	for seed := range uint64(6) {
		w := newWorld(seed)
		if err := w.run(700); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		maps.Copy(seen, w.seen)

		// Once the faults end, a good edit reaches every cluster.
		w.edit(false)
		w.record.Pause = nil
		for range 400 {
			_, _ = w.command().Approve("", "")
			if w.record.Halted || w.record.Setback != "" {
				_, _ = w.command().Resume(true)
				w.startOver()
			}
			if err := w.advance(); err != nil {
				t.Fatalf("seed %d, after the faults: %v", seed, err)
			}
			if w.record.Good == Latest(w.record).Name {
				break
			}
		}
		for _, m := range w.members {
			if m.runs != Latest(w.record).Name {
				t.Fatalf("seed %d: %s ends on %s: %+v", seed, m.name, m.runs, Summarise(w.record, Fleet{Strategy: w.strategy}, false))
			}
		}
	}
	for _, phase := range []fleetv1.RolloutPhase{
		fleetv1.RolloutSoaking, fleetv1.RolloutAwaitingApproval, fleetv1.RolloutPaused, fleetv1.RolloutHalted,
		fleetv1.RolloutRollingBack, fleetv1.RolloutRolledBack, fleetv1.RolloutComplete,
	} {
		if seen[phase] == 0 {
			t.Errorf("no seed came to the phase %s", phase)
		}
	}
}

func TestTheSimulationCatchesAStepperThatCheats(t *testing.T) {
	for cheat, mislead := range map[string]func(*Fleet){
		"ignores approvals":    func(f *Fleet) { f.Strategy.Stages[1].Approval = false },
		"shortens soaks":       func(f *Fleet) { f.Strategy.Stages[0].Soak = "50s" },
		"exceeds a bound":      func(f *Fleet) { f.Strategy.Stages[1].MaxUnavailable = new(intstr.FromInt32(31)) },
		"soaks while it's off": func(f *Fleet) { f.Watching = time.Time{} },
		"takes the unread to be down": func(f *Fleet) {
			f.Clusters = slices.Clone(f.Clusters)
			for i := range f.Clusters {
				f.Clusters[i].Delivered = f.Clusters[i].Delivered || f.Now.Sub(f.Watching) <= tick
			}
		},
		"overlooks the unreachable": func(f *Fleet) {
			f.Clusters = slices.Clone(f.Clusters)
			for i := range f.Clusters {
				f.Clusters[i].Reachable = true
			}
		},
	} {
		caught := slices.ContainsFunc([]uint64{0, 1, 2, 3, 4, 5}, func(seed uint64) bool {
			w := newWorld(seed)
			w.step = func(record fleetv1.RolloutRecord, fleet Fleet) (fleetv1.RolloutRecord, time.Time) {
				fleet.Strategy = *fleet.Strategy.DeepCopy()
				mislead(&fleet)
				return Step(record, fleet)
			}
			return w.run(700) != nil
		})
		if !caught {
			t.Errorf("a stepper that %s is not caught", cheat)
		}
	}
}
