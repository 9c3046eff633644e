package registry_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/features"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/registry"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

var widgets = store.Resource{Group: "example.com", Name: "widgets"}

// codec counts what it decodes, and marks it as a definition's defaults would.
type codec struct {
	runtime.Codec

	mark    string
	decodes atomic.Int64
	broken  atomic.Bool
}

func (c *codec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	c.decodes.Add(1)
	if c.broken.Load() {
		return nil, nil, errors.New("the conversion webhook is down")
	}
	object, kind, err := c.Codec.Decode(data, defaults, into)
	if err == nil {
		object.(*unstructured.Unstructured).Object["mark"] = c.mark
	}
	return object, kind, err
}

// fixture is one storage of widgets, and a workspace to use it in.
type fixture struct {
	t         *testing.T
	store     *store.Store
	registry  *registry.Registry
	workspace string
	codec     *codec
	storage   storage.Interface
	prefix    string
}

func newFixture(t *testing.T) *fixture {
	// The server does the same.
	featuregatetesting.SetFeatureGateDuringTest(t, feature.DefaultFeatureGate, features.EtcdRangeStream, false)
	s := storetest.Open(t)
	return fixture{t: t, store: s, registry: registry.New(s), workspace: storetest.Workspace(t, s)}.marking("first")
}

// marking returns another storage of the same objects.
func (f fixture) marking(mark string) *fixture {
	f.codec = &codec{Codec: unstructured.UnstructuredJSONScheme, mark: mark}
	options := f.registry.Options(widgets, f.codec, schema.GroupVersion{})
	var err error
	f.prefix = options.ResourcePrefix
	f.storage, _, err = options.Decorator(options.StorageConfig, f.prefix, nil,
		func() runtime.Object { return &unstructured.Unstructured{} }, func() runtime.Object { return &unstructured.UnstructuredList{} }, nil, nil, nil)
	if err != nil {
		f.t.Fatal(err)
	}
	return &f
}

func (f *fixture) context() context.Context { return store.WithWorkspace(f.t.Context(), f.workspace) }

func (f *fixture) put(name, colour string) {
	storetest.Put(f.t, f.store, widgets, f.workspace, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": name}, "colour": colour,
	}})
}

func everything(after string) storage.ListOptions {
	predicate := storage.Everything
	predicate.GetAttrs = storage.DefaultClusterScopedAttr
	return storage.ListOptions{Recursive: true, Predicate: predicate, ResourceVersion: after}
}

func (f *fixture) list(ctx context.Context) []unstructured.Unstructured {
	f.t.Helper()
	var list unstructured.UnstructuredList
	if err := f.storage.GetList(ctx, f.prefix, everything(""), &list); err != nil {
		f.t.Fatal(err)
	}
	return list.Items
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestListsDecodeEachVersionOnce(t *testing.T) {
	f := newFixture(t)
	f.put("a", "red")
	f.put("b", "red")
	for range 3 {
		equal(t, "items", len(f.list(f.context())), 2)
	}
	equal(t, "decodes", f.codec.decodes.Load(), 2)

	f.put("a", "blue")
	equal(t, "the edited item", f.list(f.context())[0].Object["colour"], "blue")
	equal(t, "decodes after an edit", f.codec.decodes.Load(), 3)
}

func TestAListGetsNothingThatAnotherCodecOrAVisitorMade(t *testing.T) {
	f := newFixture(t)
	f.put("a", "red")
	visited := f.list(registry.WithVisit(f.context(), registry.Visit{Resource: widgets, Labels: labels.Everything()}))
	equal(t, "the visitor's stamp", visited[0].GetAnnotations()[corev1alpha1.ClusterAnnotation], f.workspace)
	equal(t, "the owner's annotations", len(f.list(f.context())[0].GetAnnotations()), 0)
	equal(t, "the mark of another codec", f.marking("second").list(f.context())[0].Object["mark"], "second")
}

func TestAFailureToDecodeIsNotKept(t *testing.T) {
	f := newFixture(t)
	f.put("a", "red")
	f.codec.broken.Store(true)
	if err := f.storage.GetList(f.context(), f.prefix, everything(""), &unstructured.UnstructuredList{}); err == nil {
		t.Error("a list succeeded without its codec")
	}
	f.codec.broken.Store(false)
	equal(t, "items", len(f.list(f.context())), 1)
}

func TestWatchersShareOneDecodingAndOneEncodingOfEachEvent(t *testing.T) {
	f := newFixture(t)
	start := f.store.Revision()
	f.put("a", "red")
	storetest.Delete(t, f.store, widgets, store.Key{Workspace: f.workspace, Name: "a"})
	encodes := 0
	encode := func(object runtime.Object, w io.Writer) error {
		encodes++
		_, err := io.WriteString(w, object.(metav1.Object).GetResourceVersion())
		return err
	}
	for range 10 {
		watcher, err := f.storage.Watch(f.context(), f.prefix, everything(strconv.FormatInt(start, 10)))
		if err != nil {
			t.Fatal(err)
		}
		// The deletion shows the same bytes as the creation, at its own revision.
		for i, kind := range []watch.EventType{watch.Added, watch.Deleted} {
			event := <-watcher.ResultChan()
			var sent bytes.Buffer
			if err := event.Object.(runtime.CacheableObject).CacheEncode("revision", encode, &sent); err != nil {
				t.Fatal(err)
			}
			equal(t, "event", fmt.Sprint(event.Type, " ", &sent), fmt.Sprint(kind, " ", start+1+int64(i)))
		}
		watcher.Stop()
	}
	equal(t, "decodes", f.codec.decodes.Load(), 2)
	equal(t, "encodes", encodes, 2)
}
