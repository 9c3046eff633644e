// Package hub puts a running Atoll together. hub.go is the order in which its parts start and stop,
// and features.go is what runs on them.
package hub

import (
	"context"
	"fmt"
	"sync"

	"github.com/atoll-dev/atoll/internal/aggregation/frontproxy"
	"github.com/atoll-dev/atoll/internal/hub/datadir"
	"github.com/atoll-dev/atoll/internal/hub/pki"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server"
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
	address, err := listen(ctx, options.Listen, options.ExternalURL)
	if err != nil {
		return err
	}
	defer address.listener.Close()
	certificates, err := pki.Load(dir.PKI(), append(address.hosts, ownServerName))
	if err != nil {
		return err
	}
	frontProxy := frontproxy.New(certificates.FrontProxy.Key, certificates.ClientCA.Cert)
	serving, err := options.serving(ctx, address, certificates)
	if err != nil {
		return err
	}
	started := server.ServeStarting(serving)
	defer started()
	backend, err := options.openEtcd(ctx, dir)
	if err != nil {
		return err
	}
	defer backend.Close()
	objects, err := store.Open(ctx, backend.Client, store.Options{Exclusive: backend.Embedded(), Defaults: workspaceDefaults(serving.RootCA, frontProxy)})
	if err != nil {
		return err
	}
	defer objects.Close()
	if err := writeKubeconfig(dir.Kubeconfig(), address.url, options.adminServerName(), certificates); err != nil {
		return err
	}
	return serve(ctx, objects, serving, frontProxy, started, func() { ready(Info{URL: address.url, Kubeconfig: dir.Kubeconfig()}) })
}

// serve runs the server and the controllers. Nothing of either runs once it returns. It calls started
// when every table is filled, to get the listener.
func serve(ctx context.Context, objects *store.Store, options server.Options, frontProxy *frontproxy.Authorities, started, ready func()) error {
	self := &loopback.Transport{}
	options.Runtime = reconcile.New(objects, self)
	api, err := server.New(options)
	if err != nil {
		return err
	}
	features := addFeatures(api, options, frontProxy)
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
	controllers.Go(func() { returnMemory(ctx) })
	if _, err := options.Runtime.Settled(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	started()
	return api.Run(ctx, ready)
}

func (o Options) openEtcd(ctx context.Context, dir *datadir.Dir) (*etcd.Etcd, error) {
	if len(o.Etcd.Servers) > 0 {
		return etcd.Connect(o.Etcd)
	}
	return etcd.Embed(ctx, dir.Etcd())
}
