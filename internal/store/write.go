package store

import (
	"context"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ErrChanged means that a key did not have the revision that a write expected.
// The cache holds what it has instead.
var ErrChanged = errors.New("the object has changed")

// Put stores a value if the key has the expected revision, which is 0 for a creation.
// It returns the new revision.
func (s *Store) Put(ctx context.Context, resource Resource, key Key, value []byte, expected int64, options ...clientv3.OpOption) (int64, error) {
	if err := s.checkRoom(ctx, resource, key, value); err != nil {
		return 0, err
	}
	return s.put(ctx, resource, key, value, expected, options...)
}

func (s *Store) put(ctx context.Context, resource Resource, key Key, value []byte, expected int64, options ...clientv3.OpOption) (int64, error) {
	put, err := s.sealedPut(ctx, resource, key, value, options...)
	if err != nil {
		return 0, err
	}
	return s.commit(ctx, resource, key, expected, put)
}

// Delete removes an object if it has the expected revision, and returns the revision of the deletion.
func (s *Store) Delete(ctx context.Context, resource Resource, key Key, expected int64) (int64, error) {
	renewed, err := s.cache.renewed(resource, key)
	if err != nil {
		return 0, err
	}
	if renewed != nil {
		return s.put(ctx, resource, key, renewed, expected)
	}
	return s.commit(ctx, resource, key, expected, clientv3.OpDelete(resource.path(key)))
}

func (s *Store) commit(ctx context.Context, resource Resource, key Key, expected int64, writes ...clientv3.Op) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	creates := expected == 0
	expected, err := s.expectedInEtcd(ctx, resource, key, expected)
	if err != nil {
		return 0, err
	}
	for {
		guards, namespace, err := s.guards(ctx, resource, key, creates)
		if err != nil {
			return 0, err
		}
		guards = append(guards, clientv3.Compare(clientv3.ModRevision(resource.path(key)), "=", s.inEtcd(expected)))
		response, err := s.etcd.Txn(ctx).If(append(guards, s.fence()...)...).Then(writes...).Commit()
		if err != nil {
			return 0, unavailable(err)
		}
		if revision := s.noteRevision(response.Header.Revision); response.Succeeded {
			return revision, nil
		}
		if err := s.CatchUp(ctx); err != nil {
			return 0, err
		}
		if s.isDeposed() {
			return 0, errDeposed()
		}
		if !isAnchor(resource, key) && !s.HasWorkspace(key.Workspace) {
			return 0, apierrors.NewForbidden(resource.GroupResource(), key.Name, errors.New("its workspace has been deleted"))
		}
		if namespace == nil || namespace == s.Get(namespaces, namespace.Key) {
			return 0, ErrChanged
		}
	}
}

func isAnchor(resource Resource, key Key) bool {
	return resource == logicalClusters && key == anchorKey(key.Workspace)
}

// guards returns the conditions that keep a write from outliving its workspace, and a creation its
// namespace, however long ago it was admitted. It also returns the namespace that they rely on, if any.
func (s *Store) guards(ctx context.Context, resource Resource, key Key, creates bool) ([]clientv3.Cmp, *Object, error) {
	if isAnchor(resource, key) {
		return nil, nil, nil
	}
	namespaceKey := Key{Workspace: key.Workspace, Name: key.Namespace}
	if !creates || key.Namespace == "" || s.cache.overlay.template(namespaces, namespaceKey) != nil {
		anchor := logicalClusters.path(anchorKey(key.Workspace))
		return []clientv3.Cmp{clientv3.Compare(clientv3.CreateRevision(anchor), ">", 0)}, nil, nil
	}
	namespace := s.Get(namespaces, namespaceKey)
	if namespace == nil {
		if err := s.Sync(ctx); err != nil {
			return nil, nil, err
		}
		if namespace = s.Get(namespaces, namespaceKey); namespace == nil {
			return nil, nil, apierrors.NewNotFound(namespaces.GroupResource(), key.Namespace)
		}
	}
	meta, err := namespace.Meta()
	if err != nil {
		return nil, nil, err
	}
	if meta.GetDeletionTimestamp() != nil {
		return nil, nil, NamespaceTerminating(resource.GroupResource(), key)
	}
	return []clientv3.Cmp{clientv3.Compare(clientv3.ModRevision(namespace.path), "=", s.inEtcd(namespace.Revision))}, namespace, nil
}

// NamespaceTerminating is the refusal to create an object in a namespace that is being deleted, in the
// form that Kubernetes' controllers recognise.
func NamespaceTerminating(resource schema.GroupResource, key Key) error {
	err := apierrors.NewForbidden(resource, key.Name, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", key.Namespace))
	err.ErrStatus.Details.Causes = append(err.ErrStatus.Details.Causes, metav1.StatusCause{
		Type:    corev1.NamespaceTerminatingCause,
		Message: fmt.Sprintf("namespace %s is being terminated", key.Namespace),
		Field:   "metadata.namespace",
	})
	return err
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
