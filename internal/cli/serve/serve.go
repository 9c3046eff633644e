// Package serve is the "atoll serve" command.
package serve

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/hub"
	"github.com/atoll-dev/atoll/internal/hub/logs"
)

// NewCommand returns the command that runs a hub.
func NewCommand() *cobra.Command {
	var options hub.Options
	var verbose bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a hub",
		Long:  "Run a hub until it is interrupted. Once it is ready, it prints the line that points kubectl and atoll at it.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logs.Setup(cmd.ErrOrStderr(), verbose)
			return hub.Run(cmd.Context(), options, func(info hub.Info) {
				cmd.PrintErrf("Atoll is serving at %s. To use it:\n", info.URL)
				fmt.Fprintf(cmd.OutOrStdout(), "export KUBECONFIG=%s\n", shellescape.Quote(info.Kubeconfig))
			})
		},
	}
	options.AddFlags(cmd.Flags())
	cmd.Flags().BoolVar(&verbose, "verbose", false, "log routine work too, and every repeat of a failure")
	return cmd
}
