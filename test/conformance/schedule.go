package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/atoll-dev/atoll/test/rig"
)

// busyFor is how long a spec is taken to need a processor once its program has loaded. Half of them then
// wait, idle, for a pod that never runs. Running only a few at a time would take hours, and starting
// all at once starves the servers. Loading takes longer on a busy machine, which slows the pace.
const busyFor = 6 * time.Second

// starter starts a server and returns a kubeconfig for it.
type starter func(context.Context, *rig.Rig) (string, error)

// runOn runs every spec on one side. Those that upstream marks as serial take turns on a server of their own.
func (s *suite) runOn(ctx context.Context, side string, start starter) (map[spec]outcome, error) {
	var mu sync.Mutex
	outcomes := map[spec]outcome{}
	lane := func(ctx context.Context, specs []spec, slots int, hold time.Duration) error {
		if len(specs) == 0 {
			return nil
		}
		kubeconfig, err := start(ctx, s.rig)
		if err != nil {
			return err
		}
		return paced(ctx, specs, slots, hold, func(ctx context.Context, one spec, loaded func()) error {
			ended, err := s.run(ctx, side, kubeconfig, one, loaded)
			mu.Lock()
			defer mu.Unlock()
			outcomes[one] = ended
			return err
		})
	}
	together, alone := arrange(s.specs)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return lane(ctx, together, s.busy, busyFor) })
	group.Go(func() error { return lane(ctx, alone, 1, forever) })
	return outcomes, group.Wait()
}

const forever = time.Duration(1<<63 - 1)

// paced starts each spec when one of the slots is free. A spec holds its slot until it ends, or for hold
// after run has called loaded.
func paced(ctx context.Context, specs []spec, slots int, hold time.Duration, run func(ctx context.Context, one spec, loaded func()) error) error {
	taken := make(chan struct{}, slots)
	group, ctx := errgroup.WithContext(ctx)
	for _, one := range specs {
		taken <- struct{}{}
		group.Go(func() error {
			release := sync.OnceFunc(func() { <-taken })
			defer release()
			return run(ctx, one, func() { time.AfterFunc(hold, release) })
		})
	}
	return group.Wait()
}

// arrange parts the specs that may run together from those that may not. The first are mixed, always
// alike, because costly ones are neighbours on upstream's list. Slow ones lead.
func arrange(specs []spec) (together, alone []spec) {
	mixed := slices.Clone(specs)
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	for _, one := range mixed {
		switch {
		case one.has("[Serial]"):
			alone = append(alone, one)
		case one.has("[Slow]"):
			together = slices.Insert(together, 0, one)
		default:
			together = append(together, one)
		}
	}
	return together, alone
}
