package store

import (
	"context"
	"errors"

	clientv3 "go.etcd.io/etcd/client/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrChanged means that a key did not have the revision that a write expected.
// The cache holds what it has instead.
var ErrChanged = errors.New("the object has changed")

// Put stores a value if the key has the expected revision, which is 0 for a creation.
// It returns the new revision.
func (s *Store) Put(ctx context.Context, resource Resource, key Key, value []byte, expected int64, options ...clientv3.OpOption) (int64, error) {
	return s.commit(ctx, resource, key, expected, clientv3.OpPut(resource.path(key), string(value), options...))
}

// Delete removes an object if it has the expected revision, and returns the revision of the deletion.
func (s *Store) Delete(ctx context.Context, resource Resource, key Key, expected int64) (int64, error) {
	renewed, err := s.cache.renewed(resource, key)
	if err != nil {
		return 0, err
	}
	if renewed != nil {
		return s.Put(ctx, resource, key, renewed, expected)
	}
	return s.commit(ctx, resource, key, expected, clientv3.OpDelete(resource.path(key)))
}

// Purge removes a workspace and all that it holds, in one revision.
func (s *Store) Purge(ctx context.Context, workspace string) error {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	response, err := s.etcd.Delete(ctx, workspacePrefix(workspace), clientv3.WithPrefix())
	if err != nil {
		return unavailable(err)
	}
	s.noteRevision(response.Header.Revision)
	return nil
}

func (s *Store) commit(ctx context.Context, resource Resource, key Key, expected int64, write clientv3.Op) (int64, error) {
	expected, err := s.expectedInEtcd(ctx, resource, key, expected)
	if err != nil {
		return 0, err
	}
	guards := []clientv3.Cmp{clientv3.Compare(clientv3.ModRevision(resource.path(key)), "=", expected)}
	isAnchor := resource == logicalClusters && key == anchorKey(key.Workspace)
	if !isAnchor {
		guards = append(guards, clientv3.Compare(clientv3.CreateRevision(logicalClusters.path(anchorKey(key.Workspace))), ">", 0))
	}
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	response, err := s.etcd.Txn(ctx).If(guards...).Then(write).Commit()
	if err != nil {
		return 0, unavailable(err)
	}
	s.noteRevision(response.Header.Revision)
	if response.Succeeded {
		return response.Header.Revision, nil
	}
	if err := s.CatchUp(ctx); err != nil {
		return 0, err
	}
	if !isAnchor && !s.HasWorkspace(key.Workspace) {
		return 0, apierrors.NewForbidden(resource.GroupResource(), key.Name, errors.New("its workspace has been deleted"))
	}
	return 0, ErrChanged
}

// expectedInEtcd translates the revision of a computed object, which etcd does not have.
func (s *Store) expectedInEtcd(ctx context.Context, resource Resource, key Key, expected int64) (int64, error) {
	if s.cache.overlay.template(resource, key) == nil {
		return expected, nil
	}
	if err := s.Sync(ctx); err != nil {
		return 0, err
	}
	switch current := s.Get(resource, key); {
	case current == nil || !current.Computed():
		return expected, nil
	case current.Revision == expected:
		return 0, nil
	}
	return 0, ErrChanged
}
