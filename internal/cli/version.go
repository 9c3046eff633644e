package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/version"
)

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version and commit of this program",
		Example: "  atoll version\n  atoll version -o jsonpath={.commit}",
		Args:    arguments(0, 0),
	}
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		info := version.Get()
		return out.reportView(cmd.OutOrStdout(), "Version", info.Version, &info, "atoll %s (Kubernetes %s, %s, %s, commit %s)",
			info.Version, cmp.Or(info.Kubernetes, "unknown"), info.Go, info.Platform, cmp.Or(info.Commit, "unknown"))
	}
	return cmd
}
