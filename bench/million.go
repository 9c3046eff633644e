package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"time"
)

const (
	// largestFleet is the number of members, and of objects on each.
	largestFleet = 1000
	// linear is how much a copy may cost in the largest fleet, beside one in a fleet with a tenth of the copies.
	linear = 1.25
)

// fleetRun is what one hub showed with one fleet.
type fleetRun struct {
	copies            int
	delivery, restart cost
	// grown is the memory that the delivery added, and the peaks the most that was resident in it and in the restart.
	grown             footprint
	peak, restartPeak float64
	restartWrites     int
	// edits are rounds of those to the bulk, and lone of those before there was any.
	edits, lone []editing
	// beside are rounds of edits while a tenth of the members hang, and apart those while none does.
	beside, apart []cost
}

// editing is the cost of a round of edits, until the hub is at rest again.
type editing struct {
	cost
	runs float64
}

// measureMillion delivers to fleets of stand-ins with a hundredth, a tenth and all of a million copies.
func (b *bench) measureMillion(ctx context.Context) ([]row, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(b.fleets)*longPatience)
	defer cancel()
	var sizes [3][]fleetRun
	for range b.fleets {
		for i, share := range []float64{0.01, 0.1, 1} {
			run, err := b.runFleet(ctx, max(editsInRound, int(largestFleet*math.Sqrt(share*b.scale))), share == 1)
			if err != nil {
				return nil, err
			}
			log.Printf("%d copies: delivered in %s with %s of the hub's CPU, %.0f bytes live each, seen again %s after a restart",
				run.copies, run.delivery.wall, run.delivery.cpu[hubProgram], run.liveEach(), run.restart.wall)
			sizes[i] = append(sizes[i], run)
		}
	}
	tenth, full := sizes[1], sizes[2]
	delivery := growthRow("Delivery", tenth, full, func(r fleetRun) cost { return r.delivery })
	for _, runs := range sizes {
		delivery.notes = append(delivery.notes, sizeNote(runs))
	}
	writes := spreadOf(full, func(r fleetRun) float64 { return float64(r.restartWrites) }).greatest
	return []row{
		delivery, copyMemoryRow(full), editRow(full), hangingRow(full),
		growthRow("Restart", tenth, full, func(r fleetRun) cost { return r.restart }),
		noWrites(fmt.Sprintf("Writes to members after a restart with %d copies", full[0].copies), int(writes), full[0].copies),
	}, nil
}

func (r fleetRun) residentEach() float64 { return r.grown.resident / float64(r.copies) }
func (r fleetRun) liveEach() float64     { return r.grown.live / float64(r.copies) }

// runFleet takes the figures of a new hub. Only the largest is left to rest, and edited.
func (b *bench) runFleet(ctx context.Context, size int, largest bool) (run fleetRun, err error) {
	s, err := b.startSupply(ctx, size)
	if err != nil {
		return run, err
	}
	defer s.stop()
	run.copies = s.copies()
	idle := statusLag
	if largest {
		idle = calming
		if err := s.deliver(ctx, lone, editsInRound); err != nil {
			return run, err
		}
		if run.lone, err = b.editRounds(ctx, s, lone); err != nil {
			return run, err
		}
	}
	if err := b.deliverBulk(ctx, s, idle, &run); err != nil {
		return run, err
	}
	if largest {
		if run.edits, err = b.editRounds(ctx, s, bulk); err != nil {
			return run, err
		}
		if run.beside, run.apart, err = b.hangingRounds(ctx, s); err != nil {
			return run, err
		}
	}
	return run, b.restart(ctx, s, &run)
}

func (b *bench) deliverBulk(ctx context.Context, s *supply, idle time.Duration, run *fleetRun) error {
	before, err := footprintAfter(ctx, s.hub, statusLag)
	if err != nil {
		return err
	}
	if run.delivery, err = b.costOf(func() error { return s.deliver(ctx, bulk, s.size) }); err != nil {
		return err
	}
	after, err := footprintAfter(ctx, s.hub, idle)
	if err != nil {
		return err
	}
	run.grown = footprint{after.resident - before.resident, after.live - before.live}
	run.peak, err = s.peak()
	log.Printf("delivered %d copies in %s, which added %.0f MiB", run.copies, run.delivery.wall, run.grown.resident/(1<<20))
	return errors.Join(err, b.keepProfiles(ctx, s.hub, fmt.Sprint(s.copies(), "-copies")))
}

func (b *bench) editRounds(ctx context.Context, s *supply, namespace string) ([]editing, error) {
	rounds, err := inTurns(ctx, b.rounds, func(ctx context.Context, _ string) (e editing, err error) {
		before, err := s.Metrics(ctx)
		if err != nil {
			return e, err
		}
		if e.cost, err = b.costOf(func() error { return errors.Join(s.edit(ctx, namespace, s.Members), pause(ctx, statusLag)) }); err != nil {
			return e, err
		}
		after, err := s.Metrics(ctx)
		e.wall, e.runs = e.wall-statusLag, after.Sum("atoll_controller_runs_total")-before.Sum("atoll_controller_runs_total")
		return e, err
	})
	if err != nil {
		return nil, err
	}
	return rounds[0], nil
}

// hangingRounds times edits to nine tenths of the members. Of the others, half answer nothing and half no write.
func (b *bench) hangingRounds(ctx context.Context, s *supply) (beside, apart []cost, err error) {
	hanging, healthy := s.Members[:s.size/10], s.Members[s.size/10:]
	editing := func(hang bool) func(context.Context, string) (cost, error) {
		return func(ctx context.Context, _ string) (cost, error) {
			var ends []func()
			for i := 0; hang && i < len(hanging); i++ {
				ends = append(ends, hanging[i].Hang(i%2 == 0))
			}
			spent, err := b.costOf(func() error { return s.edit(ctx, bulk, healthy) })
			for _, end := range ends {
				end()
			}
			return spent, errors.Join(err, s.awaitSeen(ctx, s.copies()), pause(ctx, statusLag))
		}
	}
	rounds, err := inTurns(ctx, b.rounds, editing(true), editing(false))
	if err != nil {
		return nil, nil, err
	}
	return rounds[0], rounds[1], nil
}

func (b *bench) restart(ctx context.Context, s *supply, run *fleetRun) (err error) {
	before := s.Members.Counts()
	if err := s.Stop(); err != nil {
		return err
	}
	if run.restart, err = b.costOf(func() error { return errors.Join(s.Start(ctx), s.awaitSeen(ctx, s.copies())) }); err != nil {
		return err
	}
	if err := pause(ctx, statusLag); err != nil {
		return err
	}
	run.restartWrites = s.Members.Counts().Minus(before).Writes
	run.restartPeak, err = s.peak()
	return err
}
