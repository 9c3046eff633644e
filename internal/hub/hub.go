// Package hub puts a running Atoll together. hub.go is the order in which its parts start and stop,
// and features.go is what runs on them.
package hub

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/klog/v2"

	"github.com/atoll-dev/atoll/internal/aggregation/frontproxy"
	"github.com/atoll-dev/atoll/internal/hub/datadir"
	"github.com/atoll-dev/atoll/internal/hub/encryption"
	"github.com/atoll-dev/atoll/internal/hub/memory"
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

// process is what lasts from a hub's start to its end.
type process struct {
	dir        *datadir.Dir
	backend    *etcd.Etcd
	frontProxy *frontproxy.Authorities
	serving    server.Options
	storing    store.Options
	// reload reads the certificate files again. What watches them serves only one server.
	reload func() error
	// opened is called once the data is known to be this hub's, and ready once it is first served.
	opened func() error
	ready  func()
	leads  atomic.Bool
}

// Run runs a hub until the context ends, and then shuts it down cleanly. It calls ready once the hub serves.
func Run(ctx context.Context, options Options, ready func(Info)) error {
	dir, err := datadir.Open(options.DataDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	address, err := listen(ctx, options.Listen, options.ExternalURL, options.PeerURL)
	if err != nil {
		return err
	}
	defer address.listener.Close()
	certificates, err := pki.Keep(dir.PKI(), append(address.hosts, ownServerName), ownServerName)
	if err != nil {
		return err
	}
	keys := certificates.Current()
	kubeconfig := func() error {
		return writeKubeconfig(dir.Kubeconfig(), address.url, options.adminServerName(), certificates.Current())
	}
	p := &process{
		dir: dir, frontProxy: frontproxy.New(keys.FrontProxy.Key, keys.ClientCA.Cert),
		opened: func() error { return errors.Join(dir.NoteFormat(), kubeconfig()) },
		ready:  sync.OnceFunc(func() { ready(Info{URL: address.url, Kubeconfig: dir.Kubeconfig()}) }),
	}
	if p.serving, err = options.serving(ctx, address, certificates); err != nil {
		return err
	}
	p.reload = func() error { return options.TLS.addTo(&p.serving, certificates) }
	p.storing = store.Options{Defaults: workspaceDefaults(p.serving.RootCA, p.frontProxy), KeyID: keys.KeyID(), Limits: options.Limits, IsOwn: isOwn}
	if p.storing.Encryption, err = encryption.Load(ctx, keys.Encryption, options.EncryptionConfig); err != nil {
		return err
	}
	started := server.ServeStarting(p.serving)
	defer started()
	if p.backend, err = options.Etcd.open(ctx, dir); err != nil {
		return err
	}
	defer p.backend.Close()
	p.storing.Exclusive, p.storing.Shortage = p.backend.Embedded(), p.backend.Shortage

	ctx, stop := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer chores.Wait()
	defer stop()
	chores.Go(func() { memory.Tend(ctx) })
	chores.Go(func() { certificates.Renew(ctx, kubeconfig) })
	chores.Go(func() { p.backend.Upkeep(ctx, p.leads.Load) })
	defer p.report()()
	return p.run(ctx, started)
}

// isOwn picks the writes that no user has asked for.
func isOwn(ctx context.Context) bool {
	_, asked := request.UserFrom(ctx)
	return !asked || authn.IsHub(ctx)
}

// run serves, and starts over whenever this process has lost the lead. Nothing that it knew as the leader is kept.
func (p *process) run(ctx context.Context, started func()) error {
	err := p.serve(ctx, started)
	for again := errors.Is(err, errDeposed); again && ctx.Err() == nil; again = errors.Is(err, errDeposed) || errors.Is(err, store.ErrUnreachable) {
		klog.ErrorS(err, "Starting over as a follower")
		if err := p.reload(); err != nil {
			return err
		}
		started = server.ServeStarting(p.serving)
		err = p.serve(ctx, started)
		started()
	}
	if ctx.Err() != nil && (errors.Is(err, errDeposed) || errors.Is(err, context.Canceled)) {
		return nil
	}
	return err
}

var errDeposed = errors.New("this replica has lost the hub's lease")

// serve runs the store, the server and the controllers. Nothing of them runs once it returns. It calls started
// when every table is filled, to get the listener.
func (p *process) serve(ctx context.Context, started func()) error {
	objects, err := store.Open(ctx, p.backend.Client, p.storing)
	if err != nil {
		return err
	}
	defer objects.Close()
	if err := p.opened(); err != nil {
		return err
	}
	self, options := &loopback.Transport{}, p.serving
	options.Runtime = reconcile.New(objects, self)
	options.Runtime.Follow()
	api, err := server.New(options)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var controllers sync.WaitGroup
	defer controllers.Wait()
	defer stop(nil)
	features := addFeatures(api, options, p)
	features.extensions.Console = p.console(ctx, self)
	if self.Handler, err = api.Extend(features.extensions); err != nil {
		return err
	}
	if !persist(ctx, "Could not create the root workspace", func() error { return features.tenancy.CreateRoot(ctx) }) {
		return ctx.Err()
	}
	controllers.Go(func() {
		options.Runtime.Run(ctx)
		// The next leader need not wait for the requests that are under way here.
		objects.Resign()
	})
	controllers.Go(func() { p.lead(ctx, options.Runtime, stop) })
	// It fails only if etcd does, after the tables are filled.
	_, _ = options.Runtime.Settled(ctx)
	started()
	if err := api.Run(ctx, p.ready); !errors.Is(context.Cause(ctx), errDeposed) {
		return err
	}
	return errDeposed
}

// lead waits for the lease, runs the controllers, and calls stop once the lease is lost.
func (p *process) lead(ctx context.Context, runtime *reconcile.Runtime, stop context.CancelCauseFunc) {
	var deposed <-chan struct{}
	if !persist(ctx, "Could not take the lead", func() (err error) {
		deposed, err = runtime.Store().Lead(ctx, p.serving.PeerURL)
		return err
	}) {
		return
	}
	p.leads.Store(true)
	defer p.leads.Store(false)
	var starting sync.WaitGroup
	defer starting.Wait()
	starting.Go(func() {
		if persist(ctx, "Could not start the controllers", func() error { return runtime.Lead(ctx) }) {
			persist(ctx, "Could not encrypt stored objects anew", func() error { return runtime.Store().Reseal(ctx) })
		}
	})
	select {
	case <-deposed:
		stop(errDeposed)
	case <-ctx.Done():
	}
}

// persist tries a step until it succeeds, and reports false if the context ends first.
func persist(ctx context.Context, failure string, step func() error) bool {
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
		err := step()
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, failure)
		}
		return err == nil, nil
	}) == nil
}
