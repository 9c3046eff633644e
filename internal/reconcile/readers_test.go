package reconcile

import (
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
)

func TestADependencyReachesExactlyItsReadersInOrOutOfCohorts(t *testing.T) {
	const tasks, dependencies = 6, 7
	cohortsSeen := 0
	rapid.Check(t, func(t *rapid.T) {
		r, model := newReaders(), map[*task]sets.Set[dependency]{}
		var all []*task
		for range tasks {
			all = append(all, &task{queue: &queue{}})
		}
		for range rapid.IntRange(1, 40).Draw(t, "runs") {
			running := all[rapid.IntRange(0, tasks-1).Draw(t, "task")]
			r.unsubscribe(running)
			model[running] = sets.New[dependency]()
			// Small numbers make different sets with one sum likely.
			for _, d := range rapid.SliceOfN(rapid.IntRange(1, dependencies), 0, 12).Draw(t, "reads") {
				r.subscribe(running, dependency(d))
				model[running].Insert(dependency(d))
			}
			if rapid.Bool().Draw(t, "rests") {
				r.rest(running)
			}
			cohortsSeen += len(r.cohorts)
			for d := range dependency(dependencies + 1) {
				reached, want := map[*task]int{}, map[*task]int{}
				r.each(d, func(reader *task) { reached[reader]++ })
				for reader, reads := range model {
					if reads.Has(d) {
						want[reader] = 1
					}
				}
				if !maps.Equal(reached, want) {
					t.Fatalf("dependency %d reaches %v, want %v", d, reached, want)
				}
			}
		}
		for _, done := range all {
			r.unsubscribe(done)
		}
		if left := len(r.first) + len(r.others) + len(r.cohorts); left > 0 {
			t.Fatalf("%d entries outlast their readers", left)
		}
	})
	if cohortsSeen == 0 {
		t.Error("no cohort was ever formed")
	}
}
