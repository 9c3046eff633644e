package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/api/crds"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/hub/pki"
	"github.com/atoll-dev/atoll/internal/server"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

// ownServerName is the TLS name for which the hub serves its generated certificate even if it has
// another. So admin.kubeconfig works whoever signs that one, and after it has expired.
const ownServerName = "hub.atoll.internal"

func (o Options) adminServerName() string {
	if o.TLS.CertFile == "" {
		return ""
	}
	return ownServerName
}

// serving reads and checks all that the server needs besides the store.
func (o Options) serving(ctx context.Context, address *address, certificates *pki.Keeper) (server.Options, error) {
	options := server.Options{Definitions: crds.Files, URL: address.url, Listener: address.listener, Audit: o.Audit, EventTTL: cmp.Or(o.EventTTL, defaultEventTTL)}
	options.PeerURL, options.Peers = address.peer, peerTransport(certificates)
	if options.EventTTL < time.Second {
		return options, errors.New("--event-ttl must be a second or more")
	}
	var dialerErr, clientsErr, agentsErr error
	options.Dialer, dialerErr = egress.NewDialer(o.EgressAllow, o.Etcd.Servers)
	keys := certificates.Current()
	options.ClientCA, clientsErr = dynamiccertificates.NewStaticCAContent("client-ca", keys.ClientCA.Cert)
	options.AgentCA, agentsErr = tunnel.NewAuthority(keys.AgentCA.Cert, keys.AgentCA.Key, tunnel.Lifetime)
	err := errors.Join(dialerErr, clientsErr, agentsErr, o.TLS.addTo(&options, certificates), o.addUsers(ctx, &options), o.checkAudit())
	return options, err
}

func (t TLSOptions) addTo(options *server.Options, own *pki.Keeper) (err error) {
	options.Certificate, options.RootCA = own, own.Current().CA.Cert
	if t == (TLSOptions{}) {
		return nil
	}
	if t.CertFile == "" {
		return errors.New("--tls-private-key-file and --tls-ca-file need --tls-cert-file")
	}
	options.NamedCertificates = []dynamiccertificates.SNICertKeyContentProvider{own}
	if options.Certificate, err = dynamiccertificates.NewDynamicServingContentFromFiles("serving", t.CertFile, cmp.Or(t.KeyFile, t.CertFile)); err != nil {
		return fmt.Errorf("loading --tls-cert-file and --tls-private-key-file: %w", err)
	}
	if t.CAFile == "" {
		return nil
	}
	ca, err := dynamiccertificates.NewDynamicCAContentFromFile("tls-ca", t.CAFile)
	if err != nil {
		return fmt.Errorf("loading --tls-ca-file: %w", err)
	}
	options.RootCA = slices.Concat(options.RootCA, ca.CurrentCABundleContent())
	return nil
}

func (o Options) addUsers(ctx context.Context, options *server.Options) (err error) {
	if o.AuthenticationConfig != "" {
		if options.Tokens, options.Login, err = authn.OIDC(ctx, o.AuthenticationConfig); err != nil {
			return err
		}
	}
	if o.TokenAuthFile == "" {
		return nil
	}
	tokens, err := authn.TokenFile(o.TokenAuthFile)
	options.Tokens = append(options.Tokens, tokens)
	return err
}

// checkAudit refuses half an audit log, or a policy with a misspelt field. With either, upstream would
// start and log nothing.
func (o Options) checkAudit() error {
	if o.Audit == nil || o.Audit.PolicyFile == "" && o.Audit.LogOptions.Path == "" {
		return nil
	}
	if o.Audit.PolicyFile == "" || o.Audit.LogOptions.Path == "" {
		return errors.New("an audit log needs both --audit-policy-file and --audit-log-path")
	}
	content, err := os.ReadFile(o.Audit.PolicyFile)
	if err == nil {
		err = yaml.UnmarshalStrict(content, &auditv1.Policy{})
	}
	if err != nil {
		return fmt.Errorf("audit policy %s: %w", o.Audit.PolicyFile, err)
	}
	return errors.Join(o.Audit.Validate()...)
}
