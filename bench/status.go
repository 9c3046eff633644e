package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/test/rig"
)

const (
	editsPerRound = 40
	// betweenEdits lets the servers finish with one edit before the next is timed.
	betweenEdits     = 20 * time.Millisecond
	reportingMembers = 100
)

var statusMeasures = []measure{
	{"edit", (*bench).measureEdit},
	{"status", (*bench).measureStatus},
}

// measureEdit times one edit from its write to the hub until a watch on a member shows it. The baseline is
// a write to the hub that goes nowhere, plus a direct write to the member.
func (b *bench) measureEdit(ctx context.Context) ([]row, error) {
	f, err := b.startFleet(ctx)
	if err != nil {
		return nil, err
	}
	const placed, unplaced, direct = "edit-placed", "edit-unplaced", "edit-direct"
	hub, member := f.workspace.Kube, f.members[0]
	if err := errors.Join(createNamespace(ctx, hub, placed), createNamespace(ctx, hub, unplaced), createNamespace(ctx, member.api, direct),
		placeOn(ctx, f.workspace, placed, member.Name)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	arrivals, err := member.api.CoreV1().ConfigMaps(placed).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return nil, err
	}
	defer arrivals.Stop()

	contenders := []func(value string) error{
		func(value string) error { return edit(ctx, hub, unplaced, value) },
		func(value string) error { return edit(ctx, member.api, direct, value) },
		func(value string) error {
			if err := edit(ctx, hub, placed, value); err != nil {
				return err
			}
			return awaitEdit(arrivals, value)
		},
	}
	times := make([][]time.Duration, len(contenders))
	for n := range editsPerRound * (1 + b.rounds) {
		for i, run := range contenders {
			took, err := timed(func() error { return run(fmt.Sprint(n)) })
			if err = errors.Join(err, pause(ctx, betweenEdits)); err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	// The first round only warms up. Each other gives its median.
	median := func(i int) spread {
		return spreadOf(slices.Collect(slices.Chunk(times[i][editsPerRound:], editsPerRound)), func(round []time.Duration) float64 {
			return spreadOf(round, time.Duration.Seconds).median * 1000
		})
	}
	ratio := median(2).median / (median(0).median + median(1).median)
	return []row{{
		measure: "One edit, until a member has it", atoll: median(2).format(1, " ms"),
		baseline: fmt.Sprintf("%s on the hub + %s on the member", median(0).format(1, " ms"), median(1).format(1, " ms")),
		result:   fmt.Sprintf("%.2fx", ratio), target: "<= 1.3x", met: ratio <= 1.3,
	}}, nil
}

func placeOn(ctx context.Context, in *client.Workspace, namespace string, clusters ...string) error {
	placement := &fleetv1.Placement{ObjectMeta: metav1.ObjectMeta{Name: placementName}}
	placement.Spec.Clusters.Names = clusters
	_, err := client.Typed[fleetv1.Placement, fleetv1.PlacementList](in, fleetv1.PlacementResource, namespace).Create(ctx, placement, metav1.CreateOptions{})
	return err
}

func edit(ctx context.Context, api kubernetes.Interface, namespace, value string) error {
	configMap := corev1apply.ConfigMap("edited", namespace).WithData(payload).WithData(map[string]string{"edit": value})
	_, err := api.CoreV1().ConfigMaps(namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "bench"})
	return err
}

func awaitEdit(events watch.Interface, value string) error {
	for event := range events.ResultChan() {
		if configMap, ok := event.Object.(*corev1.ConfigMap); ok && configMap.Data["edit"] == value {
			return nil
		}
	}
	return fmt.Errorf("the watch on the member ended before edit %s", value)
}

// measureStatus counts the hub's writes to one DaemonSet while its members, which are workspaces, report
// as fast as they can. Each report changes the sum, so the baseline is one write for each.
func (b *bench) measureStatus(ctx context.Context) ([]row, error) {
	h, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer h.Kill()
	members, err := h.joinWorkspaces(ctx, b.scaled(reportingMembers))
	if err != nil {
		return nil, err
	}
	sets := h.workspace.Kube.AppsV1().DaemonSets(metav1.NamespaceDefault)
	if _, err := sets.Create(ctx, agent(), metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	if err := placeOn(ctx, h.workspace, metav1.NamespaceDefault); err != nil {
		return nil, err
	}
	var settled *appsv1.DaemonSet
	if err := wait.PollUntilContextTimeout(ctx, time.Second, patience, true, func(ctx context.Context) (bool, error) {
		if inParallel(ctx, len(members), func(ctx context.Context, i int) error { return reportReady(ctx, members[i], 0) }) != nil {
			return false, nil
		}
		settled, err = sets.Get(ctx, agent().Name, metav1.GetOptions{})
		return err == nil && settled.Status.ObservedGeneration == settled.Generation, err
	}); err != nil {
		return nil, fmt.Errorf("waiting for every member to have the DaemonSet: %w", err)
	}

	counting, stop := context.WithTimeout(ctx, b.rest)
	defer stop()
	events, err := sets.Watch(counting, metav1.ListOptions{ResourceVersion: settled.ResourceVersion})
	if err != nil {
		return nil, err
	}
	var reports atomic.Int64
	failed := make(chan error)
	go func() {
		var err error
		for ready := 1; err == nil; ready++ {
			err = inParallel(counting, len(members), func(_ context.Context, i int) error {
				reports.Add(1)
				return reportReady(ctx, members[i], ready)
			})
		}
		failed <- err
	}()
	var writes []time.Time
	for event := range events.ResultChan() {
		if event.Type == watch.Modified {
			writes = append(writes, time.Now())
		}
	}
	if err := <-failed; counting.Err() == nil || len(writes) < 2 {
		return nil, fmt.Errorf("the hub wrote the status %d times before the reports ended: %w", len(writes), err)
	}
	rate := float64(len(writes)-1) / writes[len(writes)-1].Sub(writes[0]).Seconds()
	return []row{{
		measure: fmt.Sprintf("Status writes to one object with %d members", len(members)), atoll: fmt.Sprintf("%.2f a second", rate),
		baseline: fmt.Sprintf("%.0f reports a second", float64(reports.Load())/b.rest.Seconds()),
		result:   fmt.Sprintf("%.2f", rate), target: "<= 1", met: rate <= 1,
	}}, nil
}

// joinWorkspaces makes new workspaces the members of the hub's, and returns a client of each.
func (h *hub) joinWorkspaces(ctx context.Context, count int) ([]kubernetes.Interface, error) {
	members := make([]kubernetes.Interface, count)
	return members, inParallel(ctx, count, func(ctx context.Context, i int) error {
		name := fmt.Sprint("member-", i)
		if _, err := workspace.Create(ctx, h.root, name, "", patience); err != nil {
			return err
		}
		config, err := rig.Config(h.Kubeconfig)
		if err != nil {
			return err
		}
		config.Host = h.URL + "/clusters/root:" + name
		if members[i], err = kubernetes.NewForConfig(config); err != nil {
			return err
		}
		_, err = join.Join(ctx, h.workspace, join.Options{Name: name, Member: config}, io.Discard)
		return err
	})
}

func agent() *appsv1.DaemonSet {
	labels := map[string]string{"app": "agent"}
	return &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "agent"}, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "agent", Image: "agent:1"}}},
		},
	}}
}

func reportReady(ctx context.Context, member kubernetes.Interface, ready int) error {
	patch := fmt.Appendf(nil, `{"status":{"observedGeneration":1,"desiredNumberScheduled":1000000,"numberReady":%d}}`, ready)
	_, err := member.AppsV1().DaemonSets(metav1.NamespaceDefault).Patch(ctx, agent().Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
