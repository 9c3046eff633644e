package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/rollout"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// stagedEdits is how many edits a round makes, of which it reports the median.
	stagedEdits = 21
	// The sizes of the two namespaces whose revisions are compared.
	fewSelected, manySelected = 10, 1000
	// quietBetween lets the status writes of one edit end before the next is timed.
	quietBetween = 300 * time.Millisecond
)

var rolloutMeasures = []measure{
	{"stages", (*bench).measureStages},
	{"revisions", (*bench).measureRevisions},
}

// measureStages times one edit until the second of two members has it: through a stage for each, and
// through a Placement without a rollout. The cut of the revision counts towards the stages.
func (b *bench) measureStages(ctx context.Context) ([]row, error) {
	f, err := b.startFleet(ctx)
	if err != nil {
		return nil, err
	}
	staged := &fleetv1.RolloutStrategy{Settle: "0s", Stages: []fleetv1.RolloutStage{
		{Name: "canary", Clusters: &fleetv1.ClusterTerms{Names: []string{f.members[0].Name}}},
	}}
	times, err := b.race(ctx, f.timeEdits(nil, b.scaled(stagedEdits)), f.timeEdits(staged, b.scaled(stagedEdits)))
	if err != nil {
		return nil, err
	}
	plain, added := times[0], (times[1]-times[0])/2
	ratio := added.Seconds() / plain.Seconds()
	return []row{{
		measure:  "delay that each of two stages adds to an edit",
		atoll:    fmt.Sprintf("%.1f ms", added.Seconds()*1000),
		baseline: fmt.Sprintf("%.1f ms for a plain delivery", plain.Seconds()*1000),
		result:   fmt.Sprintf("%.2fx", ratio),
		target:   "<= 2x",
		met:      ratio <= 2,
	}}, nil
}

func (f *fleet) timeEdits(strategy *fleetv1.RolloutStrategy, edits int) contender {
	return func(ctx context.Context, namespace string) (time.Duration, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		events, err := f.members[1].api.CoreV1().ConfigMaps(namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return 0, err
		}
		defer events.Stop()
		edit := func() error {
			value, err := f.writeRandom(ctx, namespace, 0)
			if err != nil {
				return err
			}
			for event := range events.ResultChan() {
				if configMap, ok := event.Object.(*corev1.ConfigMap); ok && configMap.Data["data"] == value {
					return nil
				}
			}
			return errors.New("an edit did not reach " + f.members[1].Name)
		}
		if err := errors.Join(createNamespace(ctx, f.workspace.Kube, namespace), f.placeStaged(ctx, namespace, strategy), edit()); err != nil {
			return 0, err
		}
		times := make([]time.Duration, edits)
		for i := range times {
			if err := pause(ctx, quietBetween); err != nil {
				return 0, err
			}
			if times[i], err = timed(edit); err != nil {
				return 0, err
			}
		}
		slices.Sort(times)
		return times[edits/2], nil
	}
}

// writeRandom gives a ConfigMap 1 KiB that no other has, and returns that.
func (h *hub) writeRandom(ctx context.Context, namespace string, i int) (value string, err error) {
	for len(value) < 1024 {
		value += rand.Text()
	}
	configMap := corev1apply.ConfigMap(fmt.Sprint(configMapPrefix, i), namespace).WithData(map[string]string{"data": value})
	_, err = h.workspace.Kube.CoreV1().ConfigMaps(namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "bench"})
	return value, err
}

// placeStaged places a namespace's objects everywhere, under a Placement that has the namespace's name.
func (h *hub) placeStaged(ctx context.Context, namespace string, strategy *fleetv1.RolloutStrategy) error {
	placement := &fleetv1.Placement{ObjectMeta: metav1.ObjectMeta{Name: namespace}, Spec: fleetv1.PlacementSpec{Rollout: strategy}}
	_, err := client.Typed[fleetv1.Placement, fleetv1.PlacementList](h.workspace, fleetv1.PlacementResource, namespace).Create(ctx, placement, metav1.CreateOptions{})
	return err
}

// measureRevisions compares what the edit of one ConfigMap adds to etcd, among many and among few.
func (b *bench) measureRevisions(ctx context.Context) ([]row, error) {
	server, err := b.rig.StartEtcd(ctx, true)
	if err != nil {
		return nil, err
	}
	defer server.Kill()
	h, err := b.startHub(ctx, "--etcd-servers="+server.URL)
	if err != nil {
		return nil, err
	}
	defer h.Kill()
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{server.URL}})
	if err != nil {
		return nil, err
	}
	defer etcd.Close()

	count := max(b.scaled(manySelected), fewSelected)
	few, fewErr := h.costOfAnEdit(ctx, etcd, "few", fewSelected)
	many, manyErr := h.costOfAnEdit(ctx, etcd, "many", count)
	ratio := float64(many) / float64(few)
	return []row{{
		measure:  fmt.Sprintf("stored size of a revision that changes 1 KiB among %d ConfigMaps", count),
		atoll:    fmt.Sprintf("%.1f KiB", float64(many)/1024),
		baseline: fmt.Sprintf("%.1f KiB among %d", float64(few)/1024, fewSelected),
		result:   fmt.Sprintf("%.2fx", ratio),
		target:   "<= 2x",
		met:      ratio <= 2,
	}}, errors.Join(fewErr, manyErr)
}

func (h *hub) costOfAnEdit(ctx context.Context, etcd *clientv3.Client, namespace string, count int) (int, error) {
	write := func(ctx context.Context, i int) error {
		_, err := h.writeRandom(ctx, namespace, i)
		return err
	}
	err := errors.Join(createNamespace(ctx, h.workspace.Kube, namespace), inParallel(ctx, count, write), h.placeStaged(ctx, namespace, &fleetv1.RolloutStrategy{Settle: "0s"}))
	if err != nil {
		return 0, err
	}
	before, err := h.sizeOnceCut(ctx, etcd, namespace)
	if err != nil {
		return 0, err
	}
	if err := write(ctx, 0); err != nil {
		return 0, err
	}
	after, err := h.sizeOnceCut(ctx, etcd, namespace)
	return after - before, err
}

// sizeOnceCut waits until a namespace's objects are in a revision, and returns the bytes of all keys and
// values of the fleet's own, but for Placements.
func (h *hub) sizeOnceCut(ctx context.Context, etcd *clientv3.Client, namespace string) (size int, err error) {
	r, err := rollout.Of(h.workspace, namespace, namespace)
	if err != nil {
		return 0, err
	}
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		status, err := r.Status(ctx)
		return status.Phase != fleetv1.RolloutSettling, err
	})
	if err != nil {
		return 0, err
	}
	all, err := etcd.Get(ctx, store.KeyPrefix, clientv3.WithPrefix())
	if err != nil {
		return 0, err
	}
	for _, pair := range all.Kvs {
		if key := string(pair.Key); strings.Contains(key, "/"+fleetv1.GroupName+"/") && !strings.Contains(key, "/placements/") {
			size += len(pair.Key) + len(pair.Value)
		}
	}
	return size, nil
}
