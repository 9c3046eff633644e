package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/printers"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/view"
)

func newClusterCommand(s *session) *cobra.Command {
	cmd := group("cluster", "Join clusters to the current workspace, look after them and let them go",
		newJoinCommand(s),
		newUnjoinCommand(s),
		newClusterListCommand(s),
		newClusterKubeconfigCommand(s),
		newCordonCommand(s),
		newDrainCommand(s),
		newUncordonCommand(s),
		newPauseCommand(s),
		newResumeCommand(s),
		newImportCommand(s),
	)
	cmd.Aliases = []string{"clusters"}
	return cmd
}

func newClusterListCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the clusters that are joined to the current workspace",
		Example: "  atoll cluster list\n  atoll cluster list -l region=eu -o wide\n  atoll cluster list --watch",
		Args:    arguments(0, 0),
	}
	selector := cmd.Flags().StringP("selector", "l", "", "Only clusters with these labels, such as region=eu")
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := labels.Parse(*selector); err != nil {
			return fmt.Errorf("--selector %q: %w; write it as for kubectl, such as region=eu", *selector, err)
		}
		current, err := s.enter(cmd, nil)
		if err != nil {
			return err
		}
		list, err := current.Clusters().List(cmd.Context(), metav1.ListOptions{LabelSelector: *selector})
		switch {
		case err != nil:
			return err
		case out.wantsObjects():
			return out.print(cmd.OutOrStdout(), list)
		case len(list.Items) == 0:
			cmd.PrintErrf("No clusters found in workspace %s; \"atoll cluster join\" adds one.\n", current.Path)
			return nil
		}
		if err := printTable(cmd.OutOrStdout(), clusterRows(list.Items, out.wide())); err != nil {
			return err
		}
		for _, trouble := range view.ClusterTroubles(list.Items...) {
			cmd.PrintErrln(printers.EscapeTerminal(trouble))
		}
		return nil
	}
	return watchable(cmd)
}

func clusterRows(clusters []fleetv1.Cluster, wide bool) [][]string {
	rows := [][]string{{"NAME", "STATUS", "VERSION", "ENDPOINT", "LABELS", "AGE", "ID"}}
	for _, c := range clusters {
		state := strings.Join(append([]string{view.ClusterState(c)}, view.ClusterMarks(c)...), ",")
		rows = append(rows, []string{
			c.Name, state, cmp.Or(c.Status.KubernetesVersion, "<unknown>"), view.ClusterEndpoint(c),
			labels.FormatLabels(c.Labels), age(c.CreationTimestamp), cmp.Or(c.Status.ID, "<unknown>"),
		})
	}
	if !wide {
		return firstColumns(rows, 6)
	}
	return rows
}
