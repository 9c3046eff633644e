// Package pki makes a hub's certificates and keeps them across restarts. One authority signs the
// hub's own certificate, and another those of its clients. Each is a pair NAME.crt and NAME.key.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/atoll-dev/atoll/internal/hub/datadir"
)

const (
	// AdminUser is the name in the administrator's certificate.
	AdminUser = "atoll-admin"

	year     = 365 * 24 * time.Hour
	lifetime = 10 * year
	// clockSkew backdates certificates for clients whose clocks are behind.
	clockSkew = time.Hour
)

// Pair is a certificate and its key, as PEM.
type Pair struct {
	Cert, Key []byte

	leaf   *x509.Certificate
	signer crypto.Signer
}

// PKI is a hub's certificates.
type PKI struct {
	CA, ClientCA   *Pair
	Serving, Admin *Pair
	// FrontProxy has the key from which each workspace's front-proxy authority is derived. It signs nothing itself.
	FrontProxy *Pair
	// AgentCA signs the certificates of members' agents, which so are never those of users.
	AgentCA *Pair
}

// Load reads a directory's certificates and makes those that are missing. It replaces the hub's own if
// that does not cover all hosts. It never replaces an authority.
func Load(dir string, hosts []string) (*PKI, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	var p PKI
	var err error
	if p.CA, err = authority(dir, "ca"); err != nil {
		return nil, err
	}
	if p.ClientCA, err = authority(dir, "client-ca"); err != nil {
		return nil, err
	}
	if p.FrontProxy, err = authority(dir, "front-proxy"); err != nil {
		return nil, err
	}
	if p.AgentCA, err = authority(dir, "agent-ca"); err != nil {
		return nil, err
	}
	if p.Serving, err = signed(dir, "serving", p.CA, servingTemplate(hosts), hosts); err != nil {
		return nil, err
	}
	admin := &x509.Certificate{
		Subject:     pkix.Name{CommonName: AdminUser, Organization: []string{user.SystemPrivilegedGroup}},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	p.Admin, err = signed(dir, "admin", p.ClientCA, admin, nil)
	return &p, err
}

func servingTemplate(hosts []string) *x509.Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "atoll"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return template
}

func authority(dir, name string) (*Pair, error) {
	if pair, err := read(dir, name); pair != nil || err != nil {
		return pair, err
	}
	return issue(dir, name, nil, &x509.Certificate{Subject: pkix.Name{CommonName: "atoll-" + name}, IsCA: true, KeyUsage: x509.KeyUsageCertSign})
}

func signed(dir, name string, ca *Pair, template *x509.Certificate, hosts []string) (*Pair, error) {
	// Whatever is wrong with a certificate that the hub can sign again, a new one mends it.
	if pair, _ := read(dir, name); pair != nil && pair.leaf.CheckSignatureFrom(ca.leaf) == nil && time.Until(pair.leaf.NotAfter) > year &&
		!slices.ContainsFunc(hosts, func(host string) bool { return pair.leaf.VerifyHostname(host) != nil }) {
		return pair, nil
	}
	return issue(dir, name, ca, template)
}

// read returns nil if there is no certificate of this name.
func read(dir, name string) (*Pair, error) {
	base := filepath.Join(dir, name)
	certPEM, err := os.ReadFile(base + ".crt")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	keyPEM, keyErr := os.ReadFile(base + ".key")
	if err := errors.Join(err, keyErr); err != nil {
		return nil, err
	}
	parsed, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("reading %s.crt and its key: %w", base, err)
	}
	return &Pair{Cert: certPEM, Key: keyPEM, leaf: parsed.Leaf, signer: parsed.PrivateKey.(crypto.Signer)}, nil
}

// issue signs and saves a new certificate. Without ca, it signs itself.
func issue(dir, name string, ca *Pair, template *x509.Certificate) (*Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-clockSkew), time.Now().Add(lifetime)
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	template.BasicConstraintsValid = true
	if ca == nil {
		ca = &Pair{leaf: template, signer: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.leaf, key.Public(), ca.signer)
	if err != nil {
		return nil, fmt.Errorf("signing the %s certificate: %w", name, err)
	}
	certPEM, certErr := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, err
	}
	// The key goes first, because a pair exists once its certificate does.
	if err := datadir.WriteFile(filepath.Join(dir, name+".key"), keyPEM); err != nil {
		return nil, err
	}
	if err := datadir.WriteFile(filepath.Join(dir, name+".crt"), certPEM); err != nil {
		return nil, err
	}
	return read(dir, name)
}
