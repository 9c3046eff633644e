package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/cli/join"
)

// agentFlags are the flags of a join with an agent.
type agentFlags struct {
	join.AgentOptions
	wanted bool
}

func (a *agentFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&a.wanted, "agent", false, "Install an agent that dials the hub, for a member that the hub cannot dial")
	flags.StringVar(&a.Image, "agent-image", "", "With --agent: an image whose entry point is atoll (default: that of the last join, else this release's)")
	flags.StringVar(&a.ProxyURL, "agent-proxy", "", "With --agent: the URL of an HTTP or SOCKS proxy through which it reaches the hub")
	flags.StringVar(&a.HubURL, "hub-url", "", "With --agent: the hub's URL as the member reaches it, if not your kubeconfig's")
	flags.StringVar(&a.HubCAFile, "hub-ca-file", "", "With --agent: the CA that verifies the hub there, if not your kubeconfig's")
	flags.BoolVar(&a.NoWait, "no-wait", false, "With --agent: end once it is installed, as for a member that has no nodes yet")
}

// load returns nil without --agent.
func (a *agentFlags) load(cmd *cobra.Command) (*join.AgentOptions, error) {
	if a.wanted && cmd.Flags().Changed("endpoint") {
		return nil, errors.New("--endpoint is for a member that the hub dials; with --agent, --hub-url says where the member dials")
	}
	if a.wanted {
		return &a.AgentOptions, nil
	}
	for _, name := range []string{"agent-image", "agent-proxy", "hub-url", "hub-ca-file", "no-wait"} {
		if cmd.Flags().Changed(name) {
			return nil, fmt.Errorf("--%s needs --agent", name)
		}
	}
	return nil, nil
}
