package rig

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
)

// Etcd is a running one-member etcd cluster.
type Etcd struct {
	*Server
	// URL is where clients connect, without TLS.
	URL string
}

// StartEtcd starts an empty etcd and waits until it is healthy. Unless durable, it does not fsync.
func (r *Rig) StartEtcd(ctx context.Context, durable bool) (*Etcd, error) {
	dir, err := r.newDir("etcd")
	if err != nil {
		return nil, err
	}
	clients, err := r.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	peers, err := r.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	etcd := &Etcd{URL: "http://" + clients}
	etcd.Server = r.newServer(dir, "etcd", r.Programs.Etcd, []string{
		"--data-dir=" + filepath.Join(dir, "data"),
		"--listen-client-urls=" + etcd.URL,
		"--advertise-client-urls=" + etcd.URL,
		"--listen-peer-urls=http://" + peers,
		"--initial-advertise-peer-urls=http://" + peers,
		"--initial-cluster=default=http://" + peers,
		"--log-level=warn",
		fmt.Sprintf("--unsafe-no-fsync=%t", !durable),
	}, etcd.healthy)
	return etcd, etcd.Start(ctx)
}

func (e *Etcd) healthy(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL+"/health", nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd's health is %s", resp.Status)
	}
	return nil
}
