package rig

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// EtcdCluster is an etcd of several members, which reach each other through relays.
type EtcdCluster struct {
	Members []*Etcd
	// peers lead to the members, in their order.
	peers []*Relay
}

// StartEtcdCluster starts an empty cluster and waits until each member is healthy.
func (r *Rig) StartEtcdCluster(ctx context.Context, size int) (*EtcdCluster, error) {
	c := &EtcdCluster{}
	var initial []string
	for i := range size {
		address, err := r.FreeAddress(ctx)
		if err != nil {
			return nil, err
		}
		relay, err := r.StartRelay(ctx, address)
		if err != nil {
			return nil, err
		}
		c.peers, initial = append(c.peers, relay), append(initial, fmt.Sprintf("%d=http://%s", i, relay.Address))
	}
	for i, relay := range c.peers {
		dir, err := r.newDir("etcd")
		if err != nil {
			return nil, err
		}
		clients, err := r.FreeAddress(ctx)
		if err != nil {
			return nil, err
		}
		etcd := &Etcd{URL: "http://" + clients}
		etcd.Server = r.newServer(dir, "etcd", r.Programs.Etcd, []string{
			fmt.Sprint("--name=", i),
			"--data-dir=" + filepath.Join(dir, "data"),
			"--listen-client-urls=" + etcd.URL,
			"--advertise-client-urls=" + etcd.URL,
			"--listen-peer-urls=http://" + relay.target,
			"--initial-advertise-peer-urls=http://" + relay.Address,
			"--initial-cluster=" + strings.Join(initial, ","),
			"--log-level=warn",
		}, etcd.healthy)
		c.Members = append(c.Members, etcd)
	}
	var starts errgroup.Group
	for _, member := range c.Members {
		starts.Go(func() error { return member.Start(ctx) })
	}
	return c, starts.Wait()
}

// Isolate cuts one member off from the others, and leaves it its clients. A member names its own peer address in each
// request to another.
func (c *EtcdCluster) Isolate(member int) {
	for _, relay := range c.peers {
		relay.CutFrom(c.peers[member].Address)
	}
}

// Heal undoes Isolate.
func (c *EtcdCluster) Heal() {
	for _, relay := range c.peers {
		relay.Heal()
	}
}

// Destroy ends the members and their relays.
func (c *EtcdCluster) Destroy() {
	for i, member := range c.Members {
		member.Kill()
		c.peers[i].Close()
	}
}
