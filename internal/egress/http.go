package egress

import (
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	"k8s.io/client-go/util/connrotation"
)

// ErrRedirect is what a request fails with when its answer is a redirect.
var ErrRedirect = errors.New("the answer is a redirect, which the hub does not follow")

// Transport is an HTTP transport over a Dialer. It turns a redirect into ErrRedirect, so no
// http.Client that is built on it can follow one.
type Transport struct {
	http  *http.Transport
	conns *connrotation.Dialer
}

// NewTransport returns a Transport with a connection pool of its own.
func (d *Dialer) NewTransport(config *tls.Config) *Transport {
	conns := connrotation.NewDialer(d.DialContext)
	return &Transport{
		conns: conns,
		http: &http.Transport{
			DialContext:         conns.DialContext,
			TLSClientConfig:     config,
			TLSHandshakeTimeout: 10 * time.Second,
			IdleConnTimeout:     90 * time.Second,
			MaxIdleConnsPerHost: 32,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 15 * time.Second},
		},
	}
}

// WithoutHTTP2 makes a Transport that has not been used speak only HTTP/1.1, which an upgrade needs.
func (t *Transport) WithoutHTTP2() *Transport {
	t.http.ForceAttemptHTTP2, t.http.HTTP2 = false, nil
	return t
}

// WithoutCompression makes a Transport that has not been used pass answers on as they are, for a proxy.
func (t *Transport) WithoutCompression() *Transport {
	t.http.DisableCompression = true
	return t
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	return RefuseRedirects(t.http).RoundTrip(req)
}

// RefuseRedirects turns a redirect into ErrRedirect, for clients whose transport a library builds.
func RefuseRedirects(next http.RoundTripper) http.RoundTripper { return noRedirects{next} }

type noRedirects struct{ next http.RoundTripper }

func (n noRedirects) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := n.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 == 3 && resp.Header.Get("Location") != "" {
		_ = resp.Body.Close()
		return nil, ErrRedirect
	}
	return resp, nil
}

// CloseConnections closes every connection, those in use too. Later requests dial again.
func (t *Transport) CloseConnections() {
	t.conns.CloseAll()
}
