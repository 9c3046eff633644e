package reconcile_test

import (
	"context"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

// fixture is a runtime on the real store, with a workspace of its own.
type fixture struct {
	*reconcile.Runtime

	t          storetest.T
	workspace  string
	configMaps *reconcile.Stored[*corev1.ConfigMap]
}

func newFixture(t storetest.T, s *store.Store) *fixture {
	r := reconcile.New(s, nil)
	return &fixture{
		Runtime:    r,
		t:          t,
		workspace:  storetest.Workspace(t, s),
		configMaps: reconcile.NewStored[*corev1.ConfigMap](r, corev1.SchemeGroupVersion.WithResource("configmaps")),
	}
}

// start runs the controllers until the returned function is called.
func (f *fixture) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (f *fixture) key(name string) store.Key {
	return store.Key{Workspace: f.workspace, Namespace: "default", Name: name}
}

func (f *fixture) put(name string, data map[string]string) {
	f.t.Helper()
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Data: data}
	storetest.Put(f.t, f.Store(), f.configMaps.Resource(), f.workspace, object)
}

func (f *fixture) remove(name string) {
	f.t.Helper()
	storetest.Delete(f.t, f.Store(), f.configMaps.Resource(), f.key(name))
}

func (f *fixture) rest() {
	f.t.Helper()
	if err := f.WaitIdle(context.Background()); err != nil {
		f.t.Fatalf("waiting for rest: %v", err)
	}
}

// counter counts runs by name.
type counter struct {
	mu   sync.Mutex
	runs map[string]int
}

func (c *counter) add(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runs == nil {
		c.runs = map[string]int{}
	}
	c.runs[name]++
}

// take returns the counts so far, and starts again.
func (c *counter) take() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	runs := c.runs
	c.runs = nil
	return runs
}

func open(t *testing.T) *fixture { return newFixture(t, storetest.Open(t)) }
