package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/test/load"
)

// The quiet tenant makes so many requests in a round, at this rate.
const probesPerRound, probesPerSecond = 1000, 100

func (h *hub) addTenant(ctx context.Context, name string) (*load.Tenant, error) {
	if _, err := workspace.Create(ctx, h.root, name, "", patience); err != nil {
		return nil, err
	}
	w, err := h.root.At("root:" + name)
	if err != nil {
		return nil, err
	}
	return load.NewTenant(ctx, w)
}

// p99 returns the 99th percentile of the time of some requests, one after another, all of which must succeed.
func p99(ctx context.Context, tenant *load.Tenant, count int) (time.Duration, error) {
	pace, times := rate.NewLimiter(probesPerSecond, 1), make([]time.Duration, count)
	for n := range times {
		if err := pace.Wait(ctx); err != nil {
			return 0, err
		}
		began := time.Now()
		status, err := tenant.Request(ctx, n)
		if times[n] = time.Since(began); err != nil {
			return 0, err
		}
		if status != http.StatusOK {
			return 0, fmt.Errorf("the quiet tenant was answered %d", status)
		}
	}
	slices.Sort(times)
	return times[count*99/100], nil
}

// measureFlood compares one tenant's slowest requests beside another's flood with the same on a quiet hub.
func (b *bench) measureFlood(ctx context.Context) ([]row, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Kill()
	quiet, err := hub.addTenant(ctx, "quiet")
	if err != nil {
		return nil, err
	}
	loud, err := hub.addTenant(ctx, "loud")
	if err != nil {
		return nil, err
	}
	var served float64
	alone := func(ctx context.Context, _ string) (time.Duration, error) {
		return p99(ctx, quiet, b.scaled(probesPerRound))
	}
	times, err := b.race(ctx, alone, func(ctx context.Context, _ string) (time.Duration, error) {
		loud.Served.Store(0)
		began, stop := time.Now(), loud.Flood(ctx)
		defer func() {
			stop()
			served = float64(loud.Served.Load()) / time.Since(began).Seconds()
		}()
		return alone(ctx, "")
	})
	if err != nil {
		return nil, err
	}
	ratio := times[1].Seconds() / times[0].Seconds()
	return []row{{
		measure:  fmt.Sprintf("A tenant's p99 beside another's %d clients, served at %.0f/s", load.Flooders, served),
		atoll:    fmt.Sprintf("%.1f ms", times[1].Seconds()*1000),
		baseline: fmt.Sprintf("%.1f ms alone", times[0].Seconds()*1000),
		result:   fmt.Sprintf("%.2fx", ratio),
		target:   "<= 3x",
		met:      ratio <= 3 && served > 0,
	}}, nil
}
