package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/test/rig"
)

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
	f := &fleet{hub: &federation, members: plain.members, count: plain.count}
	times, err := b.race(ctx, f.federate, f.applyToPlaced)
	if err != nil {
		return nil, err
	}
	ratio := times[0].Seconds() / times[1].Seconds()
	return []row{{
		measure:  fmt.Sprintf("%d FederatedConfigMaps to two members, from the first apply", f.count),
		atoll:    fmt.Sprintf("%.2f s", times[0].Seconds()),
		baseline: fmt.Sprintf("%.2f s as placed ConfigMaps", times[1].Seconds()),
		result:   fmt.Sprintf("%.2fx", ratio),
		target:   "<= 1.2x",
		met:      ratio <= 1.2,
	}}, nil
}

// federate then waits for the objects' statuses, whose writes would otherwise slow the baseline.
func (f *fleet) federate(ctx context.Context, namespace string) (time.Duration, error) {
	configMaps := kinds.Types.WithResource("federatedconfigmaps")
	apply := func(ctx context.Context, kind, name string, template map[string]any) error {
		object := &unstructured.Unstructured{Object: map[string]any{
			"spec": map[string]any{"template": template, "placement": map[string]any{"clusterSelector": map[string]any{}}},
		}}
		object.SetGroupVersionKind(kinds.Types.WithKind(kind))
		object.SetName(name)
		_, err := f.workspace.Dynamic.Resource(kinds.Types.WithResource(kinds.Plural(kind))).Namespace(namespace).Apply(ctx, name, object, metav1.ApplyOptions{FieldManager: "bench"})
		return err
	}
	took, err := f.untilArrived(ctx, namespace, func() error {
		return errors.Join(createNamespace(ctx, f.workspace.Kube, namespace), apply(ctx, "FederatedNamespace", namespace, map[string]any{}),
			inParallel(ctx, f.count, func(ctx context.Context, i int) error {
				return apply(ctx, "FederatedConfigMap", fmt.Sprint(configMapPrefix, i), map[string]any{"data": payload})
			}))
	})
	if err != nil {
		return 0, err
	}
	return took, wait.PollUntilContextTimeout(ctx, time.Second, patience, false, func(ctx context.Context) (bool, error) {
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
