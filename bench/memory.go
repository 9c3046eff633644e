package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"
)

// usage is what an idle hub uses.
type usage struct {
	memory
	goroutines float64
	// busy is its share of one core.
	busy float64
}

// kibEach returns how much more is resident than before, for each of some things.
func (u usage) kibEach(before usage, count int) float64 {
	return (u.resident() - before.resident()) * 1024 / float64(count)
}

// usageAfter leaves the hub alone for a while, and then reads what it uses.
func (h *hub) usageAfter(ctx context.Context, idle time.Duration) (u usage, err error) {
	before := h.ProcessorTime()
	if err := pause(ctx, idle); err != nil {
		return u, err
	}
	u.busy = (h.ProcessorTime() - before).Seconds() / idle.Seconds()
	if u.memory, err = memoryOf(h.Server); err != nil {
		return u, err
	}
	u.goroutines, err = gauge(ctx, h.top, "go_goroutines")
	return u, err
}

// idleSpan is how long a hub's idle processor time is read. Left to itself, Go would collect once in it.
const idleSpan = 2 * time.Minute

// measureMemory follows one hub as it gets its workspaces, and then restarts it. Of the readings at the full size,
// soon after the last creation and minutes later, the higher counts. The benchmark forces no collection.
func (b *bench) measureMemory(ctx context.Context) ([]row, error) {
	c, err := b.startCrowd(ctx, 0)
	if err != nil {
		return nil, err
	}
	b.crowd = c
	empty, err := c.usageAfter(ctx, b.rest)
	if err != nil {
		return nil, err
	}
	full, notes := empty, []string{fmt.Sprint("0 workspaces: ", empty.memory)}
	for _, size := range []int{1000, 10_000, 30_000, crowdWorkspaces} {
		added := b.scaled(size) - c.size
		spent, err := b.costOf(func() error { return c.grow(ctx, b.scaled(size)) })
		if err != nil {
			return nil, err
		}
		if full, err = c.usageAfter(ctx, b.rest); err != nil {
			return nil, err
		}
		notes = append(notes, fmt.Sprintf("%d workspaces: %s; %.1f KiB each; %d made at %.0f/s; %s",
			c.size, full.memory, full.kibEach(empty, c.size), added, float64(added)/spent.seconds(), cpuNote("making them", []cost{spent})))
		log.Print(notes[len(notes)-1])
	}
	settled, emptyBusy, err := b.leaveAlone(ctx, c)
	if err := errors.Join(err, b.keepProfiles(ctx, c.hub, "crowd")); err != nil {
		return nil, err
	}
	restart, err := b.restartCrowd(ctx, c, empty)
	kib := max(full.kibEach(empty, c.size), settled.kibEach(empty, c.size))
	goroutines := max(0, settled.goroutines-empty.goroutines) / float64(c.size)
	notes = append(notes, fmt.Sprintf("%s later: %s; %.1f KiB each", b.unused+idleSpan, settled.memory, settled.kibEach(empty, c.size)), restart)
	return []row{{
		measure: fmt.Sprintf("Resident memory, %d idle workspaces", c.size), atoll: fmt.Sprintf("%.0f MiB", max(full.resident(), settled.resident())),
		baseline: fmt.Sprintf("%.0f MiB empty hub", empty.resident()), result: fmt.Sprintf("%.1f KiB each", kib), target: "<= 32 KiB", met: kib <= 32, notes: notes,
	}, {
		measure: fmt.Sprintf("Goroutines, %d idle workspaces", c.size), atoll: fmt.Sprint(settled.goroutines), baseline: fmt.Sprint(empty.goroutines, " empty hub"),
		result: fmt.Sprintf("%.2f each", goroutines), target: "0.00", met: goroutines < 0.005,
	}, {
		measure: fmt.Sprintf("Idle processor, %d workspaces", c.size), atoll: fmt.Sprintf("%.2f%% of a core", 100*settled.busy), baseline: fmt.Sprintf("%.2f%% empty hub", 100*emptyBusy),
		result: fmt.Sprintf("%+.2f%% of a core", 100*(settled.busy-emptyBusy)), target: "<= +0.1%", met: settled.busy-emptyBusy <= 0.001,
	}}, err
}

// leaveAlone lets the crowd's etcd compact what the creations left. Then it returns the crowd's usage over a span, and
// how busy an empty hub was in the same span.
func (b *bench) leaveAlone(ctx context.Context, c *crowd) (usage, float64, error) {
	empty, err := b.startHub(ctx)
	if err != nil {
		return usage{}, 0, err
	}
	defer empty.Kill()
	log.Printf("leaving %d workspaces unused for %s", c.size, b.unused+idleSpan)
	if err := pause(ctx, b.unused); err != nil {
		return usage{}, 0, err
	}
	before := empty.ProcessorTime()
	settled, err := c.usageAfter(ctx, idleSpan)
	return settled, (empty.ProcessorTime() - before).Seconds() / idleSpan.Seconds(), err
}

// restartCrowd describes a restart, and leaves the hub idle again.
func (b *bench) restartCrowd(ctx context.Context, c *crowd, empty usage) (string, error) {
	if err := c.Stop(); err != nil {
		return "", err
	}
	before := c.ProcessorTime()
	if err := c.Start(ctx); err != nil {
		return "", err
	}
	untilReady := c.ProcessorTime() - before
	// A new workspace's controllers wait behind those of all that exist.
	caughtUp, err := timed(func() error {
		if err := createWorkspace(ctx, c.direct, "restarted"); err != nil {
			return err
		}
		return useWorkspace(ctx, c.direct, "restarted")
	})
	if err != nil {
		return "", err
	}
	after, err := c.usageAfter(ctx, b.rest)
	return fmt.Sprintf("restart: ready in %.1f s (CPU %.1f s), a new workspace ready %.1f s later; then %s; %.1f KiB each",
		c.Startup().Seconds(), untilReady.Seconds(), caughtUp.Seconds(), after.memory, after.kibEach(empty, c.size)), err
}
