// Package expiring keeps values in etcd that belong to no workspace and end by themselves. Every replica sees
// them. No API serves them, and no backup holds them.
package expiring

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/atoll-dev/atoll/internal/store"
)

// Values are those under one name. Neither a group nor a key may have a "/", which would make it an object's.
type Values struct {
	etcd     *clientv3.Client
	prefix   string
	perGroup int
}

// New returns the values under a name. Each group keeps its newest perGroup.
func New(etcd *clientv3.Client, name string, perGroup int) *Values {
	return &Values{etcd: etcd, prefix: store.KeyPrefix + name + "/", perGroup: perGroup}
}

func (v *Values) path(group, key string) string { return v.prefix + group + "." + key }

// Add stores a value for a time.
func (v *Values) Add(ctx context.Context, group, key string, value []byte, lifetime time.Duration) error {
	lease, err := v.etcd.Grant(ctx, int64(lifetime.Seconds()))
	if err != nil {
		return err
	}
	if _, err := v.etcd.Put(ctx, v.path(group, key), string(value), clientv3.WithLease(lease.ID)); err != nil {
		return err
	}
	all, err := v.etcd.Get(ctx, v.path(group, ""), clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortDescend))
	if err != nil {
		return err
	}
	for _, old := range all.Kvs[min(len(all.Kvs), v.perGroup):] {
		v.release(ctx, old.Lease)
	}
	return nil
}

// release ends a lease, and its value with it. One that cannot be ended now expires.
func (v *Values) release(ctx context.Context, lease int64) {
	_, _ = v.etcd.Revoke(ctx, clientv3.LeaseID(lease))
}

// Replace changes a value if it still exists. It ends when it would have.
func (v *Values) Replace(ctx context.Context, group, key string, value []byte) error {
	path := v.path(group, key)
	_, err := v.etcd.Txn(ctx).If(clientv3.Compare(clientv3.Version(path), ">", 0)).Then(clientv3.OpPut(path, string(value), clientv3.WithIgnoreLease())).Commit()
	return err
}

// Get returns a value, or nil.
func (v *Values) Get(ctx context.Context, group, key string) ([]byte, error) {
	found, err := v.etcd.Get(ctx, v.path(group, key))
	if err != nil || len(found.Kvs) == 0 {
		return nil, err
	}
	return found.Kvs[0].Value, nil
}

// Take removes a value and returns it, to one caller only. The others get nil.
func (v *Values) Take(ctx context.Context, group, key string) ([]byte, error) {
	removed, err := v.etcd.Delete(ctx, v.path(group, key), clientv3.WithPrevKV())
	if err != nil || len(removed.PrevKvs) == 0 {
		return nil, err
	}
	v.release(ctx, removed.PrevKvs[0].Lease)
	return removed.PrevKvs[0].Value, nil
}
