package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/internal/view"
)

// upkeep is a command that edits a Cluster's taints or its pause.
type upkeep struct {
	verb, done, short string
	edit              func(*fleetv1.Cluster)
	// question, if set, is asked first, with the cluster's name.
	question string
	// after, if set, is called once the edit is stored.
	after func(*cobra.Command, *client.Workspace, *fleetv1.Cluster) error
}

func newCordonCommand(s *session) *cobra.Command {
	return upkeep{verb: "cordon", done: "cordoned", short: "Keep new placements and further replicas away from a cluster", edit: cordon}.command(s)
}

func newUncordonCommand(s *session) *cobra.Command {
	return upkeep{verb: "uncordon", done: "uncordoned", short: "Undo cordon and drain", edit: func(cluster *fleetv1.Cluster) {
		cluster.Spec.Taints = slices.DeleteFunc(cluster.Spec.Taints, func(t fleetv1.Taint) bool { return t.Key == fleetv1.CordonTaint || t.Key == fleetv1.DrainTaint })
	}}.command(s)
}

func newPauseCommand(s *session) *cobra.Command {
	return upkeep{verb: "pause", done: "paused", short: "Stop all writes to a cluster; its copies stay as they are", edit: func(cluster *fleetv1.Cluster) {
		cluster.Spec.Paused = true
	}}.command(s)
}

func newDrainCommand(s *session) *cobra.Command {
	var wait bool
	var timeout time.Duration
	cmd := upkeep{
		verb: "drain", done: "drained", short: "Cordon a cluster, and move its placements and replicas elsewhere",
		question: "Take the placements' copies off cluster %s?",
		edit: func(cluster *fleetv1.Cluster) {
			cordon(cluster)
			addTaint(cluster, fleetv1.DrainTaint, fleetv1.TaintNoExecute)
		},
		after: func(cmd *cobra.Command, current *client.Workspace, cluster *fleetv1.Cluster) error {
			if !wait {
				return nil
			}
			return status.AwaitDrain(cmd.Context(), current, cluster, timeout, cmd.ErrOrStderr())
		},
	}.command(s)
	cmd.Long = cmd.Short + `.

A healthy copy that has a replacement stays until that is healthy too. The others go at once, as their
deletionPolicy says. "atoll cluster uncordon" undoes it.`
	cmd.Example += "\n  atoll cluster drain eu-1 --yes --timeout 30m"
	addYes(cmd)
	cmd.Flags().BoolVar(&wait, "wait", true, "Wait until the copies have gone")
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "How long to wait; the drain goes on afterwards")
	return cmd
}

func cordon(cluster *fleetv1.Cluster) {
	addTaint(cluster, fleetv1.CordonTaint, fleetv1.TaintNoSchedule)
}

func addTaint(cluster *fleetv1.Cluster, key string, effect fleetv1.TaintEffect) {
	if !view.HasTaint(cluster, key) {
		cluster.Spec.Taints = append(cluster.Spec.Taints, fleetv1.Taint{Key: key, Effect: effect})
	}
}

func (u upkeep) command(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: u.verb + " NAME", Short: u.short, Example: "  atoll cluster " + u.verb + " eu-1", Args: arguments(1, 1)}
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		current, err := s.enter(cmd, nil)
		if err != nil {
			return err
		}
		if u.question != "" {
			if _, err := current.Clusters().Get(cmd.Context(), args[0], metav1.GetOptions{}); err != nil {
				return fmt.Errorf("workspace %s: %w", current.Path, err)
			}
			if err := confirm(cmd, u.question, args[0]); err != nil {
				return err
			}
		}
		cluster, err := editCluster(cmd.Context(), current, args[0], u.edit)
		if err == nil && u.after != nil {
			err = u.after(cmd, current, cluster)
		}
		if err != nil {
			return err
		}
		return out.report(cmd.OutOrStdout(), cluster, "Cluster %s is %s.", cluster.Name, u.done)
	}
	return cmd
}

func editCluster(ctx context.Context, current *client.Workspace, name string, edit func(*fleetv1.Cluster)) (cluster *fleetv1.Cluster, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if cluster, err = current.Clusters().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return err
		}
		edit(cluster)
		spec := map[string]any{"taints": nil, "paused": nil}
		if len(cluster.Spec.Taints) > 0 {
			spec["taints"] = cluster.Spec.Taints
		}
		metadata := map[string]any{"resourceVersion": cluster.ResourceVersion}
		if cluster.Spec.Paused {
			spec["paused"] = true
		} else {
			metadata["annotations"] = map[string]any{fleetv1.PausedAnnotation: nil, fleetv1.PausedBeforeAnnotation: nil}
		}
		patch, _ := json.Marshal(map[string]any{"metadata": metadata, "spec": spec})
		cluster, err = current.Clusters().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("workspace %s: %w", current.Path, err)
	}
	return cluster, nil
}
