package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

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

// fleet is a hub whose workspace has two members.
type fleet struct {
	*hub
	members []*member
	// count is how many ConfigMaps a round delivers.
	count int
}

// startFleet returns the run's fleet.
func (b *bench) startFleet(ctx context.Context) (*fleet, error) {
	if b.fleet != nil {
		return b.fleet, nil
	}
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	b.fleet = &fleet{hub: hub, count: b.scaled(deliveredConfigMaps)}
	for _, name := range []string{"eu-1", "us-1"} {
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
		b.fleet.members = append(b.fleet.members, member)
	}
	return b.fleet, nil
}

// measureDelivery times ConfigMaps until a watch on each member has seen them all. The baseline applies
// them to both members at once.
func (b *bench) measureDelivery(ctx context.Context) ([]row, error) {
	f, err := b.startFleet(ctx)
	if err != nil {
		return nil, err
	}
	times, err := b.race(ctx, f.applyDirectly, f.placeExisting, f.applyToPlaced)
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, start := range []string{"the Placement", "the first apply"} {
		ratio := times[i+1].Seconds() / times[0].Seconds()
		rows = append(rows, row{
			measure:  fmt.Sprintf("%d ConfigMaps to two members, from %s", f.count, start),
			atoll:    fmt.Sprintf("%.2f s", times[i+1].Seconds()),
			baseline: fmt.Sprintf("%.2f s applied directly", times[0].Seconds()),
			result:   fmt.Sprintf("%.2fx", ratio),
			target:   "<= 2x",
			met:      ratio <= 2,
		})
	}
	return rows, nil
}

func (f *fleet) applyDirectly(ctx context.Context, namespace string) (time.Duration, error) {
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
func (f *fleet) placeExisting(ctx context.Context, namespace string) (time.Duration, error) {
	if err := errors.Join(createNamespace(ctx, f.workspace.Kube, namespace), f.apply(ctx, f.workspace.Kube, namespace)); err != nil {
		return 0, err
	}
	return f.untilArrived(ctx, namespace, func() error { return f.place(ctx, namespace) })
}

// applyToPlaced times the whole way: the writes to the hub, and their delivery.
func (f *fleet) applyToPlaced(ctx context.Context, namespace string) (time.Duration, error) {
	return f.untilArrived(ctx, namespace, func() error {
		return errors.Join(createNamespace(ctx, f.workspace.Kube, namespace), f.place(ctx, namespace), f.apply(ctx, f.workspace.Kube, namespace))
	})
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
func (f *fleet) untilArrived(ctx context.Context, namespace string, start func() error) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var arrivals errgroup.Group
	for _, member := range f.members {
		events, err := member.api.CoreV1().ConfigMaps(namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return 0, err
		}
		arrivals.Go(func() error { return f.awaitAll(member.Name, events) })
	}
	return timed(func() error {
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
