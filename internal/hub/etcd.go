package hub

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/atoll-dev/atoll/internal/hub/datadir"
	"github.com/atoll-dev/atoll/internal/store/etcd"
)

// leastQuota leaves room for a few objects of the largest size.
const leastQuota = 8 << 20

// EtcdOptions name an external cluster. Without servers, the hub embeds one.
type EtcdOptions struct {
	etcd.External
	// Quota bounds the embedded one's database. Zero is the default.
	Quota resource.QuantityValue
}

// AddFlags binds the options to flags.
func (o *EtcdOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.Servers, "etcd-servers", nil, "URLs of an etcd cluster to use instead of the embedded one")
	flags.StringVar(&o.CAFile, "etcd-cafile", "", "CA that signs the certificates of --etcd-servers")
	flags.StringVar(&o.CertFile, "etcd-certfile", "", "client certificate for --etcd-servers")
	flags.StringVar(&o.KeyFile, "etcd-keyfile", "", "key of --etcd-certfile")
	o.Quota.Quantity = *resource.NewQuantity(etcd.DefaultQuota, resource.BinarySI)
	flags.Var(&o.Quota, "etcd-quota", "the most that the embedded etcd's database may take")
}

func (o EtcdOptions) open(ctx context.Context, dir *datadir.Dir) (*etcd.Etcd, error) {
	if len(o.Servers) > 0 {
		return etcd.Connect(o.External)
	}
	if quota := o.Quota.Value(); quota != 0 && quota < leastQuota {
		return nil, fmt.Errorf("--etcd-quota must be %dMi or more", leastQuota>>20)
	}
	return etcd.Embed(ctx, dir.Etcd(), o.Quota.Value())
}
