package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

type workspaceDelete struct {
	*session
	ignoreNotFound bool
	timeout        time.Duration
}

func newWorkspaceDeleteCommand(s *session) *cobra.Command {
	c := &workspaceDelete{session: s}
	cmd := &cobra.Command{
		Use:   "delete PATH",
		Short: "Delete a workspace and all that it holds, and wait until it is gone",
		Long: `Delete a workspace with all its objects and the workspaces inside it, and wait until it is gone.
What it has delivered to its members keeps running.

It first names the workspaces inside and the clusters that are joined, and on a terminal it asks.`,
		Example: "  atoll workspace delete shop\n  atoll workspace delete root:org:team --yes --ignore-not-found",
		Args:    arguments(1, 1),
		RunE:    c.run,
	}
	addYes(cmd)
	cmd.Flags().BoolVar(&c.ignoreNotFound, "ignore-not-found", false, "Succeed if it does not exist")
	cmd.Flags().DurationVar(&c.timeout, "timeout", 5*time.Minute, "How long to wait")
	return cmd
}

func (c *workspaceDelete) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	current, err := c.connect(cmd)
	if err != nil {
		return err
	}
	parent, name, err := workspace.FindParent(ctx, current, args[0])
	if err != nil {
		return err
	}
	doomed, err := parent.Children().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && c.ignoreNotFound {
		return nil
	}
	if err != nil {
		return fmt.Errorf("in workspace %s: %w", parent.Path, err)
	}
	path := parent.Path + ":" + name
	if err := confirmDeletion(cmd, parent, path); err != nil {
		return err
	}
	defer ongoing.Start(cmd.ErrOrStderr(), "Waiting for workspace %s to go", path).Stop()
	if err := workspace.Delete(ctx, parent, doomed, c.timeout); err != nil {
		return err
	}
	if strings.HasPrefix(current.Path+":", path+":") {
		cmd.PrintErrf("The current workspace is gone; leave it with \"atoll workspace use %s\".\n", parent.Path)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "workspace %s deleted\n", path)
	return err
}

// confirmDeletion says what else the deletion affects, and lets a person at a terminal back out.
func confirmDeletion(cmd *cobra.Command, hub *client.Workspace, path string) error {
	target, err := hub.At(path)
	if err != nil {
		return err
	}
	tree, err := workspace.Tree(cmd.Context(), target)
	if err != nil {
		return err
	}
	var inside, joined []string
	for _, node := range tree.Descendants() {
		inside = append(inside, node.Path)
	}
	// Whoever may delete a workspace need not be allowed to look into it.
	if clusters, err := target.Clusters().List(cmd.Context(), metav1.ListOptions{}); err == nil {
		for _, cluster := range clusters.Items {
			joined = append(joined, cluster.Name)
		}
	}
	if len(inside) > 0 {
		cmd.PrintErrf("The workspaces inside %s go with it: %s\n", path, abridge(inside))
	}
	if len(joined) > 0 {
		cmd.PrintErrf("These clusters are still joined, and keep their copies and the hub's service account: %s\n", abridge(joined))
	}
	return confirm(cmd, "Delete %s and all that it holds?", path)
}

func abridge(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
