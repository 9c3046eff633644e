package e2e

import (
	"crypto/tls"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/util/cert"
)

// certificate is for the loopback address. cert holds its CA too, and der is the leaf alone.
type certificate struct{ cert, key, der string }

func newCertificate(t *testing.T, names ...string) certificate {
	t.Helper()
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, append(names, "localhost"))
	must(t, err)
	parsed, err := cert.ParseCertsPEM(certPEM)
	must(t, err)
	return certificate{cert: string(certPEM), key: string(keyPEM), der: string(parsed[0].Raw)}
}

func (c certificate) bundle() string { return base64.StdEncoding.EncodeToString([]byte(c.cert)) }

// serve runs a server with the certificate until the test ends.
func (c certificate) serve(t *testing.T, handler http.Handler) *httptest.Server {
	t.Helper()
	pair, err := tls.X509KeyPair([]byte(c.cert), []byte(c.key))
	must(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}
