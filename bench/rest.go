package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// writes are counts since the servers started.
type writes struct {
	// hub is the revision of the hub's store. members counts requests, those that changed nothing too.
	hub, members int
}

// measureRest counts writes while all is delivered, and again across a restart of the hub. Its baseline
// is the same count during a delivery, which shows that the counters move.
func (b *bench) measureRest(ctx context.Context) ([]row, error) {
	f, err := b.startFleet(ctx)
	if err != nil {
		return nil, err
	}
	const namespace = "at-rest"
	busy, err := f.writesDuring(ctx, func() error {
		if _, err := f.applyToPlaced(ctx, namespace); err != nil {
			return err
		}
		return b.settle(ctx, namespace)
	})
	if err != nil {
		return nil, err
	}
	resting, err := f.writesDuring(ctx, func() error { return b.idle(ctx) })
	if err != nil {
		return nil, err
	}
	restarting, err := f.writesDuring(ctx, func() error {
		if err := f.Stop(); err != nil {
			return err
		}
		if err := f.Start(ctx); err != nil {
			return err
		}
		return b.settle(ctx, namespace)
	})
	return []row{
		noWrites(fmt.Sprintf("Writes to the hub in %s at rest", b.rest), resting.hub, busy.hub),
		noWrites(fmt.Sprintf("Writes to members in %s at rest", b.rest), resting.members, busy.members),
		noWrites("Writes to members after a hub restart", restarting.members, busy.members),
	}, err
}

func noWrites(measure string, count, busy int) row {
	return row{measure: measure, atoll: strconv.Itoa(count), baseline: fmt.Sprint(busy, " while delivering"), result: strconv.Itoa(count), target: "0", met: count == 0}
}

// settle waits until the hub has seen that all is delivered, and then leaves it idle.
func (b *bench) settle(ctx context.Context, namespace string) error {
	kubeconfig := filepath.Join(b.rig.Dir, "kubeconfig")
	if err := b.fleet.WriteKubeconfig(kubeconfig, b.fleet.workspace.Path, ""); err != nil {
		return err
	}
	if out, err := b.rig.Atoll(ctx, kubeconfig, "status", "--wait", "-n", namespace).CombinedOutput(); err != nil {
		return fmt.Errorf("atoll status --wait: %w\n%s", err, out)
	}
	return b.idle(ctx)
}

func (f *fleet) writesDuring(ctx context.Context, work func() error) (writes, error) {
	before, err := f.writes(ctx)
	if err != nil {
		return writes{}, err
	}
	if err := work(); err != nil {
		return writes{}, err
	}
	after, err := f.writes(ctx)
	return writes{after.hub - before.hub, after.members - before.members}, err
}

func (f *fleet) writes(ctx context.Context) (writes, error) {
	var total writes
	for _, member := range f.members {
		count, err := writeRequests(ctx, member.api)
		if err != nil {
			return total, err
		}
		total.members += count
	}
	list, err := f.workspace.Kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil {
		total.hub, err = strconv.Atoi(list.ResourceVersion)
	}
	return total, err
}

// writeRequests leaves out Leases, which are never delivered, and one of which kube-apiserver renews itself.
func writeRequests(ctx context.Context, api kubernetes.Interface) (int, error) {
	samples, err := metric(ctx, api, "apiserver_request_total")
	count := 0
	for _, sample := range samples {
		labels := map[string]string{}
		for _, pair := range sample.GetLabel() {
			labels[pair.GetName()] = pair.GetValue()
		}
		if labels["resource"] != "leases" && slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}, labels["verb"]) {
			count += int(sample.GetCounter().GetValue())
		}
	}
	return count, err
}
