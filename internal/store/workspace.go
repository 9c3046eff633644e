package store

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
)

// Seed is a cluster-scoped object that is stored as its workspace begins.
type Seed struct {
	Resource Resource
	Name     string
	Value    []byte
}

// Begin makes a workspace from its LogicalCluster and some objects, in one revision. It returns ErrChanged, and
// writes nothing, if the workspace exists.
func (s *Store) Begin(ctx context.Context, workspace string, anchor []byte, seeds ...Seed) error {
	var puts []clientv3.Op
	for _, seed := range append([]Seed{{logicalClusters, corev1alpha1.LogicalClusterName, anchor}}, seeds...) {
		key := Key{Workspace: workspace, Name: seed.Name}
		if err := s.checkRoom(ctx, seed.Resource, key, seed.Value); err != nil {
			return err
		}
		put, err := s.sealedPut(ctx, seed.Resource, key, seed.Value)
		if err != nil {
			return err
		}
		puts = append(puts, put)
	}
	_, err := s.commit(ctx, logicalClusters, anchorKey(workspace), 0, puts...)
	return err
}

// Purge removes a workspace and all that it holds, in one revision.
func (s *Store) Purge(ctx context.Context, workspace string) error {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	response, err := s.etcd.Txn(ctx).If(s.fence()...).Then(clientv3.OpDelete(workspacePrefix(workspace), clientv3.WithPrefix())).Commit()
	if err != nil {
		return unavailable(err)
	}
	if s.noteRevision(response.Header.Revision); !response.Succeeded {
		return errDeposed()
	}
	return nil
}
