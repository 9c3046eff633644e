package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const createsPerRound = 3000

// measureCreates compares a workspace with a kube-apiserver of the same version.
func (b *bench) measureCreates(ctx context.Context) ([]row, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Kill()
	stock, err := b.startMember(ctx, "stock")
	if err != nil {
		return nil, err
	}
	defer stock.Destroy()
	return b.compareCreates(ctx, "Creates in a workspace", b.creating(hub.workspace.Kube), "kube-apiserver", b.creating(stock.api), 1)
}

// compareCreates reports the rate of creates in subject, which must be at least a share of baseline's.
func (b *bench) compareCreates(ctx context.Context, measure string, subject contender, baselineName string, baseline contender, share float64) ([]row, error) {
	count := b.scaled(createsPerRound)
	times, err := b.race(ctx, subject, baseline)
	if err != nil {
		return nil, err
	}
	rate, baselineRate := float64(count)/times[0].Seconds(), float64(count)/times[1].Seconds()
	return []row{{
		measure:  measure,
		atoll:    fmt.Sprintf("%.0f/s", rate),
		baseline: fmt.Sprintf("%.0f/s %s", baselineRate, baselineName),
		result:   fmt.Sprintf("%.2fx", rate/baselineRate),
		target:   fmt.Sprintf(">= %gx", share),
		met:      rate >= share*baselineRate,
	}}, nil
}

func (b *bench) creating(api kubernetes.Interface) contender {
	return b.creatingWith(api, func(ctx context.Context, namespace, name string) error {
		_, err := api.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: payload}, metav1.CreateOptions{})
		return err
	})
}

func (b *bench) creatingWith(api kubernetes.Interface, create func(ctx context.Context, namespace, name string) error) contender {
	return func(ctx context.Context, namespace string) (time.Duration, error) {
		if err := createNamespace(ctx, api, namespace); err != nil {
			return 0, err
		}
		return timed(func() error {
			return inParallel(ctx, b.scaled(createsPerRound), func(ctx context.Context, i int) error { return create(ctx, namespace, fmt.Sprint("c-", i)) })
		})
	}
}
