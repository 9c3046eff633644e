package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/atoll-dev/atoll/internal/agent"
)

func newAgentCommand(s *session) *cobra.Command {
	var secret string
	cmd := &cobra.Command{
		Use:   "agent --secret NAMESPACE/NAME",
		Short: "Connect the cluster that this runs on to its hub",
		Long: `Keep a tunnel open to the hub, and pass its requests to the member's API server, until interrupted.
"atoll cluster join --agent" installs this on a member that the hub cannot dial.

In a pod it uses the pod's service account. Elsewhere --kubeconfig names the member, and the hub then
acts there with those credentials.`,
		Example: "  atoll agent --secret kube-system/atoll-edge-1-5f3a9c1d-agent --kubeconfig edge-1.yaml",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			namespace, name, _ := strings.Cut(secret, "/")
			if namespace == "" || name == "" || strings.Contains(name, "/") {
				return errors.New("--secret must be NAMESPACE/NAME: the Secret on the member that joining made for the agent")
			}
			member, err := s.ownCluster()
			if err != nil {
				return err
			}
			return agent.Run(cmd.Context(), agent.Options{
				Member: member, Secret: types.NamespacedName{Namespace: namespace, Name: name},
				Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)),
			})
		},
	}
	cmd.Flags().StringVar(&secret, "secret", "", "The agent's Secret on the member, as NAMESPACE/NAME (required)")
	return cmd
}

// ownCluster returns the way to the cluster that the kubeconfig names, or else to the one that this runs in.
func (s *session) ownCluster() (*rest.Config, error) {
	config, err := s.flags.ToRESTConfig()
	if clientcmd.IsEmptyConfig(err) || (err == nil && config.Host == clientcmd.ClusterDefaults.Server) {
		return nil, errors.New("this is not a pod, and no kubeconfig names the member; pass --kubeconfig")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return config, nil
}
