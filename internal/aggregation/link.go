package aggregation

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/ptr"

	"github.com/atoll-dev/atoll/internal/aggregation/frontproxy"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/store"
)

// target is all that an APIService says about how to reach its server.
type target struct {
	uid      types.UID
	service  store.Key
	port     int32
	caBundle string
	insecure bool
}

func targetOf(workspace string, service *apiService) target {
	spec := service.Spec
	return target{service.UID, serviceKey(workspace, service), ptr.Deref(spec.Service.Port, 443), string(spec.CABundle), spec.InsecureSkipTLSVerify}
}

// link is the connections to one target. No two workspaces share one, whatever its address.
type link struct {
	plain, upgrading *egress.Transport
	// waiting counts the requests that have no answer yet.
	waiting atomic.Int32
}

func (a *Aggregation) linkTo(t target) (*link, func(), error) {
	return a.links.Use(t, func() (*link, error) {
		config := &tls.Config{
			ServerName:         t.service.Name + "." + t.service.Namespace + ".svc",
			InsecureSkipVerify: t.insecure,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				return a.authorities.ClientCertificate(t.service.Workspace)
			},
		}
		if t.caBundle != "" {
			if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(t.caBundle)) {
				return nil, errors.New("spec.caBundle holds no certificate in PEM")
			}
		}
		return &link{
			plain:     a.dialer.NewTransport(config.Clone()).WithoutCompression(),
			upgrading: a.dialer.NewTransport(config.Clone()).WithoutCompression().WithoutHTTP2(),
		}, nil
	})
}

func (l *link) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Upgrade") != "" {
		return l.upgrading.RoundTrip(r)
	}
	return l.plain.RoundTrip(r)
}

func (l *link) close() {
	l.plain.CloseConnections()
	l.upgrading.CloseConnections()
}

// setCaller replaces all that a request says of its sender by what the hub has verified.
func setCaller(header http.Header, u user.Info) {
	for name := range header {
		// Some servers read an underscore as a hyphen.
		meant := http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))
		if strings.HasPrefix(meant, frontproxy.HeaderPrefix) || strings.HasPrefix(meant, "Impersonate-") || meant == "Authorization" || meant == "Cookie" || meant == "X-Real-Ip" {
			delete(header, name)
		}
	}
	header.Set(frontproxy.UserHeader, u.GetName())
	if uid := u.GetUID(); uid != "" {
		header.Set(frontproxy.UIDHeader, uid)
	}
	for _, group := range u.GetGroups() {
		header.Add(frontproxy.GroupHeader, group)
	}
	for key, values := range u.GetExtra() {
		for _, value := range values {
			header.Add(frontproxy.ExtraHeaderPrefix+strings.ReplaceAll(url.QueryEscape(key), "+", "%20"), value)
		}
	}
}
