package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/cli/status"
)

func newWhyCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why KIND/NAME",
		Short: "Tell where an object went, or why it went nowhere",
		Long: `Tell which Placements select an object, and what has become of it on each cluster.

Unless -n or the context names a namespace, the object is looked for in the whole workspace.`,
		Example: "  atoll why configmap/web\n  atoll why deploy/web -n shop --watch",
		Args:    arguments(1, 2),
	}
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		object := strings.Join(args, "/")
		kind, name, _ := strings.Cut(object, "/")
		if kind == "" || name == "" || strings.Contains(name, "/") {
			return fmt.Errorf("%q is not KIND/NAME, such as configmap/web", object)
		}
		current, err := s.enter(cmd, nil)
		if err != nil {
			return err
		}
		namespace, err := s.chosenNamespace()
		if err != nil {
			return err
		}
		explanation, err := status.Why(cmd.Context(), current, kind, namespace, name)
		if err != nil {
			return err
		}
		if out.wantsObjects() {
			return out.printView(cmd.OutOrStdout(), "Explanation", name, &explanation)
		}
		return status.DrawExplanation(cmd.OutOrStdout(), explanation)
	}
	return watchable(cmd)
}
