// Package egress is the one dialer for addresses that a tenant supplied.
//
// Loopback, link-local and cloud metadata addresses and the hub's own etcd are refused unless the
// operator allows them. The rules see each IP after the name is resolved and just before the
// connection is made, so DNS cannot steer a dial around them. HTTP over this dialer uses no proxy from
// the environment and follows no redirect.
package egress

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Dialer makes connections to tenants' addresses.
type Dialer struct {
	allow []netip.Prefix
	etcd  []*url.URL
}

// NewDialer returns a Dialer from the values of --egress-allow (CIDRs or single addresses) and of
// --etcd-servers.
func NewDialer(allow, etcdServers []string) (*Dialer, error) {
	d := &Dialer{}
	for _, text := range allow {
		prefix, err := parsePrefix(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--egress-allow %q is not a CIDR such as 127.0.0.0/8, nor an IP address", text)
		}
		d.allow = append(d.allow, prefix)
	}
	for _, server := range etcdServers {
		if !strings.Contains(server, "://") {
			server = "http://" + server
		}
		u, err := url.Parse(server)
		if err != nil {
			return nil, fmt.Errorf("--etcd-servers: %w", err)
		}
		d.etcd = append(d.etcd, u)
	}
	return d, nil
}

func parsePrefix(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = canonical(addr)
		return addr.Prefix(addr.BitLen())
	}
	return netip.ParsePrefix(text)
}

// DialContext connects to address if the rules allow it. A refusal wraps a *RefusedError.
func (d *Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 10 * time.Second, ControlContext: d.control}
	return dialer.DialContext(ctx, network, address)
}

func (d *Dialer) control(ctx context.Context, _, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	etcd, err := d.etcdOnPort(ctx, target.Port())
	if err != nil {
		return err
	}
	return check(target, d.allow, etcd)
}

// etcdOnPort resolves the etcd servers that listen on port. It does so at each dial, because etcd's
// members may move while the hub runs.
func (d *Dialer) etcdOnPort(ctx context.Context, port uint16) ([]netip.AddrPort, error) {
	var servers []netip.AddrPort
	for _, server := range d.etcd {
		if server.Port() != strconv.Itoa(int(port)) {
			continue
		}
		addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", server.Hostname())
		if err != nil {
			return nil, fmt.Errorf("checking that the address is not the hub's etcd: %w", err)
		}
		for _, addr := range addrs {
			servers = append(servers, netip.AddrPortFrom(addr, port))
		}
	}
	return servers, nil
}
