package builtin

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/generic"
	genericregistry "k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconvert "k8s.io/kubernetes/pkg/apis/core/v1"
	servicestore "k8s.io/kubernetes/pkg/registry/core/service/storage"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// serviceAllocation gives each workspace its own cluster IPs and node ports. It stores nothing: what is
// taken is what the workspace's Services hold, so nothing can leak and nothing needs repair.
type serviceAllocation struct {
	runtime  *reconcile.Runtime
	services *reconcile.Stored[*corev1.Service]
	options  generic.RESTOptionsGetter

	mu      sync.Mutex
	pending []pendingService
}

// pendingService has its allocations, and may be stored at any time until its request ends.
type pendingService struct {
	key     store.Key
	service *corev1.Service
	request context.Context
}

func (c Config) addServices(r map[string]rest.Storage, options generic.RESTOptionsGetter) error {
	a := &serviceAllocation{
		runtime:  c.Runtime,
		services: reconcile.NewStored[*corev1.Service](c.Runtime, corev1.SchemeGroupVersion.WithResource("services")),
		options:  options,
	}
	services, status, err := a.storage(nil)
	if err != nil {
		return err
	}
	services.AfterDelete = nil
	services.BeginCreate = func(ctx context.Context, object runtime.Object, options *metav1.CreateOptions) (genericregistry.FinishFunc, error) {
		return a.allocate(ctx, object, func(s *servicestore.REST) (genericregistry.FinishFunc, error) {
			return s.BeginCreate(ctx, object, options)
		})
	}
	services.BeginUpdate = func(ctx context.Context, object, old runtime.Object, options *metav1.UpdateOptions) (genericregistry.FinishFunc, error) {
		return a.allocate(ctx, object, func(s *servicestore.REST) (genericregistry.FinishFunc, error) {
			return s.BeginUpdate(ctx, object, old, options)
		})
	}
	r["services"], r["services/status"] = services, status
	return nil
}

// storage returns upstream's storage with allocators in which these Services' addresses are taken.
func (a *serviceAllocation) storage(existing []*corev1.Service) (*servicestore.REST, *servicestore.StatusREST, error) {
	addresses, ports, err := allocators(existing)
	if err != nil {
		return nil, nil, err
	}
	services, status, _, err := servicestore.NewREST(a.options, core.IPv4Protocol, addresses, ports, nil, nil, nil)
	return services, status, err
}

// allocate runs upstream's allocation for one write, and holds its result until the request has ended.
func (a *serviceAllocation) allocate(ctx context.Context, object runtime.Object, begin func(*servicestore.REST) (genericregistry.FinishFunc, error)) (genericregistry.FinishFunc, error) {
	service := object.(*core.Service)
	key := store.Key{Workspace: store.WorkspaceFrom(ctx), Namespace: service.Namespace, Name: service.Name}
	a.mu.Lock()
	defer a.mu.Unlock()
	existing, err := a.others(ctx, key)
	if err != nil {
		return nil, err
	}
	services, _, err := a.storage(existing)
	if err != nil {
		return nil, err
	}
	finish, err := begin(services)
	if err != nil {
		return nil, err
	}
	allocated := &corev1.Service{}
	a.pending = append(a.pending, pendingService{key: key, service: allocated, request: ctx})
	return finish, coreconvert.Convert_core_Service_To_v1_Service(service.DeepCopy(), allocated, nil)
}

// others returns the stored Services of a workspace, and the pending ones but for earlier tries at this key.
func (a *serviceAllocation) others(ctx context.Context, key store.Key) ([]*corev1.Service, error) {
	a.pending = slices.DeleteFunc(a.pending, func(p pendingService) bool { return p.request.Err() != nil })
	if err := a.runtime.Store().Sync(ctx); err != nil {
		return nil, err
	}
	existing := a.services.List(a.runtime.View(ctx), key.Workspace, "")
	for _, p := range a.pending {
		if p.key.Workspace == key.Workspace && p.key != key {
			existing = append(existing, p.service)
		}
	}
	return existing, nil
}
