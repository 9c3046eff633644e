package authn

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/x509"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
)

const (
	// verifiedFor is how long a certificate's chain is not verified again. TLS has proved that each
	// connection holds its key.
	verifiedFor   = time.Minute
	verifiedAtMax = 1024
)

// Certificates authenticates by client certificate. Upstream would verify the chain for every request.
func Certificates(clientCA dynamiccertificates.CAContentProvider) authenticator.RequestFunc {
	verify := x509.NewDynamic(clientCA.VerifyOptions, x509.CommonNameUserConversion)
	verified := cache.NewLRUExpireCache(verifiedAtMax)
	return func(r *http.Request) (*authenticator.Response, bool, error) {
		if r.TLS == nil || len(r.TLS.PeerCertificates) == 0 {
			return nil, false, nil
		}
		leaf := r.TLS.PeerCertificates[0]
		if known, ok := verified.Get(string(leaf.Raw)); ok {
			return new(known.(authenticator.Response)), true, nil
		}
		response, ok, err := verify.AuthenticateRequest(r)
		if ok {
			verified.Add(string(leaf.Raw), *response, min(verifiedFor, time.Until(leaf.NotAfter)))
		}
		return response, ok, err
	}
}
