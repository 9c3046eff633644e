package pki

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/klog/v2"
)

const renewInterval = 24 * time.Hour

// Keeper holds the certificates of a hub that runs. It provides the serving one to upstream's server, which asks
// for it again every minute.
type Keeper struct {
	dir         string
	hosts       []string
	serverNames []string
	current     atomic.Pointer[PKI]
}

// Keep loads a directory's certificates. The serving one is for the clients that ask for one of serverNames, if the
// hub has another besides.
func Keep(dir string, hosts []string, serverNames ...string) (*Keeper, error) {
	k := &Keeper{dir: dir, hosts: hosts, serverNames: serverNames}
	return k, k.load()
}

func (k *Keeper) load() error {
	loaded, err := Load(k.dir, k.hosts)
	if err == nil {
		k.current.Store(loaded)
	}
	return err
}

// Current returns the certificates as they are now.
func (k *Keeper) Current() *PKI { return k.current.Load() }

// Renew loads the certificates every day until the context ends, which replaces those that are due, and calls loaded.
func (k *Keeper) Renew(ctx context.Context, loaded func() error) {
	ticker := time.NewTicker(renewInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := k.load()
		if err == nil {
			err = loaded()
		}
		if err != nil {
			klog.ErrorS(err, "Could not renew the hub's certificates")
		}
	}
}

// Name stands in upstream's log lines.
func (k *Keeper) Name() string { return "serving" }

// CurrentCertKeyContent returns the serving certificate and its key.
func (k *Keeper) CurrentCertKeyContent() (cert, key []byte) {
	serving := k.Current().Serving
	return serving.Cert, serving.Key
}

// SNINames returns the names that Keep was given.
func (k *Keeper) SNINames() []string { return k.serverNames }

// AddListener does nothing: a renewal comes months before it is needed.
func (k *Keeper) AddListener(dynamiccertificates.Listener) {}
