package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// address is where a hub listens, and what its clients call it.
type address struct {
	listener *net.TCPListener
	// url is for clients, and peer for the other replicas.
	url, peer string
	// hosts are the names and addresses that its certificate must cover.
	hosts []string
}

func listen(ctx context.Context, hostPort, externalURL, peerURL string) (*address, error) {
	external, externalErr := parseURL("--external-url", externalURL)
	peer, peerErr := parseURL("--peer-url", peerURL)
	if err := errors.Join(externalErr, peerErr); err != nil {
		return nil, err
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
	a := &address{listener: listener.(*net.TCPListener), hosts: []string{"localhost", "127.0.0.1", "::1"}}
	peerHost := host
	if bound.IP.IsUnspecified() {
		host, peerHost = "127.0.0.1", "127.0.0.1"
		a.hosts = append(a.hosts, machineHosts()...)
		if routed, err := utilnet.ChooseHostInterface(); err == nil {
			peerHost = routed.String()
		}
	}
	at := func(host string) string { return "https://" + net.JoinHostPort(host, strconv.Itoa(bound.Port)) }
	a.url, a.peer, a.hosts = cmp.Or(external.String(), at(host)), cmp.Or(peer.String(), at(peerHost)), append(a.hosts, host)
	if externalURL != "" {
		a.hosts = append(a.hosts, external.Hostname())
	}
	return a, nil
}

// parseURL reads the value of a flag that may be empty.
func parseURL(flag, text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSuffix(text, "/"))
	if text != "" && (err != nil || parsed.Hostname() == "" || parsed.String() != "https://"+parsed.Host) {
		return nil, fmt.Errorf("%s wants https://HOST or https://HOST:PORT with no path, not %q", flag, text)
	}
	return parsed, nil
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
