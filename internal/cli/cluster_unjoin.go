package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
)

func newUnjoinCommand(s *session) *cobra.Command {
	var member memberFlags
	var options join.UnjoinOptions
	cmd := &cobra.Command{
		Use:   "unjoin NAME",
		Short: "Remove what joining made, and leave the workloads running",
		Long: `Remove the hub's service account and roles from the member, and the Cluster and its token from the
workspace. What was delivered keeps running, unless you pass --delete-workloads.

This machine must reach the member. It does so with the hub's token, or with --member-kubeconfig. A member
with an agent need not be reached: the agent removes itself and the account.`,
		Example: "  atoll cluster unjoin eu-1\n  atoll cluster unjoin eu-1 --force    # the cluster no longer exists",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options.Name = args[0]
			if options.Member, err = member.load(); err != nil {
				return err
			}
			current, err := s.enter(cmd, nil)
			if err != nil {
				return err
			}
			fate := "Its workloads keep running, and get no more changes."
			if options.DeleteWorkloads {
				fate = "What was delivered there is deleted."
			}
			if err := confirm(cmd, "Unjoin cluster %s from workspace %s? %s", options.Name, current.Path, fate); err != nil {
				return err
			}
			defer ongoing.Start(cmd.ErrOrStderr(), "Unjoining cluster %s", options.Name).Stop()
			if err := join.Unjoin(cmd.Context(), current, options, cmd.ErrOrStderr()); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "cluster %s unjoined from workspace %s\n", options.Name, current.Path)
			return err
		},
	}
	addYes(cmd)
	member.addTo(cmd, "A kubeconfig for the member, to use instead of the hub's token")
	cmd.Flags().BoolVar(&options.Force, "force", false, "Go on if the member cannot be reached, as when it is gone for good")
	cmd.Flags().BoolVar(&options.DeleteWorkloads, "delete-workloads", false, "First delete what was delivered, as each Placement's deletionPolicy says")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 2*time.Minute, "How long to wait for those deletions")
	return cmd
}
