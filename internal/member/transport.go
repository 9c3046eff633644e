package member

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"

	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/relay"
)

// transport carries requests to a member: a direct one, or a tunnel.Line.
type transport interface {
	http.RoundTripper
	// CloseConnections ends the requests under way. Later ones start afresh.
	CloseConnections()
}

// direct dials a member. What needs a socket of its own, as exec does, goes over HTTP/1.1.
type direct struct {
	shared, apart *egress.Transport
}

func newDirect(dialer *egress.Dialer, address Address) (direct, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: address.ServerName}
	if address.CABundle != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(address.CABundle)) {
			return direct{}, errors.New("the CA bundle holds no PEM certificate")
		}
	}
	return direct{shared: dialer.NewTransport(config.Clone()), apart: dialer.NewTransport(config).WithoutHTTP2()}, nil
}

func (d direct) RoundTrip(req *http.Request) (*http.Response, error) {
	if relay.NeedsOwnSocket(req) {
		return d.apart.RoundTrip(req)
	}
	return d.shared.RoundTrip(req)
}

func (d direct) CloseConnections() {
	d.shared.CloseConnections()
	d.apart.CloseConnections()
}
