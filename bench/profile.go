package main

import (
	"context"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// keepProcessorProfile saves a profile of a hub's first seconds of some work. Without a folder for it, the work is not done.
func (b *bench) keepProcessorProfile(ctx context.Context, h *hub, name string, work func() error) error {
	if b.profiles == "" {
		return nil
	}
	var group errgroup.Group
	group.Go(work)
	group.Go(func() error {
		profile, err := h.top.Discovery().RESTClient().Get().AbsPath("/debug/pprof/profile").Param("seconds", "4").DoRaw(ctx)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(b.profiles, "cpu-"+name+".pprof"), profile, 0o600)
	})
	return group.Wait()
}
