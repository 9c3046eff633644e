package hub

import (
	"github.com/spf13/pflag"

	"github.com/atoll-dev/atoll/internal/store/etcd"
)

// Options are the settings of "atoll serve".
type Options struct {
	DataDir string
	// Listen is host:port. Port 0 picks a free one.
	Listen        string
	TokenAuthFile string
	// EgressAllow lists the CIDRs that tenants may make the hub dial although egress refuses them by default.
	EgressAllow []string
	// Etcd names an external cluster. Without servers, the hub embeds one.
	Etcd etcd.External
}

// AddFlags binds the options to flags, and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.DataDir, "data-dir", ".atoll", "directory for the hub's data, certificates and admin.kubeconfig")
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:6443", "host:port to serve HTTPS on")
	flags.StringVar(&o.TokenAuthFile, "token-auth-file", "", `CSV file of users, a line each: token,user,uid,"group,group"`)
	flags.StringSliceVar(&o.EgressAllow, "egress-allow", nil, "loopback or link-local CIDRs that members and webhooks may be at, such as 127.0.0.0/8")
	flags.StringSliceVar(&o.Etcd.Servers, "etcd-servers", nil, "URLs of an etcd cluster to use instead of the embedded one")
	flags.StringVar(&o.Etcd.CAFile, "etcd-cafile", "", "CA that signs the certificates of --etcd-servers")
	flags.StringVar(&o.Etcd.CertFile, "etcd-certfile", "", "client certificate for --etcd-servers")
	flags.StringVar(&o.Etcd.KeyFile, "etcd-keyfile", "", "key of --etcd-certfile")
}
