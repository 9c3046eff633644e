package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/util/retry"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

type resumeCommand struct {
	*session
	output   *output
	all, yes bool
}

func newResumeCommand(s *session) *cobra.Command {
	c := &resumeCommand{session: s}
	cmd := &cobra.Command{
		Use:   "resume (NAME | --restored)",
		Short: "Let a paused cluster catch up",
		Long: `Let a paused cluster catch up.

If the hub paused it, as after a restore, first show what that would change or prune there, and on a terminal ask.`,
		Example: "  atoll cluster resume eu-1\n  atoll cluster resume --restored",
		Args:    arguments(0, 1),
		RunE:    c.run,
	}
	cmd.Flags().BoolVar(&c.all, "restored", false, "Resume every cluster that the hub has paused, in this workspace and those below it")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "Do not ask")
	c.output = newOutput(cmd)
	return cmd
}

func (c *resumeCommand) run(cmd *cobra.Command, args []string) error {
	if c.all == (len(args) == 1) {
		return fmt.Errorf("name a cluster, or give --restored; usage: %s", cmd.UseLine())
	}
	current, err := c.enter(cmd, nil)
	if err != nil {
		return err
	}
	if !c.all {
		cluster, err := current.Clusters().Get(cmd.Context(), args[0], metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("workspace %s: %w", current.Path, err)
		}
		return c.resume(cmd, current, []fleetv1.Cluster{*cluster})
	}
	tree, err := workspace.Tree(cmd.Context(), current)
	if err != nil {
		return err
	}
	errs := []error{c.resumeRestored(cmd, current, current.Path)}
	for _, node := range tree.Descendants() {
		errs = append(errs, c.resumeRestored(cmd, current, node.Path))
	}
	return errors.Join(errs...)
}

func (c *resumeCommand) resumeRestored(cmd *cobra.Command, hub *client.Workspace, path string) error {
	in, err := hub.At(path)
	if err != nil || cmd.Context().Err() != nil {
		return err
	}
	clusters, err := in.Clusters().List(cmd.Context(), metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("workspace %s: %w", path, err)
	}
	return c.resume(cmd, in, slices.DeleteFunc(clusters.Items, func(cluster fleetv1.Cluster) bool {
		return !cluster.IsPausedByHub() || cluster.Annotations[fleetv1.PausedBeforeAnnotation] != ""
	}))
}

func (c *resumeCommand) resume(cmd *cobra.Command, in *client.Workspace, clusters []fleetv1.Cluster) error {
	if slices.ContainsFunc(clusters, func(cluster fleetv1.Cluster) bool { return cluster.IsPausedByHub() }) {
		if err := c.review(cmd, in, clusters); err != nil {
			return fmt.Errorf("workspace %s: %w", in.Path, err)
		}
	}
	for _, paused := range clusters {
		cluster, err := editCluster(cmd.Context(), in, paused.Name, func(cluster *fleetv1.Cluster) { cluster.Spec.Paused = false })
		if err == nil {
			err = c.output.report(cmd.OutOrStdout(), cluster, "Cluster %s is resumed.", cluster.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// review shows what resuming some clusters would do, and fails if that is unknown or a person declines.
func (c *resumeCommand) review(cmd *cobra.Command, in *client.Workspace, clusters []fleetv1.Cluster) error {
	elsewhere := func(name string) bool {
		return !slices.ContainsFunc(clusters, func(cluster fleetv1.Cluster) bool { return cluster.Name == name })
	}
	for _, cluster := range clusters {
		cmd.PrintErrf("Cluster %s in %s is paused: %s.\n", cluster.Name, in.Path, printers.EscapeTerminal(cluster.Annotations[fleetv1.PausedAnnotation]))
	}
	var diff report.Diff
	var doubt int
	// A hub that has just started has yet to read its members.
	err := retry.OnError(wait.Backoff{Steps: 20, Duration: 250 * time.Millisecond}, func(error) bool { return doubt >= 0 }, func() (err error) {
		diff, err = status.Diff(cmd.Context(), in, status.Scope{}, report.Proposal{})
		doubt = slices.IndexFunc(diff.Findings, func(f report.Finding) bool { return f.Level == report.Trouble && !elsewhere(f.Cluster) })
		if doubt >= 0 && !c.yes {
			return fmt.Errorf("cannot tell all that would change: %s; --yes resumes all the same", printers.EscapeTerminal(diff.Findings[doubt].String()))
		}
		return err
	})
	if err != nil {
		return err
	}
	diff.Changes = slices.DeleteFunc(diff.Changes, func(change report.Change) bool { return elsewhere(change.Cluster) })
	if err := status.DrawDiff(cmd.ErrOrStderr(), diff); err != nil {
		return err
	}
	if doubt >= 0 {
		cmd.PrintErrln("More may change:", printers.EscapeTerminal(diff.Findings[doubt].String()))
	} else if len(diff.Changes) == 0 {
		cmd.PrintErrln("Nothing would change.")
		return nil
	}
	return confirm(cmd, "Resume, and make these changes?")
}
