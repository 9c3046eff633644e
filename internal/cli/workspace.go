package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

func newWorkspaceCommand(s *session) *cobra.Command {
	cmd := group("workspace", "Create, enter, list, export and delete workspaces",
		newWorkspaceCreateCommand(s),
		newWorkspaceUseCommand(s),
		newWorkspaceListCommand(s),
		newWorkspaceTreeCommand(s),
		newWorkspaceDeleteCommand(s),
		newWorkspaceExportCommand(s),
		newWorkspaceImportCommand(s),
	)
	cmd.Aliases = []string{"workspaces", "ws"}
	cmd.Long = `A workspace is a Kubernetes API of its own, with its own objects and RBAC. Workspaces nest.

A path joins names with ":". One that starts with "root" or ":" is absolute. Any other starts at the
current workspace, where ".." is the parent: shop, org:team, ..:other, root:org:team.
"~" is your home workspace, which is made on first use.`
	return cmd
}

type workspaceCreate struct {
	*session
	output         *output
	kind           string
	use            bool
	ignoreExisting bool
	timeout        time.Duration
}

func newWorkspaceCreateCommand(s *session) *cobra.Command {
	c := &workspaceCreate{session: s}
	cmd := &cobra.Command{
		Use:     "create PATH",
		Short:   "Create a workspace, with you as its admin, and wait until it is ready",
		Example: "  atoll workspace create shop --use\n  atoll workspace create root:org:team",
		Args:    arguments(1, 1),
		RunE:    c.run,
	}
	cmd.Flags().StringVar(&c.kind, "type", "", "Its WorkspaceType, as NAME or PATH:NAME, if not the parent's default")
	cmd.Flags().BoolVar(&c.use, "use", false, "Make it the current workspace")
	cmd.Flags().BoolVar(&c.ignoreExisting, "ignore-existing", false, "Succeed if it exists already")
	cmd.Flags().DurationVar(&c.timeout, "timeout", time.Minute, "How long to wait")
	c.output = newOutput(cmd)
	return cmd
}

func (c *workspaceCreate) run(cmd *cobra.Command, args []string) error {
	current, err := c.connect(cmd)
	if err != nil {
		return err
	}
	parent, name, err := workspace.FindParent(cmd.Context(), current, args[0])
	if err != nil {
		return err
	}
	if err := workspace.Enter(cmd.Context(), parent); err != nil {
		return err
	}
	path, outcome := parent.Path+":"+name, "created"
	defer ongoing.Start(cmd.ErrOrStderr(), "Waiting for workspace %s to be ready", path).Stop()
	created, err := workspace.Create(cmd.Context(), parent, name, c.kind, c.timeout)
	if apierrors.IsAlreadyExists(err) && c.ignoreExisting {
		outcome = "exists already"
		created, err = workspace.AwaitReady(cmd.Context(), parent, name, c.timeout)
	}
	if err != nil {
		return err
	}
	if err := c.output.report(cmd.OutOrStdout(), created, "workspace %s %s", path, outcome); err != nil || !c.use {
		return err
	}
	if _, err = c.useWorkspace(cmd, current, ":"+path); err == nil {
		cmd.PrintErrf("current workspace is %s\n", path)
	}
	return err
}

func newWorkspaceUseCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "use [PATH | -]",
		Short: "Point kubectl and atoll at a workspace, or print the current one",
		Long: `Point the kubeconfig's context at a workspace, once it is known that you may enter it, and make that
context the current one. "-" is the workspace that you used before. Without a path, print the current one.`,
		Example: "  atoll workspace use shop\n  atoll workspace use ..\n  atoll workspace use root:org:team",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			current, err := s.connect(cmd)
			if err != nil {
				return err
			}
			line := current.Path
			if len(args) > 0 {
				if current, err = s.useWorkspace(cmd, current, args[0]); err != nil {
					return err
				}
				line = "current workspace is " + current.Path
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), line)
			return err
		},
	}
}

// useWorkspace points the kubeconfig at the workspace that path names, if the user may enter it.
func (s *session) useWorkspace(cmd *cobra.Command, current *client.Workspace, path string) (*client.Workspace, error) {
	if *s.flags.APIServer != "" || *s.flags.ClusterName != "" {
		return nil, errors.New("changing the workspace edits a context of the kubeconfig, so it cannot be combined with --server or --cluster")
	}
	kubeconfig, err := workspace.OpenKubeconfig(*s.flags.KubeConfig, *s.flags.Context)
	if err == nil && path == "-" {
		path, err = kubeconfig.Previous()
	}
	if err != nil {
		return nil, err
	}
	target, err := workspace.Find(cmd.Context(), current, path)
	if err != nil {
		return nil, err
	}
	if err := workspace.Enter(cmd.Context(), target); err != nil {
		return nil, err
	}
	return target, kubeconfig.Use(current, target)
}
