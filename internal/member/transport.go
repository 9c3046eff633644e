package member

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"

	"github.com/atoll-dev/atoll/internal/egress"
)

// transport carries requests to a member: a direct one, or a tunnel.Line.
type transport interface {
	http.RoundTripper
	// CloseConnections ends the requests under way. Later ones start afresh.
	CloseConnections()
}

// direct dials a member. An upgrade, as for exec, needs HTTP/1.1 and so a pool of its own.
type direct struct {
	requests, upgrades *egress.Transport
}

func newDirect(dialer *egress.Dialer, address Address) (direct, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: address.ServerName}
	if address.CABundle != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(address.CABundle)) {
			return direct{}, errors.New("the CA bundle holds no PEM certificate")
		}
	}
	return direct{requests: dialer.NewTransport(config.Clone()), upgrades: dialer.NewTransport(config).WithoutHTTP2()}, nil
}

func (d direct) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("Upgrade") != "" {
		return d.upgrades.RoundTrip(req)
	}
	return d.requests.RoundTrip(req)
}

func (d direct) CloseConnections() {
	d.requests.CloseConnections()
	d.upgrades.CloseConnections()
}
