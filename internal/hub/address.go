package hub

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
)

// address is where a hub listens, and what its clients call it.
type address struct {
	listener net.Listener
	url      string
	// hosts are the names and addresses that its certificate must cover.
	hosts []string
}

func listen(ctx context.Context, hostPort, externalURL string) (*address, error) {
	external, err := url.Parse(strings.TrimSuffix(externalURL, "/"))
	if externalURL != "" && (err != nil || external.Hostname() == "" || external.String() != "https://"+external.Host) {
		return nil, fmt.Errorf("--external-url wants https://HOST or https://HOST:PORT with no path, not %q", externalURL)
	}
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, fmt.Errorf("--listen wants HOST:PORT: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", hostPort)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
		hosts = append(hosts, machineHosts()...)
	}
	if externalURL != "" {
		return &address{listener: listener, url: external.String(), hosts: append(hosts, host, external.Hostname())}, nil
	}
	return &address{listener: listener, url: "https://" + net.JoinHostPort(host, strconv.Itoa(bound.Port)), hosts: append(hosts, host)}, nil
}

// machineHosts returns as many of this machine's name and addresses as it will tell.
func machineHosts() []string {
	var hosts []string
	if name, err := os.Hostname(); err == nil {
		hosts = append(hosts, name)
	}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			hosts = append(hosts, network.IP.String())
		}
	}
	return hosts
}
