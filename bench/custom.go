package main

import (
	"context"
	"fmt"
	"log"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const definitionWorkspaces = 1000

// widgetDefinition takes the name of one field, so that no two workspaces need have the same schema.
const widgetDefinition = `{
	"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "widgets.example.com"},
	"spec": {"group": "example.com", "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"}, "versions": [{
		"name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
		"schema": {"openAPIV3Schema": {"type": "object", "properties": {
			"spec": {"type": "object", "required": ["data"], "properties": {
				"data": {"type": "string"}, "size": {"type": "integer", "minimum": 0, "default": 1}, %q: {"type": "string"}}},
			"status": {"type": "object", "properties": {"ready": {"type": "boolean"}}}}}}}]}}`

// measureDefinitions compares one hub before and after each of its workspaces got a definition of its own
// and an instance. Both readings follow the same time unused. The benchmark forces no collection.
func (b *bench) measureDefinitions(ctx context.Context) ([]row, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Kill()
	c := &crowd{hub: hub, size: b.scaled(definitionWorkspaces)}
	var readings []usage
	for _, add := range c.definitionSteps() {
		if err := inParallel(ctx, c.size, add); err != nil {
			return nil, err
		}
		log.Printf("leaving %d workspaces unused for %s", c.size, b.unused)
		reading, err := c.usageAfter(ctx, b.unused)
		if err != nil {
			return nil, err
		}
		readings = append(readings, reading)
	}
	watches, err := b.countWatches(ctx, c.size)
	return append(definitionRows(c.size, readings[0], readings[1]), watches), err
}

// countWatches takes the same steps with a hub on an external etcd, whose metrics count its watches.
// It counts at once after each step, when a watch would most likely be open.
func (b *bench) countWatches(ctx context.Context, workspaces int) (row, error) {
	etcd, err := b.rig.StartEtcd(ctx, false)
	if err != nil {
		return row{}, err
	}
	defer etcd.Kill()
	metrics, err := kubernetes.NewForConfig(&rest.Config{Host: etcd.URL})
	if err != nil {
		return row{}, err
	}
	hub, err := b.startHub(ctx, "--etcd-servers="+etcd.URL)
	if err != nil {
		return row{}, err
	}
	defer hub.Kill()
	var counts [2]float64
	for i, add := range (&crowd{hub: hub}).definitionSteps() {
		if err := inParallel(ctx, workspaces, add); err != nil {
			return row{}, err
		}
		if counts[i], err = gauge(ctx, metrics, "etcd_debugging_mvcc_watcher_total"); err != nil {
			return row{}, err
		}
	}
	return noneEach("Watches on etcd", workspaces, counts[0], counts[1]), nil
}

func definitionRows(workspaces int, before, after usage) []row {
	kib := after.kibEach(before, workspaces)
	return []row{{
		measure:  fmt.Sprintf("Resident memory, a CRD in %d workspaces", workspaces),
		atoll:    fmt.Sprintf("%.0f MiB", after.resident()),
		baseline: fmt.Sprintf("%.0f MiB without", before.resident()),
		result:   fmt.Sprintf("%.1f KiB each", kib),
		target:   "<= 64 KiB",
		met:      kib <= 64,
	}, noneEach("Goroutines", workspaces, before.goroutines, after.goroutines)}
}

// noneEach reports a count that the definitions must not raise.
func noneEach(what string, workspaces int, before, after float64) row {
	each := (after - before) / float64(workspaces)
	return row{
		measure:  fmt.Sprintf("%s, a CRD in %d workspaces", what, workspaces),
		atoll:    fmt.Sprint(after),
		baseline: fmt.Sprint(before, " without"),
		result:   fmt.Sprintf("%.2f each", each),
		target:   "0.00",
		met:      each < 0.005,
	}
}

// definitionSteps make a workspace, and then its definition and instance.
func (c *crowd) definitionSteps() []func(context.Context, int) error {
	return []func(context.Context, int) error{c.addTenant, c.addDefinition}
}

func (c *crowd) addTenant(ctx context.Context, i int) error {
	if err := createWorkspace(ctx, c.direct, tenant(i)); err != nil {
		return err
	}
	return useWorkspace(ctx, c.direct, tenant(i))
}

func (c *crowd) addDefinition(ctx context.Context, i int) error {
	inside, err := c.root.At("root:" + tenant(i))
	if err != nil {
		return err
	}
	return defineWidgets(ctx, inside.Kube, fmt.Sprint("note", i))
}

// defineWidgets creates the definition, and one instance as soon as it is served.
func defineWidgets(ctx context.Context, api kubernetes.Interface, field string) error {
	if err := post(ctx, api, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Appendf(nil, widgetDefinition, field)); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		err := createWidget(ctx, api, metav1.NamespaceDefault, "first")
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return true, err
	})
}

func createWidget(ctx context.Context, api kubernetes.Interface, namespace, name string) error {
	widget, err := customKind.encode(name)
	if err != nil {
		return err
	}
	return post(ctx, api, customKind.in(namespace), widget)
}

func post(ctx context.Context, api kubernetes.Interface, path string, body []byte) error {
	return api.Discovery().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
}
