package store

import (
	"context"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apiserver/pkg/storage/value"
)

// sealedPut returns the write of a value as etcd is to keep it.
func (s *Store) sealedPut(ctx context.Context, resource Resource, key Key, plain []byte, options ...clientv3.OpOption) (clientv3.Op, error) {
	path := resource.path(key)
	sealed, err := s.seal(ctx, resource, path, plain)
	return clientv3.OpPut(path, string(sealed), options...), err
}

// seal returns a value as etcd is to keep it.
func (s *Store) seal(ctx context.Context, resource Resource, path string, plain []byte) ([]byte, error) {
	if s.options.Encryption == nil {
		return plain, nil
	}
	sealed, err := s.options.Encryption(resource).TransformToStorage(ctx, plain, value.DefaultContext(path))
	if err != nil {
		return nil, fmt.Errorf("encrypting %s: %w", path, err)
	}
	return sealed, nil
}

// objectOf returns nil for a key that holds no object. An object that cannot be decrypted exists all the same,
// and fails whoever reads it.
func (s *Store) objectOf(ctx context.Context, kv *mvccpb.KeyValue) *Object {
	path := string(kv.Key)
	resource, key, ok := ParsePath(path)
	if !ok {
		return nil
	}
	object := &Object{Resource: resource, Key: key, Revision: s.fromEtcd(kv.ModRevision), path: path, created: s.fromEtcd(kv.CreateRevision), value: kv.Value}
	if s.options.Encryption != nil && len(kv.Value) > 0 {
		var err error
		if object.value, object.stale, err = s.options.Encryption(resource).TransformFromStorage(ctx, kv.Value, value.DefaultContext(path)); err != nil {
			object.err = fmt.Errorf("cannot decrypt %s: %w", path, err)
		}
	}
	return object
}

// unreadable returns the error of an object that could not be decrypted, if there is one.
func (c *cache) unreadable() (err error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	c.objects.Ascend(func(object *Object) bool {
		err = object.err
		return err == nil
	})
	return err
}

// Reseal writes again each object that is not encrypted as it would be now. After that, an old key can go.
func (s *Store) Reseal(ctx context.Context) error {
	objects, _ := s.All("")
	for _, object := range objects {
		if !object.stale {
			continue
		}
		_, err := s.Put(ctx, object.Resource, object.Key, object.value, object.Revision, clientv3.WithIgnoreLease())
		if err != nil && !errors.Is(err, ErrChanged) && s.HasWorkspace(object.Key.Workspace) {
			return err
		}
	}
	return nil
}
