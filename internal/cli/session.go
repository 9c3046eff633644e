package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

// session turns kubectl's flags and the kubeconfig into clients.
type session struct {
	flags *genericclioptions.ConfigFlags
}

// newSession adds kubectl's connection flags to flags. All of them work; help shows the common ones.
func newSession(flags *pflag.FlagSet) *session {
	s := &session{flags: genericclioptions.NewConfigFlags(true)}
	s.flags.AddFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, flag.Name)
	})
	return s
}

// connect returns clients for the current workspace, once its server is known to be Atoll.
func (s *session) connect(cmd *cobra.Command) (*client.Workspace, error) {
	config, err := s.flags.ToRESTConfig()
	// With nothing configured, client-go falls back to a server on localhost that nobody chose.
	if clientcmd.IsEmptyConfig(err) || (err == nil && config.Host == clientcmd.ClusterDefaults.Server) {
		return nil, errors.New(`no kubeconfig names a hub; pass --kubeconfig, or set KUBECONFIG as "atoll serve" prints it`)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w; check --kubeconfig, KUBECONFIG and --context", err)
	}
	config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	return client.Connect(cmd.Context(), config)
}

// namespace returns the namespace of -n, or else of the context, and whether -n was given.
func (s *session) namespace() (name string, explicit bool, err error) {
	return s.flags.ToRawKubeConfigLoader().Namespace()
}
