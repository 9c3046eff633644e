package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/test/rig"
)

const bulkConfigMaps = 2000

// bulkRun is the rounds of measureBulk.
type bulkRun struct {
	*fleet
	// hubWrites has the hub's own writes in each delivery, and sample the metadata of one delivered copy.
	hubWrites []float64
	sample    metav1.ObjectMeta
}

// measureBulk is measureDelivery for three members, from the creation of the Placement.
func (b *bench) measureBulk(ctx context.Context) ([]row, error) {
	f, err := b.startFleetOf(ctx, bulkConfigMaps, "eu-1", "us-1", "ap-1")
	if err != nil {
		return nil, err
	}
	defer f.stop()
	run := &bulkRun{fleet: f}
	rounds, err := inTurns(ctx, b.rounds, f.applyDirectly, run.placeCounting, run.imitate)
	if err == nil && b.profiles != "" {
		err = errors.Join(f.store(ctx, "profiled"), b.keepProcessorProfile(ctx, f.hub, "bulk", func() error { return f.place(ctx, "profiled") }))
	}
	if err != nil {
		return nil, err
	}
	direct, placed, imitated := rounds[0], rounds[1], spreadOf(rounds[2], cost.seconds)
	delivery := f.deliveryRow("the Placement", placed, direct, 1.25)
	delivery.notes = append(delivery.notes, cpuNote("imitated", rounds[2]), fmt.Sprintf("a bare client that imitates the hub: %s, %.2fx",
		imitated.format(2, " s"), imitated.median/spreadOf(direct, cost.seconds).median))
	copies, written := f.count*len(f.members), spreadOf(run.hubWrites[1:], func(count float64) float64 { return count })
	return []row{delivery, {
		measure: "The hub's own writes to its store in such a delivery", atoll: written.format(0, ""), baseline: fmt.Sprint(copies, " copies"),
		result: fmt.Sprintf("%.4f each", written.median/float64(copies)), target: "< 0.05", met: written.median < 0.05*float64(copies),
	}}, nil
}

func (r *bulkRun) placeCounting(ctx context.Context, namespace string) (cost, error) {
	before, err := r.writes(ctx)
	if err != nil {
		return cost{}, err
	}
	spent, err := r.placeExisting(ctx, namespace)
	if err != nil {
		return cost{}, err
	}
	sample, err := r.members[0].api.CoreV1().ConfigMaps(namespace).Get(ctx, configMapPrefix+"0", metav1.GetOptions{})
	if err = errors.Join(err, awaitDelivered(ctx, r.workspace, namespace)); err != nil {
		return cost{}, err
	}
	after, err := r.writes(ctx)
	// The user wrote the objects, their namespace and the Placement.
	r.hubWrites, r.sample = append(r.hubWrites, float64(after.hub-before.hub-r.count-2)), sample.ObjectMeta
	return spent, err
}

// imitate asks of the members what the hub does, and does nothing else: it applies stamped copies as the hub's
// account, which is no administrator, and watches them.
func (r *bulkRun) imitate(ctx context.Context, namespace string) (cost, error) {
	ctx, stopWatches := context.WithCancel(ctx)
	defer stopWatches()
	r.sample.Labels[stamp.HubLabel] = namespace
	accounts := make([]kubernetes.Interface, len(r.members))
	for i, member := range r.members {
		var err error
		if accounts[i], err = r.hubsAccountOn(ctx, member); err != nil {
			return cost{}, err
		}
		events, err := accounts[i].CoreV1().RESTClient().Get().UseProtobufAsDefault().Resource("configmaps").
			Param("watch", "true").Param("labelSelector", stamp.HubLabel+"="+namespace).Stream(ctx)
		if err != nil {
			return cost{}, err
		}
		go func() {
			_, _ = io.Copy(io.Discard, events) // ends with the context
			_ = events.Close()
		}()
	}
	return r.untilArrived(ctx, namespace, func() error {
		var applies errgroup.Group
		for _, api := range accounts {
			applies.Go(func() error {
				return errors.Join(createNamespace(ctx, api, namespace), r.applyStamped(ctx, api, namespace))
			})
		}
		return applies.Wait()
	})
}

func (r *bulkRun) applyStamped(ctx context.Context, api kubernetes.Interface, namespace string) error {
	return inParallel(ctx, r.count, func(ctx context.Context, i int) error {
		configMap := corev1apply.ConfigMap(fmt.Sprint(configMapPrefix, i), namespace).WithData(payload).WithLabels(r.sample.Labels).WithAnnotations(r.sample.Annotations)
		_, err := api.CoreV1().ConfigMaps(namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "bench"})
		return err
	})
}

func (r *bulkRun) hubsAccountOn(ctx context.Context, member *member) (kubernetes.Interface, error) {
	secret, err := r.workspace.Kube.CoreV1().Secrets(fleetv1.SystemNamespace).Get(ctx, member.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	admin, err := rig.Config(member.Kubeconfig)
	if err != nil {
		return nil, err
	}
	config := rest.AnonymousClientConfig(admin)
	config.BearerToken = string(secret.Data[fleetv1.MemberTokenKey])
	return kubernetes.NewForConfig(config)
}
