package registry

import (
	"context"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/kubernetes"
	"k8s.io/apiserver/pkg/storage"

	"github.com/atoll-dev/atoll/internal/store"
)

// keyValues answers, from the store, the calls that upstream's storage would make to etcd.
type keyValues struct {
	store *store.Store
}

func (k keyValues) Get(ctx context.Context, path string, options kubernetes.GetOptions) (kubernetes.GetResponse, error) {
	list, err := k.List(ctx, path, kubernetes.ListOptions{Revision: options.Revision})
	if err != nil || len(list.Kvs) == 0 {
		return kubernetes.GetResponse{Revision: list.Revision}, err
	}
	return kubernetes.GetResponse{KV: list.Kvs[0], Revision: list.Revision}, nil
}

func (k keyValues) List(ctx context.Context, path string, options kubernetes.ListOptions) (kubernetes.ListResponse, error) {
	objects, revision, err := k.read(ctx, path, options.Revision)
	if err != nil {
		return kubernetes.ListResponse{}, err
	}
	objects = store.From(objects, options.Continue)
	response := kubernetes.ListResponse{Count: int64(len(objects)), Revision: revision}
	if options.Limit > 0 && options.Limit < response.Count {
		objects = objects[:options.Limit]
	}
	response.Kvs = make([]*mvccpb.KeyValue, len(objects))
	for i, object := range objects {
		value, err := object.Value()
		if err != nil {
			return kubernetes.ListResponse{}, err
		}
		response.Kvs[i] = &mvccpb.KeyValue{Key: []byte(object.Path()), Value: value, ModRevision: object.Revision}
	}
	return response, nil
}

func (k keyValues) Count(ctx context.Context, path string, _ kubernetes.CountOptions) (int64, error) {
	objects, _, err := k.read(ctx, path, 0)
	return int64(len(objects)), err
}

func (k keyValues) read(ctx context.Context, path string, revision int64) ([]*store.Object, int64, error) {
	resource, key, err := parse(path)
	if err != nil {
		return nil, 0, err
	}
	if err := k.store.Sync(ctx); err != nil {
		return nil, 0, err
	}
	if current := k.store.Revision(); revision > current {
		return nil, 0, storage.NewTooLargeResourceVersionError(uint64(revision), uint64(current), 1)
	}
	objects, revision, err := k.store.Snapshot(resource, key, revision)
	if errors.Is(err, store.ErrExpired) {
		err = rpctypes.ErrCompacted
	}
	return objects, revision, err
}

func (k keyValues) OptimisticPut(ctx context.Context, path string, value []byte, expected int64, options kubernetes.PutOptions) (kubernetes.PutResponse, error) {
	resource, key, err := parse(path)
	if err != nil {
		return kubernetes.PutResponse{}, err
	}
	revision, err := k.store.Put(ctx, resource, key, value, expected, clientv3.WithLease(options.LeaseID))
	if !errors.Is(err, store.ErrChanged) {
		return kubernetes.PutResponse{Succeeded: err == nil, Revision: revision}, err
	}
	current, err := k.Get(ctx, path, kubernetes.GetOptions{})
	return kubernetes.PutResponse{KV: current.KV, Revision: current.Revision}, err
}

func (k keyValues) OptimisticDelete(ctx context.Context, path string, expected int64, _ kubernetes.DeleteOptions) (kubernetes.DeleteResponse, error) {
	resource, key, err := parse(path)
	if err != nil {
		return kubernetes.DeleteResponse{}, err
	}
	revision, err := k.store.Delete(ctx, resource, key, expected)
	if !errors.Is(err, store.ErrChanged) {
		return kubernetes.DeleteResponse{Succeeded: err == nil, Revision: revision}, err
	}
	current, err := k.Get(ctx, path, kubernetes.GetOptions{})
	return kubernetes.DeleteResponse{KV: current.KV, Revision: current.Revision}, err
}

func parse(path string) (store.Resource, store.Key, error) {
	resource, key, ok := store.ParsePath(path)
	if !ok {
		return resource, key, fmt.Errorf("%q is not the key of an object", path)
	}
	return resource, key, nil
}
