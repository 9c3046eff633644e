package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

type statusCommand struct {
	*session
	output        *output
	wait          string
	timeout       time.Duration
	allNamespaces bool
}

func newStatusCommand(s *session) *cobra.Command {
	c := &statusCommand{session: s}
	cmd := &cobra.Command{
		Use:   "status [PLACEMENT]",
		Short: "Show how far Placements have been delivered, or wait until they are",
		Long: `Show what the hub sees of each Placement's copies, trouble first. The answer covers every write that
was made before the command started.

It covers the whole workspace, unless -n or the context names a namespace. That also covers the
ClusterPlacements that send something in it.`,
		Example: "  atoll status --watch\n  kubectl apply -f shop/ && atoll status --wait\n  atoll status shop -n shop --wait=ready --timeout 10m",
		Args:    arguments(0, 1),
		RunE:    c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.wait, "wait", "", "Wait until every copy is delivered or, with --wait=ready, healthy too")
	flags.Lookup("wait").NoOptDefVal = "delivered"
	flags.DurationVar(&c.timeout, "timeout", 2*time.Minute, "How long --wait waits before it fails")
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "Cover the whole workspace, whatever namespace the context names")
	c.output = newOutput(cmd)
	watchable(cmd).MarkFlagsMutuallyExclusive("wait", "watch")
	return cmd
}

func (c *statusCommand) run(cmd *cobra.Command, args []string) error {
	condition, known := map[string]string{"": "", "delivered": fleetv1.PlacementDelivered, "ready": fleetv1.PlacementReady}[strings.ToLower(c.wait)]
	if !known {
		return fmt.Errorf("--wait takes delivered or ready, not %q", c.wait)
	}
	current, err := c.enter(cmd, nil)
	if err != nil {
		return err
	}
	scope, err := c.scope(args)
	if err != nil {
		return err
	}
	if condition == "" {
		state, err := status.Read(cmd.Context(), current, scope)
		if err != nil {
			return err
		}
		return c.print(cmd, current, scope, state)
	}
	state, err := status.Await(cmd.Context(), current, scope, condition, c.timeout, cmd.ErrOrStderr())
	if len(state.Placements) == 0 {
		return err
	}
	return errors.Join(err, c.print(cmd, current, scope, state))
}

func (c *statusCommand) scope(args []string) (scope status.Scope, err error) {
	if len(args) > 0 {
		scope.Name = args[0]
	}
	if kind, name, qualified := strings.Cut(scope.Name, "/"); qualified {
		scope.Kind, scope.Name = strings.TrimSuffix(strings.ToLower(kind), "s"), name
		if name == "" || scope.Kind != "placement" && scope.Kind != "clusterplacement" {
			return scope, fmt.Errorf("%q is not NAME, placement/NAME or clusterplacement/NAME", args[0])
		}
	}
	if !c.allNamespaces {
		scope.Namespace, err = c.chosenNamespace()
	}
	return scope, err
}

// chosenNamespace returns the namespace that -n or the context names, and "" if the user chose none.
func (s *session) chosenNamespace() (string, error) {
	namespace, explicit, err := s.namespace()
	if namespace == metav1.NamespaceDefault && !explicit {
		namespace = ""
	}
	return namespace, err
}

func (c *statusCommand) print(cmd *cobra.Command, current *client.Workspace, scope status.Scope, state report.Status) error {
	switch {
	case c.output.wantsObjects() && scope.Name != "":
		return c.output.print(cmd.OutOrStdout(), objectOf(state.Placements[0]))
	case c.output.wantsObjects():
		list := &metav1.List{}
		for _, placement := range state.Placements {
			list.Items = append(list.Items, runtime.RawExtension{Object: objectOf(placement)})
		}
		return c.output.print(cmd.OutOrStdout(), list)
	case len(state.Placements) == 0:
		cmd.PrintErrf("There is no Placement in %s. Nothing is delivered without one.\n", scope.Describe(current))
	}
	return status.Draw(cmd.OutOrStdout(), state, c.output.wide())
}

func objectOf(placement report.Placement) runtime.Object {
	if placement.ClusterObject != nil {
		return placement.ClusterObject
	}
	return placement.Object
}
