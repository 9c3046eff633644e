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
)

func newCordonCommand(s *session) *cobra.Command {
	return newUpkeepCommand(s, "cordon", "cordoned", "Keep new placements and further replicas away from a cluster", cordon, nil)
}

func newUncordonCommand(s *session) *cobra.Command {
	return newUpkeepCommand(s, "uncordon", "uncordoned", "Undo cordon and drain", func(cluster *fleetv1.Cluster) {
		cluster.Spec.Taints = slices.DeleteFunc(cluster.Spec.Taints, func(t fleetv1.Taint) bool { return t.Key == fleetv1.CordonTaint || t.Key == fleetv1.DrainTaint })
	}, nil)
}

func newPauseCommand(s *session) *cobra.Command {
	return newUpkeepCommand(s, "pause", "paused", "Stop all writes to a cluster; its copies stay as they are", func(cluster *fleetv1.Cluster) { cluster.Spec.Paused = true }, nil)
}

func newDrainCommand(s *session) *cobra.Command {
	var wait bool
	var timeout time.Duration
	drain := func(cluster *fleetv1.Cluster) {
		cordon(cluster)
		addTaint(cluster, fleetv1.DrainTaint, fleetv1.TaintNoExecute)
	}
	cmd := newUpkeepCommand(s, "drain", "drained", "Cordon a cluster, and move its placements and replicas elsewhere", drain,
		func(cmd *cobra.Command, current *client.Workspace, cluster *fleetv1.Cluster) error {
			if !wait {
				return nil
			}
			return status.AwaitDrain(cmd.Context(), current, cluster, timeout, cmd.ErrOrStderr())
		})
	cmd.Long = cmd.Short + `.

A healthy copy that has a replacement stays until that is healthy too. The others go at once, as their
deletionPolicy says. "atoll cluster uncordon" undoes it.`
	cmd.Flags().BoolVar(&wait, "wait", true, "Wait until the copies have gone")
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "How long to wait; the drain goes on afterwards")
	return cmd
}

func cordon(cluster *fleetv1.Cluster) {
	addTaint(cluster, fleetv1.CordonTaint, fleetv1.TaintNoSchedule)
}

func addTaint(cluster *fleetv1.Cluster, key string, effect fleetv1.TaintEffect) {
	if !hasTaint(cluster, key) {
		cluster.Spec.Taints = append(cluster.Spec.Taints, fleetv1.Taint{Key: key, Effect: effect})
	}
}

func hasTaint(cluster *fleetv1.Cluster, key string) bool {
	return slices.ContainsFunc(cluster.Spec.Taints, func(t fleetv1.Taint) bool { return t.Key == key })
}

// newUpkeepCommand returns a command that edits a Cluster's taints or its pause, and then calls after unless that is nil.
func newUpkeepCommand(s *session, verb, done, short string, edit func(*fleetv1.Cluster), after func(*cobra.Command, *client.Workspace, *fleetv1.Cluster) error) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NAME", Short: short, Args: arguments(1, 1)}
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		current, err := s.enter(cmd, nil)
		if err != nil {
			return err
		}
		cluster, err := editCluster(cmd.Context(), current, args[0], edit)
		if err == nil && after != nil {
			err = after(cmd, current, cluster)
		}
		if err != nil {
			return err
		}
		return out.report(cmd.OutOrStdout(), cluster, "Cluster %s is %s.", cluster.Name, done)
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
