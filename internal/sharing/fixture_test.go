package sharing_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/sharing"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

// lag is how many rests pass before a write to the late resource arrives.
const lag = 2

// fixture is the feature on the real store and runtime. In place of the server it has a transport that stores
// what it is sent, and that can make one resource's table late.
type fixture struct {
	*reconcile.Runtime

	t       *testing.T
	sharing *sharing.Sharing
	catalog *catalog.Catalog
	writes  atomic.Int64

	late    string
	mu      sync.Mutex
	pending [lag][]func() error
}

func newFixture(t *testing.T, late string) *fixture {
	f := &fixture{t: t, late: late}
	s := storetest.Open(t)
	f.Runtime = reconcile.New(s, f)
	f.catalog = catalog.New(f.Runtime, nil, "apis.kcp.io")
	f.sharing = sharing.New(f.Runtime, f.catalog, directory.New(f.Runtime), authz.New(f.Runtime), "https://hub")
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
	f.put("root", store.Resource{Group: "core.kcp.io", Name: "logicalclusters"}, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}})
	return f
}

func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	f.writes.Add(1)
	workspace, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/clusters/"), "/")
	r = r.Clone(r.Context())
	r.URL.Path = "/" + path
	info, err := (&request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}).NewRequestInfo(r)
	object := &unstructured.Unstructured{}
	if err := errors.Join(err, json.NewDecoder(r.Body).Decode(object)); err != nil {
		return nil, err
	}
	expected, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	answer := httptest.NewRecorder()
	if err := f.write(workspace, store.Resource{Group: info.APIGroup, Name: info.Resource}, object, &expected); errors.Is(err, store.ErrChanged) {
		answer.WriteHeader(http.StatusConflict)
	} else if err != nil {
		return nil, err
	}
	err = json.NewEncoder(answer).Encode(object)
	return answer.Result(), err
}

// put creates an object, or replaces it whatever it is.
func (f *fixture) put(workspace string, resource store.Resource, object store.Typed) {
	if err := f.write(workspace, resource, object, nil); err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) write(workspace string, resource store.Resource, object store.Typed, expected *int64) error {
	if object.GetUID() == "" {
		object.SetUID(uuid.NewUUID())
	}
	value, err := json.Marshal(object)
	if err != nil {
		return err
	}
	key := store.Key{Workspace: workspace, Namespace: object.GetNamespace(), Name: object.GetName()}
	arrive := func() error {
		for {
			var revision int64
			if expected != nil {
				revision = *expected
			} else if current := f.Store().Get(resource, key); current != nil {
				revision = current.Revision
			}
			if _, err := f.Store().Put(context.Background(), resource, key, value, revision); expected != nil || !errors.Is(err, store.ErrChanged) {
				return err
			}
		}
	}
	if resource.Name != f.late {
		return arrive()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending[lag-1] = append(f.pending[lag-1], arrive)
	return nil
}

// rest waits until the controllers have nothing to do but wait for timers, lets the late writes come a step
// nearer, and reports whether any were on their way.
func (f *fixture) rest() (moved bool) {
	f.t.Helper()
	if err := f.WaitIdle(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
	f.mu.Lock()
	due := f.pending[0]
	moved = len(due)+len(f.pending[1]) > 0
	f.pending = [lag][]func() error{f.pending[1]}
	f.mu.Unlock()
	each(due, func(arrive func() error) {
		if err := arrive(); err != nil && !errors.Is(err, store.ErrChanged) {
			f.t.Error(err)
		}
	})
	return moved
}

// settle rests until every write has arrived. Running every key again must then write nothing.
func (f *fixture) settle() {
	f.t.Helper()
	for moved := true; moved; {
		moved = f.rest()
	}
	before := f.writes.Load()
	f.RunEverything()
	f.rest()
	if extra := f.writes.Load() - before; extra != 0 {
		f.t.Fatalf("running every key again made %d writes, so a controller had missed a change", extra)
	}
}

// each works on all items at once, so that their writes share etcd's disk syncs.
func each[T any](items []T, do func(T)) {
	var all sync.WaitGroup
	for _, item := range items {
		all.Go(func() { do(item) })
	}
	all.Wait()
}
