package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"
)

// contender does the timed work once, in a namespace that is new each time, and says how long it took.
type contender = func(ctx context.Context, namespace string) (time.Duration, error)

// race returns each contender's median time.
func (b *bench) race(ctx context.Context, contenders ...contender) ([]time.Duration, error) {
	times, err := b.alternate(ctx, contenders...)
	medians := make([]time.Duration, len(times))
	for i := range times {
		medians[i] = times[i][b.rounds/2]
	}
	return medians, err
}

// alternate returns each contender's times, sorted.
func (b *bench) alternate(ctx context.Context, contenders ...contender) ([][]time.Duration, error) {
	times, err := inTurns(ctx, b.rounds, contenders...)
	for i := range times {
		slices.Sort(times[i])
	}
	return times, err
}

// inTurns returns what each contender measured in each round. They take turns, after a round that only
// warms them up.
func inTurns[T any](ctx context.Context, rounds int, contenders ...func(ctx context.Context, namespace string) (T, error)) ([][]T, error) {
	results := make([][]T, len(contenders))
	for round := range 1 + rounds {
		for i, run := range contenders {
			result, err := run(ctx, "bench-"+rand.String(8))
			if err != nil {
				return nil, err
			}
			if round > 0 {
				results[i] = append(results[i], result)
			}
		}
	}
	return results, nil
}

// spread is the least, the median and the greatest of some figures.
type spread struct{ least, median, greatest float64 }

// spreadOf takes one figure from each of some rounds.
func spreadOf[T any](rounds []T, figure func(T) float64) spread {
	figures := make([]float64, len(rounds))
	for i, round := range rounds {
		figures[i] = figure(round)
	}
	slices.Sort(figures)
	return spread{figures[0], figures[len(figures)/2], figures[len(figures)-1]}
}

// format gives, for example, "4.19 s (4.02 to 4.61)".
func (s spread) format(decimals int, unit string) string {
	return fmt.Sprintf("%.*f%s (%.*f to %.*f)", decimals, s.median, unit, decimals, s.least, decimals, s.greatest)
}

// cost is what some work took: wall time, and the processor time of each program.
type cost struct {
	wall time.Duration
	cpu  map[string]time.Duration
}

func (c cost) seconds() float64 { return c.wall.Seconds() }

// wallOf makes a contender of work that tells its whole cost.
func wallOf(work func(ctx context.Context, namespace string) (cost, error)) contender {
	return func(ctx context.Context, namespace string) (time.Duration, error) {
		spent, err := work(ctx, namespace)
		return spent.wall, err
	}
}

// costOf measures work. The benchmark's own process, which holds the clients, counts as one of the programs.
func (b *bench) costOf(work func() error) (cost, error) {
	before, err := b.rig.ProcessorTimes()
	if err != nil {
		return cost{}, err
	}
	wall, err := timed(work)
	if err != nil {
		return cost{}, err
	}
	cpu, err := b.rig.ProcessorTimes()
	for program := range cpu {
		cpu[program] -= before[program]
	}
	return cost{wall, cpu}, err
}

// cpuNote gives each program's median processor time, under a title.
func cpuNote(title string, rounds []cost) string {
	var parts []string
	for _, program := range slices.Sorted(maps.Keys(rounds[0].cpu)) {
		parts = append(parts, fmt.Sprintf("%s %.2f s", program, spreadOf(rounds, func(c cost) float64 { return c.cpu[program].Seconds() }).median))
	}
	return fmt.Sprintf("CPU, %s: %s", title, strings.Join(parts, ", "))
}
