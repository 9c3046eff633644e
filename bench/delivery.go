package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/test/rig"
)

const (
	deliveredConfigMaps = 1000
	configMapPrefix     = "c-"
	placementName       = "everything"
)

// fleet is a hub whose workspace has some kube-apiservers as its members.
type fleet struct {
	*hub
	bench   *bench
	members []*member
	// count is how many ConfigMaps a round delivers.
	count int
}

// startFleet returns the fleet of two that a run's measures share.
func (b *bench) startFleet(ctx context.Context) (_ *fleet, err error) {
	if b.fleet == nil {
		b.fleet, err = b.startFleetOf(ctx, deliveredConfigMaps, "eu-1", "us-1")
	}
	return b.fleet, err
}

func (b *bench) startFleetOf(ctx context.Context, configMaps int, names ...string) (*fleet, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	f := &fleet{hub: hub, bench: b, count: b.scaled(configMaps)}
	for _, name := range names {
		member, err := b.startMember(ctx, name)
		if err != nil {
			return nil, err
		}
		config, err := rig.Config(member.Kubeconfig)
		if err != nil {
			return nil, err
		}
		if _, err := join.Join(ctx, hub.workspace, join.Options{Name: name, Member: config}, io.Discard); err != nil {
			return nil, err
		}
		f.members = append(f.members, member)
	}
	return f, nil
}

func (f *fleet) stop() {
	f.Kill()
	for _, member := range f.members {
		member.Destroy()
	}
}

// measureDelivery times ConfigMaps from their first apply to the workspace, until a watch on each of two members
// has seen them all. The baseline applies them to both members at once.
func (b *bench) measureDelivery(ctx context.Context) ([]row, error) {
	f, err := b.startFleet(ctx)
	if err != nil {
		return nil, err
	}
	rounds, err := inTurns(ctx, b.rounds, f.applyDirectly, f.applyToPlaced)
	if err != nil {
		return nil, err
	}
	return []row{f.deliveryRow("the first apply", rounds[1], rounds[0], 2)}, nil
}

func (f *fleet) deliveryRow(start string, placed, direct []cost, target float64) row {
	atoll, baseline := spreadOf(placed, cost.seconds), spreadOf(direct, cost.seconds)
	return row{
		measure: fmt.Sprintf("%d ConfigMaps to %d members, from %s", f.count, len(f.members), start),
		atoll:   atoll.format(2, " s"), baseline: baseline.format(2, " s") + " applied directly",
		result: fmt.Sprintf("%.2fx", atoll.median/baseline.median), target: fmt.Sprintf("<= %gx", target), met: atoll.median <= target*baseline.median,
		notes: []string{cpuNote("placed", placed), cpuNote("applied directly", direct)},
	}
}

func (f *fleet) applyDirectly(ctx context.Context, namespace string) (cost, error) {
	return f.untilArrived(ctx, namespace, func() error {
		var applies errgroup.Group
		for _, member := range f.members {
			applies.Go(func() error {
				return errors.Join(createNamespace(ctx, member.api, namespace), f.apply(ctx, member.api, namespace))
			})
		}
		return applies.Wait()
	})
}

// placeExisting times a Placement of objects that the workspace holds already.
func (f *fleet) placeExisting(ctx context.Context, namespace string) (cost, error) {
	if err := f.store(ctx, namespace); err != nil {
		return cost{}, err
	}
	return f.untilArrived(ctx, namespace, func() error { return f.place(ctx, namespace) })
}

// applyToPlaced times the whole way: the writes to the hub, and their delivery.
func (f *fleet) applyToPlaced(ctx context.Context, namespace string) (cost, error) {
	return f.untilArrived(ctx, namespace, func() error {
		return errors.Join(createNamespace(ctx, f.workspace.Kube, namespace), f.place(ctx, namespace), f.apply(ctx, f.workspace.Kube, namespace))
	})
}

func (f *fleet) store(ctx context.Context, namespace string) error {
	return errors.Join(createNamespace(ctx, f.workspace.Kube, namespace), f.apply(ctx, f.workspace.Kube, namespace))
}

func (f *fleet) apply(ctx context.Context, api kubernetes.Interface, namespace string) error {
	return inParallel(ctx, f.count, func(ctx context.Context, i int) error {
		configMap := corev1apply.ConfigMap(fmt.Sprint(configMapPrefix, i), namespace).WithData(payload)
		_, err := api.CoreV1().ConfigMaps(namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "bench"})
		return err
	})
}

func (f *fleet) place(ctx context.Context, namespace string) error {
	placements := client.Typed[fleetv1.Placement, fleetv1.PlacementList](f.workspace, fleetv1.PlacementResource, namespace)
	_, err := placements.Create(ctx, &fleetv1.Placement{ObjectMeta: metav1.ObjectMeta{Name: placementName}}, metav1.CreateOptions{})
	return err
}

// untilArrived times from the call of start until every member holds all ConfigMaps.
func (f *fleet) untilArrived(ctx context.Context, namespace string, start func() error) (cost, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var arrivals errgroup.Group
	for _, member := range f.members {
		events, err := member.api.CoreV1().ConfigMaps(namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return cost{}, err
		}
		arrivals.Go(func() error { return f.awaitAll(member.Name, events) })
	}
	return f.bench.costOf(func() error {
		if err := start(); err != nil {
			return err
		}
		return arrivals.Wait()
	})
}

func (f *fleet) awaitAll(member string, events watch.Interface) error {
	defer events.Stop()
	seen := 0
	for event := range events.ResultChan() {
		if configMap, ok := event.Object.(*corev1.ConfigMap); ok && event.Type == watch.Added && strings.HasPrefix(configMap.Name, configMapPrefix) {
			if seen++; seen == f.count {
				return nil
			}
		}
	}
	return fmt.Errorf("the watch on %s ended after %d of %d ConfigMaps", member, seen, f.count)
}
