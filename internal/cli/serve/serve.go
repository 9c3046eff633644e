// Package serve is the "atoll serve" command.
package serve

import (
	"fmt"
	"log/slog"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/hub"
	"github.com/atoll-dev/atoll/internal/hub/logs"
	"github.com/atoll-dev/atoll/internal/hub/panics"
)

// NewCommand returns the command that runs a hub.
func NewCommand() *cobra.Command {
	var options hub.Options
	var verbose bool
	format := logs.Text
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run a hub",
		Long:    "Run a hub until it is interrupted. Once it is ready, it prints the line that points kubectl and atoll at it.",
		Example: "  atoll serve\n  atoll serve --data-dir /var/lib/atoll --listen 0.0.0.0:6443 --external-url https://atoll.example.com:6443",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logs.Setup(cmd.ErrOrStderr(), format, verbose)
			panics.Contain()
			return hub.Run(cmd.Context(), options, func(info hub.Info) {
				if format == logs.JSON {
					slog.New(format.Handler(cmd.ErrOrStderr())).Info("Atoll is serving", "url", info.URL)
				} else {
					cmd.PrintErrf("Atoll is serving at %s. To use it:\n", info.URL)
				}
				fmt.Fprintf(cmd.OutOrStdout(), "export KUBECONFIG=%s\n", shellescape.Quote(info.Kubeconfig))
			})
		},
	}
	options.AddFlags(cmd.Flags())
	cmd.Flags().BoolVar(&verbose, "verbose", false, "log routine work too, and every repeat of a failure")
	cmd.Flags().Var(&format, "log-format", "how each line of the log is written")
	return cmd
}
