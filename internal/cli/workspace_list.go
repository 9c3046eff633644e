package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/xlab/treeprint"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

func newWorkspaceListCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [PATH]",
		Aliases: []string{"ls"},
		Short:   "List the workspaces directly inside the current one, or inside another",
		Example: "  atoll workspace list\n  atoll workspace list root:org --watch\n  atoll workspace list --all -o name",
		Args:    arguments(0, 1),
	}
	all := cmd.Flags().BoolP("all", "A", false, "List every workspace of the hub that you may enter")
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		parent, err := s.enter(cmd, args)
		if err != nil {
			return err
		}
		list, err := listWorkspaces(cmd, parent, *all)
		switch {
		case err != nil:
			return err
		case out.wantsObjects():
			return out.print(cmd.OutOrStdout(), list)
		case len(list.Items) == 0:
			cmd.PrintErrf("No workspaces in %s; \"atoll workspace create\" makes one.\n", parent.Path)
			return nil
		default:
			return printTable(cmd.OutOrStdout(), workspaceRows(list.Items, out.wide()))
		}
	}
	return watchable(cmd)
}

func listWorkspaces(cmd *cobra.Command, parent *client.Workspace, all bool) (*tenancyv1.WorkspaceList, error) {
	if all {
		return workspace.Enterable(cmd.Context(), parent, "")
	}
	list, err := parent.Children().List(cmd.Context(), metav1.ListOptions{})
	if apierrors.IsForbidden(err) {
		cmd.PrintErrf("You may not list the workspaces in %s. Showing those below it that you may enter.\n", parent.Path)
		return workspace.Enterable(cmd.Context(), parent, parent.Path+":")
	}
	return list, err
}

func workspaceRows(workspaces []tenancyv1.Workspace, wide bool) [][]string {
	rows := [][]string{{"NAME", "TYPE", "PHASE", "AGE", "URL", "ID"}}
	for _, w := range workspaces {
		rows = append(rows, []string{w.Name, w.Spec.Type.Name, string(w.Status.Phase), age(w.CreationTimestamp), w.Spec.URL, w.Spec.Cluster})
	}
	if !wide {
		return firstColumns(rows, 5)
	}
	return rows
}

func newWorkspaceTreeCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tree [PATH]",
		Short:   "Show all workspaces below the current one, or below another",
		Example: "  atoll workspace tree\n  atoll workspace tree root -o wide",
		Args:    arguments(0, 1),
	}
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		top, err := s.enter(cmd, args)
		if err != nil {
			return err
		}
		tree, err := workspace.Tree(cmd.Context(), top)
		switch {
		case err != nil:
			return err
		case tree.Closed:
			return fmt.Errorf("you may not list the workspaces in %s; \"atoll workspace list --all\" shows those that you may enter", top.Path)
		case out.wantsObjects():
			return out.print(cmd.OutOrStdout(), flatten(tree))
		default:
			_, err = fmt.Fprint(cmd.OutOrStdout(), draw(treeprint.NewWithRoot(tree.Path), tree, out.wide()).String())
			return err
		}
	}
	return watchable(cmd)
}

func flatten(tree *workspace.Node) *tenancyv1.WorkspaceList {
	list := &tenancyv1.WorkspaceList{}
	for _, node := range tree.Descendants() {
		list.Items = append(list.Items, *node.Object)
	}
	return list
}

func draw(drawing treeprint.Tree, node *workspace.Node, fullPaths bool) treeprint.Tree {
	for _, child := range node.Children {
		label := child.Object.Name
		if fullPaths {
			label = child.Path
		}
		if phase := child.Object.Status.Phase; phase != corev1alpha1.PhaseReady {
			label += " (" + string(phase) + ")"
		} else if child.Closed {
			label += " (no access)"
		}
		draw(drawing.AddBranch(label), child, fullPaths)
	}
	return drawing
}

// enter returns the workspace that an optional argument names, or else the current one.
func (s *session) enter(cmd *cobra.Command, args []string) (*client.Workspace, error) {
	found, err := s.connect(cmd)
	if err == nil && len(args) > 0 {
		found, err = workspace.Find(cmd.Context(), found, args[0])
	}
	if err != nil {
		return nil, err
	}
	return found, workspace.Enter(cmd.Context(), found)
}
