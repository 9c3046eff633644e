package hub

import (
	"time"

	"github.com/spf13/pflag"
	genericoptions "k8s.io/apiserver/pkg/server/options"

	"github.com/atoll-dev/atoll/internal/limits"
)

const defaultEventTTL = time.Hour

// Options are the settings of "atoll serve".
type Options struct {
	DataDir string
	// Listen is host:port. Port 0 picks a free one.
	Listen string
	// ExternalURL is the hub's address for its clients. It defaults to Listen.
	ExternalURL string
	// TLS replaces the generated certificate.
	TLS           TLSOptions
	TokenAuthFile string
	// AuthenticationConfig is the path of Kubernetes' AuthenticationConfiguration file.
	AuthenticationConfig string
	// EventTTL is how long an Event is kept. It defaults to an hour.
	EventTTL time.Duration
	// Audit is nil for no audit log.
	Audit *genericoptions.AuditOptions
	// EgressAllow lists the CIDRs that tenants may make the hub dial although egress refuses them by default.
	EgressAllow []string
	Etcd        EtcdOptions
	// PeerURL is this replica's address for the others. It defaults to Listen.
	PeerURL string
	// EncryptionConfig is the path of Kubernetes' EncryptionConfiguration file.
	EncryptionConfig string
	Limits           limits.Values
}

// TLSOptions name the files of a certificate, which the hub reloads when they change.
type TLSOptions struct {
	CertFile, KeyFile, CAFile string
}

// AddFlags binds the options to flags, and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.DataDir, "data-dir", ".atoll", "directory for the hub's data, certificates and admin.kubeconfig")
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:6443", "host:port to serve HTTPS on")
	flags.StringVar(&o.ExternalURL, "external-url", "", "https://host[:port] by which clients know the hub, for kubeconfigs, token issuers and workspace URLs")
	flags.StringVar(&o.TLS.CertFile, "tls-cert-file", "", "certificate to serve instead of the generated one; reloaded when it changes")
	flags.StringVar(&o.TLS.KeyFile, "tls-private-key-file", "", "key of --tls-cert-file, unless that file holds it too")
	flags.StringVar(&o.TLS.CAFile, "tls-ca-file", "", "CA that signs --tls-cert-file, to publish in kube-root-ca.crt and token Secrets")
	flags.StringVar(&o.AuthenticationConfig, "authentication-config", "", "Kubernetes AuthenticationConfiguration file that names OIDC issuers")
	flags.StringVar(&o.TokenAuthFile, "token-auth-file", "", `CSV file of users, a line each: token,user,uid,"group,group"`)
	flags.StringSliceVar(&o.EgressAllow, "egress-allow", nil, "loopback or link-local CIDRs that members and webhooks may be at, such as 127.0.0.0/8")
	o.Etcd.AddFlags(flags)
	flags.StringVar(&o.PeerURL, "peer-url", "", "https://host:port at which the other replicas reach this one, if not that of --listen")
	flags.StringVar(&o.EncryptionConfig, "encryption-provider-config", "", "Kubernetes EncryptionConfiguration file, for keys of your own")
	o.Limits = limits.Values{}
	flags.Var(o.Limits, "workspace-limit", "how much one workspace may hold and use")
	flags.DurationVar(&o.EventTTL, "event-ttl", defaultEventTTL, "how long an Event is kept after its last change")
	o.addAuditFlags(flags)
}

// addAuditFlags adds those of kube-apiserver's audit flags that are about a log file.
func (o *Options) addAuditFlags(flags *pflag.FlagSet) {
	o.Audit = genericoptions.NewAuditOptions()
	all := pflag.NewFlagSet("audit", pflag.ContinueOnError)
	o.Audit.AddFlags(all)
	for _, name := range []string{"policy-file", "log-path", "log-maxage", "log-maxbackup", "log-maxsize", "log-compress"} {
		flags.AddFlag(all.Lookup("audit-" + name))
	}
}
