package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/test/standin"
)

const (
	// bulk holds the many objects, and lone the one whose edits are the baseline.
	bulk, lone = "bulk", "lone"
	// editsInRound is how many objects a round of edits changes: enough for the largest hub to collect its garbage.
	editsInRound = 15
	// statusLag is the longest that a Placement's status follows a change.
	statusLag = 3 * time.Second
	// calming is how long a hub takes to give back the room for garbage that a delivery needed.
	calming = 90 * time.Second
	// longPatience bounds a delivery to the largest fleet.
	longPatience = time.Hour
)

// supply is a hub whose workspace has joined stand-ins, and holds as many ConfigMaps as there are of those.
type supply struct {
	*hub
	*standin.Fleet
	size int
}

func (b *bench) startSupply(ctx context.Context, size int) (*supply, error) {
	h, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	s := &supply{h, standin.Start(size), size}
	return s, errors.Join(s.Join(ctx, h.workspace), s.store(ctx, bulk, size), s.store(ctx, lone, editsInRound))
}

func (s *supply) stop() {
	s.Kill()
	s.Close()
}

func (s *supply) copies() int { return s.size * s.size }

func (s *supply) store(ctx context.Context, namespace string, count int) error {
	if err := createNamespace(ctx, s.workspace.Kube, namespace); err != nil {
		return err
	}
	return inParallel(ctx, count, func(ctx context.Context, i int) error { return s.write(ctx, namespace, i) })
}

// write gives one ConfigMap new content.
func (s *supply) write(ctx context.Context, namespace string, i int) error {
	configMap := corev1apply.ConfigMap(fmt.Sprint(configMapPrefix, i), namespace).WithData(payload).WithData(map[string]string{"edit": rand.String(8)})
	_, err := s.workspace.Kube.CoreV1().ConfigMaps(namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "bench"})
	return err
}

// deliver places a namespace, and returns once the members have its objects the Placement says so, and the hub is at rest.
func (s *supply) deliver(ctx context.Context, namespace string, objects int) error {
	before := s.Members.Counts().Applied
	if err := placeOn(ctx, s.workspace, namespace); err != nil {
		return err
	}
	return errors.Join(s.Members.AwaitApplied(ctx, before+objects*s.size), awaitDelivered(ctx, s.workspace, namespace), s.awaitSeen(ctx, objects*s.size))
}

func awaitDelivered(ctx context.Context, in *client.Workspace, namespace string) error {
	placements := client.Typed[fleetv1.Placement, fleetv1.PlacementList](in, fleetv1.PlacementResource, namespace)
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		placement, err := placements.Get(ctx, placementName, metav1.GetOptions{})
		return err == nil && meta.IsStatusConditionTrue(placement.Status.Conditions, fleetv1.PlacementDelivered), err
	})
}

// edit changes some objects one after the other, each time until some of the members have it.
func (s *supply) edit(ctx context.Context, namespace string, members standin.Members) error {
	for i := range editsInRound {
		before := members.Counts().Applied
		if err := errors.Join(s.write(ctx, namespace, i), members.AwaitApplied(ctx, before+len(members))); err != nil {
			return err
		}
	}
	return nil
}

// awaitSeen waits until the hub has over so many copies, has seen all delivered, and has no work left. It reads the
// hub's metrics, since a stored status outlasts a restart.
func (s *supply) awaitSeen(ctx context.Context, copies int) error {
	interval := max(50*time.Millisecond, time.Duration(s.size)*time.Millisecond)
	return wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		metrics, err := s.Metrics(ctx)
		delivered := metrics.Sum("atoll_copies", "state=Delivered")
		return delivered > float64(copies) && delivered == metrics.Sum("atoll_copies") && metrics.Sum("atoll_controller_waiting_keys") == 0, err
	})
}

// peak returns the most bytes that the hub's process has had resident.
func (s *supply) peak() (float64, error) {
	status, err := statusOf(s.Server)
	return float64(status.VmHWM), err
}

// footprint is the hub's memory, in bytes.
type footprint struct{ resident, live float64 }

// footprintAfter reads the resident memory of a hub that has been left idle, and only then forces a collection.
func footprintAfter(ctx context.Context, h *hub, idle time.Duration) (f footprint, err error) {
	if err := pause(ctx, idle); err != nil {
		return f, err
	}
	if f.resident, err = gauge(ctx, h.top, "process_resident_memory_bytes"); err != nil {
		return f, err
	}
	if _, err := h.Profile(ctx, "heap"); err != nil {
		return f, err
	}
	f.live, err = gauge(ctx, h.top, "go_memstats_heap_alloc_bytes")
	return f, err
}
