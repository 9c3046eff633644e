package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/atoll-dev/atoll/test/load"
)

// measureChurn compares a hub after a long churn with the same hub after a short one.
func (b *bench) measureChurn(ctx context.Context) ([]row, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Kill()
	outside, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer outside.Kill()
	var readings [2]load.Remains
	var lives int64
	for i, length := range []time.Duration{b.churn / 10, b.churn} {
		end := time.Now().Add(length)
		if lives, err = load.Churn(ctx, hub.root, outside.root, func(int64) bool { return time.Now().Before(end) }); err != nil {
			return nil, err
		}
		log.Printf("%d workspaces have come and gone; waiting for what is kept for a while to expire", lives)
		if err := pause(ctx, b.unused+b.rest); err != nil {
			return nil, err
		}
		if readings[i], err = load.ReadRemains(ctx, hub.Hub); err != nil {
			return nil, err
		}
		if err := b.keepProfiles(ctx, hub, []string{"before", "after"}[i]); err != nil {
			return nil, err
		}
	}
	compare := func(what, format string, before, after float64) row {
		return row{
			measure:  fmt.Sprintf("%s after %s of churn, %d workspaces", what, b.churn, lives),
			atoll:    fmt.Sprintf(format, after),
			baseline: fmt.Sprintf(format+" warmed up", before),
			result:   fmt.Sprintf("%.2fx", after/before),
			target:   "<= 1.1x",
			met:      after <= 1.1*before,
		}
	}
	return []row{
		compare("Live heap", "%.1f MiB", readings[0].HeapMiB, readings[1].HeapMiB),
		compare("Goroutines", "%.0f", readings[0].Goroutines, readings[1].Goroutines),
	}, nil
}

// keepProfiles saves a hub's profiles, if there is a folder for them.
func (b *bench) keepProfiles(ctx context.Context, h *hub, moment string) error {
	if b.profiles == "" {
		return nil
	}
	for _, name := range []string{"heap", "goroutine"} {
		profile, err := h.Profile(ctx, name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(b.profiles, name+"-"+moment+".pprof"), profile, 0o600); err != nil {
			return err
		}
	}
	return nil
}
