// Package demo is "atoll demo": a hub in a temporary directory, with workspaces standing in as members,
// the example delivered to them, and two rollouts. It does all that as a user would, through the hub's API.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/atoll-dev/atoll/internal/hub"
	"github.com/atoll-dev/atoll/internal/hub/logs"
)

// NewCommand returns the demo command.
func NewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run a hub with three stand-in members and an example delivered to them",
		Long: `Run a hub on a free port of this machine, join three workspaces to a fourth as if they were clusters,
give them simulated nodes, and deliver the example to them. Then roll out a good change, and a bad one that
stops at the canary. It needs nothing else, runs until Ctrl-C, and leaves nothing behind.`,
		Example: "  atoll demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logs.Setup(cmd.ErrOrStderr(), logs.Text, false)
			return run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
}

func run(ctx context.Context, out, progress io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "atoll-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	fmt.Fprintln(progress, "Starting a hub in", dir)
	group, running := errgroup.WithContext(ctx)
	options := hub.Options{DataDir: filepath.Join(dir, "hub"), Listen: "127.0.0.1:0", EgressAllow: []string{"127.0.0.1/32"}}
	group.Go(func() error {
		return hub.Run(running, options, func(info hub.Info) {
			group.Go(func() error { return show(running, group, info, dir, out, progress) })
		})
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	// Ctrl-C is how the demo ends, at whatever step.
	return nil
}

func show(ctx context.Context, group *errgroup.Group, info hub.Info, dir string, out, progress io.Writer) error {
	team, err := setUp(ctx, group, info, progress)
	if err != nil {
		return err
	}
	if err := deliver(ctx, team, out, progress); err != nil {
		return err
	}
	if err := rollOut(ctx, team, out, progress); err != nil {
		return err
	}
	console, _, err := team.ConsoleLink(ctx)
	if err != nil {
		return err
	}
	return invite(info, dir, console, out)
}
