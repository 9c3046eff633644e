package cli

import "github.com/spf13/cobra"

func newDiffCommand(*session) *cobra.Command {
	return group("diff", "Show what would change on each cluster")
}
