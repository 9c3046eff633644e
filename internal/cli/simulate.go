package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/simulator"
)

const removalTimeout = 30 * time.Second

func newSimulateCommand(s *session) *cobra.Command {
	var options simulator.Options
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Give the workspace simulated nodes, until interrupted",
		Long: `Make simulated Nodes in the current workspace, bind its pods to them, and report those pods as ready.
No container runs. A pod fails instead if the name of an image contains "` + simulator.FailureMark + `".

Ctrl-C deletes the Nodes and their pods.`,
		Example: "  atoll simulate --nodes 2",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			current, err := s.enter(cmd, nil)
			if err != nil {
				return err
			}
			options.Ready = func() {
				fmt.Fprintf(cmd.OutOrStdout(), "Workspace %s has simulated nodes. Press Ctrl-C to remove them.\n", current.Path)
			}
			var last string
			options.Failed = func(err error) {
				if err.Error() != last {
					last = err.Error()
					cmd.PrintErrln("retrying:", last)
				}
			}
			err = simulator.Run(cmd.Context(), current.Config, options)
			if options.Nodes < 1 {
				return err
			}
			ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), removalTimeout)
			defer cancel()
			return cmp.Or(err, simulator.Remove(ctx, current.Config))
		},
	}
	cmd.Flags().IntVar(&options.Nodes, "nodes", 3, "How many nodes to simulate")
	return cmd
}
