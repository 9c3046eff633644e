package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/cli/join"
)

// memberFlags choose the user's own credentials for a member.
type memberFlags struct {
	kubeconfig, context string
}

func (m *memberFlags) addTo(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&m.kubeconfig, "member-kubeconfig", "", usage)
	cmd.Flags().StringVar(&m.context, "member-context", "", "The context to use in that file, if not its current one")
}

// load returns nil if no kubeconfig was named.
func (m *memberFlags) load() (*rest.Config, error) {
	switch {
	case m.kubeconfig != "":
		return join.LoadMember(m.kubeconfig, m.context)
	case m.context != "":
		return nil, errors.New("--member-context needs --member-kubeconfig, the file that holds the context")
	default:
		return nil, nil
	}
}

type clusterJoin struct {
	*session
	output  *output
	member  memberFlags
	options join.Options
	agent   agentFlags
	labels  []string
	dryRun  bool
}

func newJoinCommand(s *session) *cobra.Command {
	c := &clusterJoin{session: s}
	cmd := &cobra.Command{
		Use:   "join NAME --member-kubeconfig FILE",
		Short: "Make a cluster a member of the current workspace",
		Long: `Check both sides, create a service account on the member, give its token to the hub, and wait until the
hub has reached the member. Your own credentials stay on this machine.

With --namespaces, for someone who holds only those, the account has Roles there and nothing else.

With --agent, for a member that the hub cannot dial, install an agent there that dials the hub. The hub then
gets no token.

A failure or Ctrl-C leaves both sides as they were. Joining again replaces the token, endpoint and CA,
and keeps labels and copies.`,
		Example: "  atoll cluster join eu-1 --member-kubeconfig eu-1.yaml --label region=eu",
		Args:    arguments(1, 1),
		RunE:    c.run,
	}
	c.member.addTo(cmd, "A kubeconfig for an admin of the member (required)")
	flags := cmd.Flags()
	flags.StringVar(&c.options.Endpoint, "endpoint", "", "The member's URL as the hub reaches it, if not the kubeconfig's")
	flags.StringSliceVar(&c.labels, "label", nil, "A label for the cluster, as KEY=VALUE; may be repeated")
	flags.StringVar(&c.options.ClusterRole, "cluster-role", "", "The hub's role on the member (default: that of the last join, else cluster-admin, or admin with --namespaces)")
	flags.StringSliceVar(&c.options.Namespaces, "namespaces", nil, "Use only these namespaces of the member, and need and grant rights only in them (default: those of the last join, else all)")
	flags.DurationVar(&c.options.Timeout, "timeout", 0, "How long to wait for the hub to reach the member (default 30s, or 3m with --agent)")
	flags.BoolVar(&c.dryRun, "dry-run", false, "Check both sides and say what would be done, without changing either")
	c.agent.addTo(cmd)
	c.output = newOutput(cmd)
	return cmd
}

func (c *clusterJoin) run(cmd *cobra.Command, args []string) error {
	if err := c.complete(args[0]); err != nil {
		return err
	}
	if cmd.Flags().Changed("namespaces") && len(c.options.Namespaces) == 0 {
		return errors.New("--namespaces is empty; list some, or leave it out to join the whole cluster")
	}
	var err error
	if c.options.Agent, err = c.agent.load(cmd); err != nil {
		return err
	}
	current, err := c.enter(cmd, nil)
	if err != nil {
		return err
	}
	plan, err := join.NewPlan(cmd.Context(), current, c.options)
	if err != nil {
		return err
	}
	if c.dryRun {
		return c.output.report(cmd.OutOrStdout(), plan.Cluster, "Dry run: the checks pass, and nothing was changed. Joining would:\n- %s",
			strings.Join(plan.Describe(), "\n- "))
	}
	cluster, err := plan.Apply(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if c.agent.NoWait {
		return c.output.report(cmd.OutOrStdout(), cluster, "cluster %s added to workspace %s; its agent has until %s to connect",
			cluster.Name, current.Path, cluster.Spec.Agent.TokenExpires.Format(time.RFC3339))
	}
	return c.output.report(cmd.OutOrStdout(), cluster, "cluster %s joined to workspace %s; the hub acts there as %s", cluster.Name, current.Path, plan.DescribeRole())
}

func (c *clusterJoin) complete(name string) (err error) {
	c.options.Name = name
	if c.member.kubeconfig == "" {
		return errors.New("--member-kubeconfig is required: the kubeconfig of an admin of the cluster to join")
	}
	if c.options.Labels, err = parseLabels(c.labels); err != nil {
		return err
	}
	c.options.Member, err = c.member.load()
	return err
}

func parseLabels(pairs []string) (map[string]string, error) {
	parsed := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(strings.TrimSpace(pair), "=")
		if !ok {
			return nil, fmt.Errorf("--label %q is not KEY=VALUE, such as region=eu", pair)
		}
		if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
			return nil, fmt.Errorf("--label %q: %s", pair, problems[0])
		}
		if earlier, ok := parsed[key]; ok && earlier != value {
			return nil, fmt.Errorf("--label gives %s two values, %q and %q", key, earlier, value)
		}
		parsed[key] = value
	}
	return parsed, nil
}
