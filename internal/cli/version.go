package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this program",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), describeBuild())
			return err
		},
	}
}

func describeBuild() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "atoll (unknown version)"
	}
	for _, dep := range info.Deps {
		if dep.Path == "k8s.io/kubernetes" {
			return fmt.Sprintf("atoll %s (Kubernetes %s, %s)", info.Main.Version, dep.Version, info.GoVersion)
		}
	}
	return fmt.Sprintf("atoll %s (%s)", info.Main.Version, info.GoVersion)
}
