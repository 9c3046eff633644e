package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/cli/apis"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

const (
	consumers = 10_000
	// samplesPerRound is how many single operations give one round's median.
	samplesPerRound = 21
)

var widgets = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}

// measureSharing has every workspace of a hub bind one export, and accept a claim on ConfigMaps.
func (b *bench) measureSharing(ctx context.Context) ([]row, error) {
	c, err := b.startCrowd(ctx, b.scaled(consumers))
	if err != nil {
		return nil, err
	}
	defer c.Kill()
	export, err := exportWidgets(ctx, c.workspace)
	if err != nil {
		return nil, err
	}
	before, err := c.usageAfter(ctx, b.unused)
	if err := errors.Join(err, b.keepProfiles(ctx, c.hub, "unbound")); err != nil {
		return nil, err
	}
	log.Printf("binding an export in %d workspaces", c.size)
	err = inParallel(ctx, c.size, func(ctx context.Context, i int) error {
		inside, err := c.root.At("root:" + tenant(i))
		if err != nil {
			return err
		}
		return bindWidgets(ctx, inside, export, 50*time.Millisecond)
	})
	if err != nil {
		return nil, err
	}
	after, err := c.usageAfter(ctx, b.unused)
	if err := errors.Join(err, b.keepProfiles(ctx, c.hub, "bound")); err != nil {
		return nil, err
	}
	kib := after.kibEach(before, c.size)
	rows := []row{{
		measure: fmt.Sprintf("Resident memory, %d bindings", c.size), atoll: fmt.Sprintf("%.0f MiB", after.resident()),
		baseline: fmt.Sprintf("%.0f MiB without", before.resident()), result: fmt.Sprintf("%.1f KiB each", kib), target: "<= 16 KiB", met: kib <= 16,
	}}
	for _, measure := range []func(context.Context, *crowd, *apisv1alpha2.APIExport) (row, error){b.timeBinding, b.timeWildcard} {
		r, err := measure(ctx, c, export)
		if err != nil {
			return rows, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func exportWidgets(ctx context.Context, provider *client.Workspace) (*apisv1alpha2.APIExport, error) {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := json.Unmarshal(fmt.Appendf(nil, widgetDefinition, "note"), &definition); err != nil {
		return nil, err
	}
	s, err := apisv1alpha1.SchemaOf(&definition)
	if err != nil {
		return nil, err
	}
	s.Name = "v1." + definition.Name
	claim, err := apis.ParseClaim("configmaps=*")
	if err != nil {
		return nil, err
	}
	return apis.Publish(ctx, provider, apis.Publication{Name: "widgets", Schemas: []*apisv1alpha1.APIResourceSchema{s}, Claims: []apisv1alpha2.ExportedClaim{claim}})
}

// bindWidgets returns once the workspace lists them.
func bindWidgets(ctx context.Context, inside *client.Workspace, export *apisv1alpha2.APIExport, interval time.Duration) error {
	binding := &apisv1alpha2.APIBinding{ObjectMeta: metav1.ObjectMeta{Name: export.Name}, Spec: apisv1alpha2.APIBindingSpec{
		Reference:        apisv1alpha2.BindingReference{Export: apisv1alpha2.ExportReference{Path: "root:bench", Name: export.Name}},
		PermissionClaims: []apisv1alpha2.AcceptablePermissionClaim{export.Spec.PermissionClaims[0].Answer(apisv1alpha2.ClaimAccepted)},
	}}
	if _, err := inside.Bindings().Create(ctx, binding, metav1.CreateOptions{}); err != nil {
		return err
	}
	return awaitAnswer(ctx, inside.Kube, "/apis/example.com/v1/widgets", interval, func([]byte) bool { return true })
}

func awaitAnswer(ctx context.Context, api kubernetes.Interface, path string, interval time.Duration, good func([]byte) bool) error {
	return wait.PollUntilContextTimeout(ctx, interval, patience, true, func(ctx context.Context) (bool, error) {
		body, err := api.Discovery().RESTClient().Get().AbsPath(path).DoRaw(ctx)
		return err == nil && good(body), nil
	})
}

// medianOf makes a contender of an operation that is too short to be timed once.
func medianOf(samples int, once func(ctx context.Context, name string) (time.Duration, error)) contender {
	return func(ctx context.Context, prefix string) (time.Duration, error) {
		times := make([]time.Duration, samples)
		for i := range times {
			var err error
			if times[i], err = once(ctx, fmt.Sprint(prefix, "-", i)); err != nil {
				return 0, err
			}
		}
		slices.Sort(times)
		return times[samples/2], nil
	}
}

func delayRow(measure string, times []time.Duration, baseline string, limit float64) row {
	ratio := times[0].Seconds() / times[1].Seconds()
	return row{
		measure: measure, atoll: times[0].Round(10 * time.Microsecond).String(), baseline: fmt.Sprint(times[1].Round(10*time.Microsecond), " ", baseline),
		result: fmt.Sprintf("%.2fx", ratio), target: fmt.Sprintf("<= %gx", limit), met: ratio <= limit,
	}
}

// timeBinding compares the time from creating a binding to listing its kind with that from creating a definition
// on kube-apiserver to seeing it established. Both are polled every millisecond.
func (b *bench) timeBinding(ctx context.Context, c *crowd, export *apisv1alpha2.APIExport) (row, error) {
	stock, err := b.startMember(ctx, "stock")
	if err != nil {
		return row{}, err
	}
	defer stock.Destroy()
	bind := func(ctx context.Context, name string) (time.Duration, error) {
		if _, err := workspace.Create(ctx, c.root, name, "", patience); err != nil {
			return 0, err
		}
		inside, err := c.root.At("root:" + name)
		if err != nil {
			return 0, err
		}
		return timed(func() error { return bindWidgets(ctx, inside, export, time.Millisecond) })
	}
	define := func(ctx context.Context, name string) (time.Duration, error) {
		const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
		body := bytes.ReplaceAll(fmt.Appendf(nil, widgetDefinition, "note"), []byte("example.com"), []byte(name+".com"))
		return timed(func() error {
			if err := post(ctx, stock.api, definitions, body); err != nil {
				return err
			}
			return awaitAnswer(ctx, stock.api, definitions+"/widgets."+name+".com", time.Millisecond, func(body []byte) bool { return bytes.Contains(body, []byte("InitialNamesAccepted")) })
		})
	}
	times, err := b.race(ctx, medianOf(samplesPerRound, bind), medianOf(samplesPerRound, define))
	if err != nil {
		return row{}, err
	}
	return delayRow(fmt.Sprintf("A new binding is usable, beside %d", c.size), times, "a CRD on kube-apiserver", 1), nil
}

// timeWildcard compares the time from sending a write to its event, on the provider's watch and on the consumer's own.
func (b *bench) timeWildcard(ctx context.Context, c *crowd, export *apisv1alpha2.APIExport) (row, error) {
	all, err := c.workspace.Consumers(export)
	if err != nil {
		return row{}, err
	}
	inside, err := c.root.At("root:" + tenant(0))
	if err != nil {
		return row{}, err
	}
	seenBy := func(watcher *client.Workspace) contender {
		return func(ctx context.Context, prefix string) (time.Duration, error) {
			list, err := watcher.Dynamic.Resource(widgets).List(ctx, metav1.ListOptions{})
			if err != nil {
				return 0, err
			}
			w, err := watcher.Dynamic.Resource(widgets).Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
			if err != nil {
				return 0, err
			}
			defer w.Stop()
			return medianOf(5*samplesPerRound, func(ctx context.Context, name string) (time.Duration, error) {
				return untilSeen(ctx, inside, w, name)
			})(ctx, prefix)
		}
	}
	times, err := b.race(ctx, seenBy(all), seenBy(inside))
	if err != nil {
		return row{}, err
	}
	return delayRow(fmt.Sprintf("A write reaches the watch over %d consumers", c.size), times, "the consumer's own watch", 2), nil
}

func untilSeen(ctx context.Context, inside *client.Workspace, w watch.Interface, name string) (time.Duration, error) {
	start, written := time.Now(), make(chan error, 1)
	go func() {
		err := createWidget(ctx, inside.Kube, corev1.NamespaceDefault, name)
		if written <- err; err != nil {
			w.Stop()
		}
	}()
	event := <-w.ResultChan()
	took := time.Since(start)
	if err := <-written; err != nil {
		return 0, err
	}
	if object, ok := event.Object.(*unstructured.Unstructured); !ok || object.GetName() != name {
		return 0, fmt.Errorf("the watch gave %v in place of widget %s", event, name)
	}
	return took, nil
}
