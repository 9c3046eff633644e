package cli

import (
	"cmp"
	"fmt"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

func newClusterKubeconfigCommand(s *session) *cobra.Command {
	var name string
	var alone bool
	cmd := &cobra.Command{
		Use:   "kubeconfig NAME",
		Short: "Add a context that reaches a member through the hub",
		Long: `Add a context for a cluster's proxy to your kubeconfig. It uses your credentials for the hub, and your
rights in the workspace. The current context stays as it is.`,
		Example: "  atoll cluster kubeconfig eu-1\n  kubectl --context root:shop/eu-1 get pods\n  atoll cluster kubeconfig eu-1 --print > eu-1.yaml",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" || len(rest.IsValidPathSegmentName(args[0])) > 0 {
				return fmt.Errorf("%q is not a cluster's name", args[0])
			}
			current, err := s.enter(cmd, nil)
			if err != nil {
				return err
			}
			proxy := fleetv1.ProxyPath(args[0])
			if err := current.Get(cmd.Context(), proxy+"/version", &struct{}{}); apierrors.IsServiceUnavailable(err) {
				cmd.PrintErrln("Warning:", err)
			} else if err != nil {
				return err
			}
			kubeconfig, err := workspace.OpenKubeconfig(*s.flags.KubeConfig, *s.flags.Context)
			if err != nil {
				return err
			}
			member := workspace.MemberContext{Name: cmp.Or(name, current.Path+"/"+args[0]), Server: current.URL() + proxy, Namespace: *s.flags.Namespace}
			if alone {
				return kubeconfig.PrintMember(cmd.OutOrStdout(), member)
			}
			if err := kubeconfig.AddMember(member); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "context %s reaches cluster %s; try: kubectl --context %s get pods\n", member.Name, args[0], shellescape.Quote(member.Name))
			return err
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "The context's name (default WORKSPACE/NAME)")
	cmd.Flags().BoolVar(&alone, "print", false, "Change no file, and print a kubeconfig with that context alone and your credentials for the hub")
	return cmd
}
