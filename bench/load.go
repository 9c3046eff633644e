package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/test/rig"
)

const (
	// patience bounds each wait for a server.
	patience = 5 * time.Minute
	// Every hub has this workspace in its root, and this user, who starts without rights.
	benchWorkspace, benchUser = "bench", "newcomer"
)

// payload is the content of every ConfigMap: 1 KiB.
var payload = map[string]string{"data": strings.Repeat("x", 1024)}

// inParallel calls do for 0 to count-1, from as many goroutines as there are clients.
func inParallel(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

func createNamespace(ctx context.Context, api kubernetes.Interface, name string) error {
	_, err := api.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

// hub is a running hub with one workspace to measure in.
type hub struct {
	*rig.Hub
	root, workspace *client.Workspace
	// top is the hub outside of any workspace, where its metrics are.
	top kubernetes.Interface
	// direct is the root, for requests in bulk.
	direct endpoint
}

func (b *bench) startHub(ctx context.Context, flags ...string) (*hub, error) {
	server, err := b.rig.StartHub(ctx, rig.HubOptions{Users: []string{benchUser}, Flags: append(flags, rig.AllowLoopback)})
	if err != nil {
		return nil, err
	}
	config, err := rig.Config(server.Kubeconfig)
	if err != nil {
		return nil, err
	}
	h := &hub{Hub: server}
	if h.root, err = client.Connect(ctx, config); err != nil {
		return nil, err
	}
	if h.direct, err = newEndpoint(config); err != nil {
		return nil, err
	}
	config.Host = server.URL
	if h.top, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if _, err := workspace.Create(ctx, h.root, benchWorkspace, "", patience); err != nil {
		return nil, err
	}
	h.workspace, err = h.root.At("root:" + benchWorkspace)
	return h, err
}

// member is a running kube-apiserver on an etcd of its own.
type member struct {
	*rig.Member
	api kubernetes.Interface
}

func (b *bench) startMember(ctx context.Context, name string, flags ...string) (*member, error) {
	server, err := b.rig.StartMember(ctx, name, rig.MemberOptions{Durable: true, Flags: flags})
	if err != nil {
		return nil, err
	}
	config, err := rig.Config(server.Kubeconfig)
	if err != nil {
		return nil, err
	}
	api, err := kubernetes.NewForConfig(config)
	return &member{Member: server, api: api}, err
}

// gauge returns the value of a metric that has no labels.
func gauge(ctx context.Context, api kubernetes.Interface, name string) (float64, error) {
	samples, err := metric(ctx, api, name)
	if err != nil {
		return 0, err
	}
	return samples[0].GetGauge().GetValue(), nil
}

// metric returns the samples of one of a server's Prometheus metrics.
func metric(ctx context.Context, api kubernetes.Interface, name string) ([]*dto.Metric, error) {
	families, err := rig.ReadMetrics(ctx, api)
	if err != nil {
		return nil, err
	}
	if len(families[name].GetMetric()) == 0 {
		return nil, fmt.Errorf("/metrics has no %s", name)
	}
	return families[name].GetMetric(), nil
}
