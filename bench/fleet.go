package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/atoll-dev/atoll/internal/fleet/schedule"
)

var fleetMeasures = []measure{{"scheduler", (*bench).measureScheduler}, {"grants", (*bench).measureGrants}, {"million", (*bench).measureMillion}}

// measureScheduler compares the growth of the scheduler's time, from a tenth of the clusters to all, with that of n log n.
func (b *bench) measureScheduler(ctx context.Context) ([]row, error) {
	many := max(b.scaled(5000), 50)
	few := many / 10
	times, err := b.race(ctx, scheduling(many), scheduling(few))
	if err != nil {
		return nil, err
	}
	nLogN := func(n int) float64 { return float64(n) * math.Log(float64(n)) }
	growth, bound := float64(times[0])/float64(times[1]), nLogN(many)/nLogN(few)
	return []row{{
		measure:  fmt.Sprintf("dividing replicas over %d clusters, against %d", many, few),
		atoll:    times[0].Round(time.Microsecond).String(),
		baseline: times[1].Round(time.Microsecond).String(),
		result:   fmt.Sprintf("%.1fx", growth),
		target:   fmt.Sprintf("<= %.1fx (n log n)", bound),
		met:      growth <= bound,
	}}, nil
}

// scheduling returns the mean time to divide twenty replicas a cluster afresh, with random weights, bounds and shares.
func scheduling(clusters int) contender {
	random := rand.New(rand.NewPCG(1, 2))
	division := schedule.Division{Replicas: int32(20 * clusters), Afresh: true}
	for i := range clusters {
		division.Targets = append(division.Targets, schedule.Target{
			Name: fmt.Sprint("cluster-", i), Weight: 1 + random.Int32N(10), Min: random.Int32N(3), Max: 20 + random.Int32N(40),
			Room: 10 + random.Int32N(60), Current: random.Int32N(30),
		})
	}
	return func(_ context.Context, workload string) (time.Duration, error) {
		division.Workload = workload
		runs, start := 1_000_000/clusters, time.Now()
		for range runs {
			var sum int32
			for _, share := range division.Shares() {
				sum += share
			}
			if sum != division.Replicas {
				return 0, fmt.Errorf("%d replicas were divided into %d", division.Replicas, sum)
			}
		}
		return time.Since(start) / time.Duration(runs), nil
	}
}
