package main

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

const (
	crowdWorkspaces = 10_000
	crowdWatches    = 5_000
)

// crowd is a hub with many idle workspaces.
type crowd struct {
	*hub
	size int
	// empty is what the hub used before it had them.
	empty usage
}

type usage struct {
	residentKiB, goroutines float64
}

func tenant(i int) string { return fmt.Sprint("tenant-", i) }

// startCrowd returns the run's crowded hub. Each of its workspaces has been used once.
func (b *bench) startCrowd(ctx context.Context) (*crowd, error) {
	if b.crowd != nil {
		return b.crowd, nil
	}
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	c := &crowd{hub: hub, size: b.scaled(crowdWorkspaces)}
	if c.empty, err = hub.usageAfter(ctx, b.rest); err != nil {
		return nil, err
	}
	log.Printf("creating %d workspaces", c.size)
	b.crowd = c
	return c, inParallel(ctx, c.size, c.addTenant)
}

func (c *crowd) addTenant(ctx context.Context, i int) error {
	if _, err := workspace.Create(ctx, c.root, tenant(i), "", patience); err != nil {
		return err
	}
	inside, err := c.root.At("root:" + tenant(i))
	if err == nil {
		_, err = inside.Kube.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{})
	}
	return err
}

// usageAfter leaves the hub alone for a while, and then reads what it uses.
func (h *hub) usageAfter(ctx context.Context, idle time.Duration) (usage, error) {
	if err := pause(ctx, idle); err != nil {
		return usage{}, err
	}
	resident, err := gauge(ctx, h.top, "process_resident_memory_bytes")
	if err != nil {
		return usage{}, err
	}
	goroutines, err := gauge(ctx, h.top, "go_goroutines")
	return usage{resident / 1024, goroutines}, err
}

// measureMemory compares one hub before and after it got its workspaces. The benchmark forces no collection.
func (b *bench) measureMemory(ctx context.Context) ([]row, error) {
	c, err := b.startCrowd(ctx)
	if err != nil {
		return nil, err
	}
	full, err := c.usageAfter(ctx, b.rest)
	if err != nil {
		return nil, err
	}
	kib := (full.residentKiB - c.empty.residentKiB) / float64(c.size)
	goroutines := max(0, full.goroutines-c.empty.goroutines) / float64(c.size)
	return []row{{
		measure:  fmt.Sprintf("Resident memory, %d idle workspaces", c.size),
		atoll:    fmt.Sprintf("%.0f MiB", full.residentKiB/1024),
		baseline: fmt.Sprintf("%.0f MiB empty hub", c.empty.residentKiB/1024),
		result:   fmt.Sprintf("%.1f KiB each", kib),
		target:   "<= 100 KiB",
		met:      kib <= 100,
	}, {
		measure:  fmt.Sprintf("Goroutines, %d idle workspaces", c.size),
		atoll:    fmt.Sprint(full.goroutines),
		baseline: fmt.Sprint(c.empty.goroutines, " empty hub"),
		result:   fmt.Sprintf("%.2f each", goroutines),
		target:   "0.00",
		met:      goroutines < 0.005,
	}}, nil
}

// measureCrowdedCreates compares a workspace among many, which are watched, with one that is alone.
func (b *bench) measureCrowdedCreates(ctx context.Context) ([]row, error) {
	c, err := b.startCrowd(ctx)
	if err != nil {
		return nil, err
	}
	empty, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer empty.Kill()

	ctx, stopWatches := context.WithCancel(ctx)
	defer stopWatches()
	watches := b.scaled(crowdWatches)
	var ended atomic.Int64
	if err := inParallel(ctx, watches, func(_ context.Context, i int) error { return c.watch(ctx, tenant(i), &ended) }); err != nil {
		return nil, err
	}
	measure := fmt.Sprintf("Creates beside %d workspaces, %d watches", c.size, watches)
	rows, err := b.compareCreates(ctx, measure, b.creating(c.workspace.Kube), "empty hub", b.creating(empty.workspace.Kube), 0.8)
	if lost := ended.Load(); err == nil && lost > 0 {
		return nil, fmt.Errorf("%d of %d watches ended during the measurement", lost, watches)
	}
	return rows, err
}

// watch keeps a watch on a tenant's ConfigMaps, the kind that is being created next door, until ctx ends.
func (c *crowd) watch(ctx context.Context, name string, ended *atomic.Int64) error {
	inside, err := c.root.At("root:" + name)
	if err != nil {
		return err
	}
	watch, err := inside.Kube.CoreV1().ConfigMaps("").Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	go func() {
		for open := true; open; {
			_, open = <-watch.ResultChan()
		}
		ended.Add(1)
	}()
	return nil
}
