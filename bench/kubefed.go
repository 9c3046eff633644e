package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/test/rig"
)

// singleConfigMaps is how many a round delivers one at a time.
const singleConfigMaps = 51

var kubeFedMeasures = []measure{{"kubefed", (*bench).measureFederated}}

// measureFederated compares FederatedConfigMaps with placed ConfigMaps, in one workspace, from the first apply.
func (b *bench) measureFederated(ctx context.Context) ([]row, error) {
	plain, err := b.startFleet(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := workspace.Create(ctx, plain.root, "federation", "kubefed", patience); err != nil {
		return nil, err
	}
	federation := *plain.hub
	if federation.workspace, err = plain.root.At("root:federation"); err != nil {
		return nil, err
	}
	for _, member := range plain.members {
		config, err := rig.Config(member.Kubeconfig)
		if err == nil {
			_, err = join.Join(ctx, federation.workspace, join.Options{Name: member.Name, Member: config}, io.Discard)
		}
		if err != nil {
			return nil, err
		}
	}
	f := &fleet{hub: &federation, bench: b, members: plain.members, count: plain.count}
	times, err := b.race(ctx, f.federate, wallOf(f.applyToPlaced), f.federateSingly, f.placeSingly)
	if err != nil {
		return nil, err
	}
	compare := func(measure string, federated, placed time.Duration) row {
		ratio := federated.Seconds() / placed.Seconds()
		return row{
			measure: measure, atoll: federated.Round(10 * time.Microsecond).String(), baseline: placed.Round(10*time.Microsecond).String() + " if plain and placed",
			result: fmt.Sprintf("%.2fx", ratio), target: "<= 1.2x", met: ratio <= 1.2,
		}
	}
	return []row{
		compare(fmt.Sprintf("%d FederatedConfigMaps to two members, from the first apply", f.count), times[0], times[1]),
		compare("One FederatedConfigMap to two members, from its apply", times[2], times[3]),
	}, nil
}

func (f *fleet) applyFederated(ctx context.Context, kind, namespace, name string, template map[string]any) error {
	object := &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"template": template, "placement": map[string]any{"clusterSelector": map[string]any{}}},
	}}
	object.SetGroupVersionKind(kinds.Types.WithKind(kind))
	object.SetName(name)
	_, err := f.workspace.Dynamic.Resource(kinds.Types.WithResource(kinds.Plural(kind))).Namespace(namespace).Apply(ctx, name, object, metav1.ApplyOptions{FieldManager: "bench"})
	return err
}

func (f *fleet) federateNamespace(ctx context.Context, namespace string) error {
	return errors.Join(createNamespace(ctx, f.workspace.Kube, namespace), f.applyFederated(ctx, "FederatedNamespace", namespace, namespace, map[string]any{}))
}

func (f *fleet) federateConfigMap(ctx context.Context, namespace string, i int) error {
	return f.applyFederated(ctx, "FederatedConfigMap", namespace, fmt.Sprint(configMapPrefix, i), map[string]any{"data": payload})
}

func (f *fleet) federate(ctx context.Context, namespace string) (time.Duration, error) {
	took, err := f.untilArrived(ctx, namespace, func() error {
		return errors.Join(f.federateNamespace(ctx, namespace), inParallel(ctx, f.count, func(ctx context.Context, i int) error { return f.federateConfigMap(ctx, namespace, i) }))
	})
	return took.wall, errors.Join(err, f.awaitPropagation(ctx, namespace))
}

func (f *fleet) federateSingly(ctx context.Context, namespace string) (time.Duration, error) {
	if err := f.federateNamespace(ctx, namespace); err != nil {
		return 0, err
	}
	took, err := f.singly(ctx, namespace, func(i int) error { return f.federateConfigMap(ctx, namespace, i) })
	return took, errors.Join(err, f.awaitPropagation(ctx, namespace))
}

func (f *fleet) placeSingly(ctx context.Context, namespace string) (time.Duration, error) {
	if err := errors.Join(createNamespace(ctx, f.workspace.Kube, namespace), f.place(ctx, namespace)); err != nil {
		return 0, err
	}
	return f.singly(ctx, namespace, func(i int) error {
		configMap := corev1apply.ConfigMap(fmt.Sprint(configMapPrefix, i), namespace).WithData(payload)
		_, err := f.workspace.Kube.CoreV1().ConfigMaps(namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "bench"})
		return err
	})
}

// singly returns the median time from an apply until every member holds that ConfigMap. Each waits for the one before.
func (f *fleet) singly(ctx context.Context, namespace string, apply func(i int) error) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var watches []watch.Interface
	for _, member := range f.members {
		events, err := member.api.CoreV1().ConfigMaps(namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return 0, err
		}
		defer events.Stop()
		watches = append(watches, events)
	}
	times := make([]time.Duration, singleConfigMaps)
	for i := range times {
		var err error
		times[i], err = timed(func() error {
			err := apply(i)
			for _, events := range watches {
				if err == nil {
					err = awaitNamed(events, fmt.Sprint(configMapPrefix, i))
				}
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func awaitNamed(events watch.Interface, name string) error {
	for event := range events.ResultChan() {
		if object, ok := event.Object.(metav1.Object); ok && object.GetName() == name {
			return nil
		}
	}
	return fmt.Errorf("a member's watch ended before %s arrived", name)
}

// awaitPropagation waits for the objects' statuses, whose writes would otherwise slow the baseline.
func (f *fleet) awaitPropagation(ctx context.Context, namespace string) error {
	configMaps := kinds.Types.WithResource("federatedconfigmaps")
	return wait.PollUntilContextTimeout(ctx, time.Second, patience, false, func(ctx context.Context) (bool, error) {
		list, err := f.workspace.Dynamic.Resource(configMaps).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for _, object := range list.Items {
			if conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions"); len(conditions) == 0 || conditions[0].(map[string]any)["status"] != "True" {
				return false, nil
			}
		}
		return true, nil
	})
}
