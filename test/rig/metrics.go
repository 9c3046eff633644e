package rig

import (
	"bytes"
	"context"
	"fmt"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Metrics are a server's Prometheus metrics, by name.
type Metrics map[string]*dto.MetricFamily

// ReadMetrics reads a server's /metrics.
func ReadMetrics(ctx context.Context, api kubernetes.Interface) (Metrics, error) {
	text, err := api.Discovery().RESTClient().Get().AbsPath("/metrics").MaxRetries(0).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading /metrics: %w", err)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// top returns the admin's client outside of any workspace.
func (h *Hub) top() (kubernetes.Interface, error) {
	config, err := Config(h.Kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Host = h.URL
	return kubernetes.NewForConfig(config)
}

// Metrics reads the hub's metrics.
func (h *Hub) Metrics(ctx context.Context) (Metrics, error) {
	top, err := h.top()
	if err != nil {
		return nil, err
	}
	return ReadMetrics(ctx, top)
}

// Profile returns one of the hub's profiles. That of the heap is taken after a collection.
func (h *Hub) Profile(ctx context.Context, name string) ([]byte, error) {
	top, err := h.top()
	if err != nil {
		return nil, err
	}
	return top.Discovery().RESTClient().Get().AbsPath("/debug/pprof", name).Param("gc", "1").DoRaw(ctx)
}

// Metrics reads an etcd member's metrics.
func (e *Etcd) Metrics(ctx context.Context) (Metrics, error) {
	api, err := kubernetes.NewForConfig(&rest.Config{Host: e.URL})
	if err != nil {
		return nil, err
	}
	return ReadMetrics(ctx, api)
}

// Sum adds up those series of a metric that have some labels, each given as name=value. A histogram gives its count.
func (m Metrics) Sum(name string, labels ...string) (sum float64) {
	for _, series := range m[name].GetMetric() {
		matched := 0
		for _, has := range series.GetLabel() {
			for _, wanted := range labels {
				if has.GetName()+"="+has.GetValue() == wanted {
					matched++
				}
			}
		}
		if matched == len(labels) {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
	}
	return sum
}
