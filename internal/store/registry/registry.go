// Package registry puts upstream's REST storage on top of the store. Upstream's own etcd3 storage does
// the encoding, preconditions, selection and paging; below it, the store stands in for etcd. A storage
// holds no objects and no goroutine, and serves whichever workspace the request's context names.
package registry

import (
	"context"
	"strings"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/kubernetes"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/etcd3"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/apiserver/pkg/storage/value/encrypt/identity"
	"k8s.io/client-go/tools/cache"

	"github.com/atoll-dev/atoll/internal/store"
)

// deleteCollectionWorkers lets the deletions of one request share etcd's disk syncs.
const deleteCollectionWorkers = 8

// Registry makes storages that share one bound on the decoded objects that they keep.
type Registry struct {
	store    *store.Store
	recent   recent
	storages atomic.Uint64
}

// New returns a registry on a store.
func New(s *store.Store) *Registry { return &Registry{store: s} }

// Options returns what upstream's REST storage needs to keep its objects in a resource of the store.
// version is the one that codec encodes to.
func (r *Registry) Options(resource store.Resource, codec runtime.Codec, version schema.GroupVersion) generic.RESTOptions {
	return generic.RESTOptions{
		StorageConfig: &storagebackend.ConfigForResource{
			Config:        storagebackend.Config{Codec: codec, EncodeVersioner: version},
			GroupResource: resource.GroupResource(),
		},
		ResourcePrefix:          "/" + resource.GroupResource().String(),
		EnableGarbageCollection: true,
		DeleteCollectionWorkers: deleteCollectionWorkers,
		Decorator: func(config *storagebackend.ConfigForResource, prefix string, _ func(runtime.Object) (string, error),
			newObject, newList func() runtime.Object, _ storage.AttrFunc, _ storage.IndexerFuncs, _ *cache.Indexers,
		) (storage.Interface, factory.DestroyFunc, error) {
			scoped := &scopedStorage{store: r.store, recent: &r.recent, id: r.storages.Add(1), resource: resource, prefix: prefix, codec: config.Codec, newObject: newObject}
			return visitedStorage{scoped}, func() {}, scoped.connect(newList)
		},
	}
}

// scopedStorage moves each key into the request's workspace.
type scopedStorage struct {
	storage.Interface

	store     *store.Store
	recent    *recent
	id        uint64
	resource  store.Resource
	prefix    string
	codec     runtime.Codec
	newObject func() runtime.Object
}

func (s *scopedStorage) connect(newList func() runtime.Object) (err error) {
	client := &kubernetes.Client{Client: clientv3.NewCtxClient(context.Background()), Kubernetes: keyValues{s.store}}
	client.Lease = s.store.Etcd().Lease
	versioner := storage.APIObjectVersioner{}
	s.Interface, err = etcd3.New(client, nil, s.codec, s.newObject, newList, "/", store.KeyPrefix, s.resource.GroupResource(),
		identity.NewEncryptCheckTransformer(), etcd3.NewDefaultLeaseManagerConfig(), listDecoder{etcd3.NewDefaultDecoder(s.codec, versioner), s}, versioner)
	return err
}

// path turns upstream's /<resource>[/<namespace>][/<name>] into the store's.
func (s *scopedStorage) path(ctx context.Context, key string) (string, error) {
	workspace := store.WorkspaceFrom(ctx)
	if workspace == "" {
		return "", apierrors.NewBadRequest("this request needs a workspace")
	}
	return s.resource.Prefix(workspace, "") + strings.TrimPrefix(strings.TrimPrefix(key, s.prefix), "/"), nil
}

func (s *scopedStorage) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	return s.Interface.Create(ctx, path, object, out, ttl)
}

func (s *scopedStorage) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, cached runtime.Object, options storage.DeleteOptions,
) error {
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	return s.Interface.Delete(ctx, path, out, preconditions, validate, cached, options)
}

func (s *scopedStorage) Get(ctx context.Context, key string, options storage.GetOptions, out runtime.Object) error {
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	return s.Interface.Get(ctx, path, options, out)
}

func (s *scopedStorage) GetList(ctx context.Context, key string, options storage.ListOptions, out runtime.Object) error {
	if store.IsView(store.WorkspaceFrom(ctx)) {
		return s.listView(ctx, key, options, out)
	}
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	return s.Interface.GetList(ctx, path, options, out)
}

func (s *scopedStorage) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, cached runtime.Object,
) error {
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	return s.Interface.GuaranteedUpdate(ctx, path, out, ignoreNotFound, preconditions, update, cached)
}
