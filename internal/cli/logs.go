package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/cli/members"
)

func newLogsCommand(s *session) *cobra.Command {
	var options members.LogOptions
	cmd := &cobra.Command{
		Use:   "logs KIND/NAME",
		Short: "Follow a workload's pods on all of the workspace's clusters",
		Long: `Print the logs of a workload's pods, each line after [CLUSTER/POD/CONTAINER], until interrupted. New pods
are taken up as they start. A member that does not answer is named, and taken up when it is back.`,
		Example: "  atoll logs deployment/web -n shop\n  atoll logs job/migrate -n shop --follow=false --clusters eu-1",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Kind, options.Name, _ = strings.Cut(args[0], "/"); options.Kind == "" || options.Name == "" || strings.Contains(options.Name, "/") {
				return fmt.Errorf("%q is not KIND/NAME, such as deployment/web or pod/web-0", args[0])
			}
			if options.Since < 0 {
				return errors.New("--since must not be negative")
			}
			current, err := s.enter(cmd, nil)
			if err != nil {
				return err
			}
			if err := s.completeScope(&options.Scope); err != nil {
				return err
			}
			return members.Logs(cmd.Context(), current, options, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	addScopeFlags(cmd, &options.Scope)
	flags := cmd.Flags()
	flags.BoolVarP(&options.Follow, "follow", "f", true, "Keep printing; --follow=false prints what is there and ends")
	flags.StringVarP(&options.Container, "container", "c", "", "Only this container of each pod")
	flags.DurationVar(&options.Since, "since", 0, "Only lines newer than this, such as 10m")
	flags.Int64Var(&options.Tail, "tail", -1, "How many of each container's earlier lines to print; -1 for all")
	flags.BoolVar(&options.Timestamps, "timestamps", false, "Begin each line with its time")
	return cmd
}
