// Package hub puts a running Atoll together. hub.go is the order in which its parts start and stop,
// and features.go is what runs on them.
package hub

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"

	"github.com/atoll-dev/atoll/api/crds"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/hub/datadir"
	"github.com/atoll-dev/atoll/internal/hub/pki"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/loopback"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/etcd"
)

// Info tells how to reach a hub that is ready.
type Info struct {
	// URL is https://host:port, without a workspace.
	URL string
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
}

// Run runs a hub until the context ends, and then shuts it down cleanly. It calls ready once the hub serves.
func Run(ctx context.Context, options Options, ready func(Info)) error {
	dir, err := datadir.Open(options.DataDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	address, err := listen(ctx, options.Listen)
	if err != nil {
		return err
	}
	defer address.listener.Close()
	certificates, err := pki.Load(dir.PKI(), address.hosts)
	if err != nil {
		return err
	}
	serving, err := options.serving(address, certificates)
	if err != nil {
		return err
	}
	backend, err := options.openEtcd(ctx, dir)
	if err != nil {
		return err
	}
	defer backend.Close()
	objects, err := store.Open(ctx, backend.Client, store.Options{Exclusive: backend.Embedded(), Defaults: workspaceDefaults(certificates.CA.Cert)})
	if err != nil {
		return err
	}
	defer objects.Close()
	if err := writeKubeconfig(dir.Kubeconfig(), address.url, certificates); err != nil {
		return err
	}
	return serve(ctx, objects, serving, func() { ready(Info{URL: address.url, Kubeconfig: dir.Kubeconfig()}) })
}

// serve runs the server and the controllers. Nothing of either runs once it returns.
func serve(ctx context.Context, objects *store.Store, options server.Options, ready func()) error {
	self := &loopback.Transport{}
	options.Runtime = reconcile.New(objects, self)
	api, err := server.New(options)
	if err != nil {
		return err
	}
	features := addFeatures(api, options)
	if self.Handler, err = api.Extend(features.extensions); err != nil {
		return err
	}
	if err := features.tenancy.CreateRoot(ctx); err != nil {
		return fmt.Errorf("creating the root workspace: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	var controllers sync.WaitGroup
	defer controllers.Wait()
	defer stop()
	controllers.Go(func() { options.Runtime.Run(ctx) })
	return api.Run(ctx, ready)
}

// serving reads and checks all that the server needs besides the store.
func (o Options) serving(address *address, certificates *pki.PKI) (options server.Options, err error) {
	options = server.Options{Definitions: crds.Files, URL: address.url, Listener: address.listener}
	if options.Dialer, err = egress.NewDialer(o.EgressAllow, o.Etcd.Servers); err != nil {
		return options, err
	}
	if options.Certificate, err = dynamiccertificates.NewStaticCertKeyContent("serving", certificates.Serving.Cert, certificates.Serving.Key); err != nil {
		return options, err
	}
	if options.ClientCA, err = dynamiccertificates.NewStaticCAContent("client-ca", certificates.ClientCA.Cert); err != nil {
		return options, err
	}
	if o.TokenAuthFile == "" {
		return options, nil
	}
	tokens, err := authn.TokenFile(o.TokenAuthFile)
	options.Tokens = []authenticator.Token{tokens}
	return options, err
}

func (o Options) openEtcd(ctx context.Context, dir *datadir.Dir) (*etcd.Etcd, error) {
	if len(o.Etcd.Servers) > 0 {
		return etcd.Connect(o.Etcd)
	}
	return etcd.Embed(ctx, dir.Etcd())
}
