package cli

import "github.com/spf13/cobra"

func newRolloutCommand(*session) *cobra.Command {
	return group("rollout", "Follow and steer a staged rollout")
}
