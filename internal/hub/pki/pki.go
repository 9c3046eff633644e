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
	// servingLifetime is short, since no client keeps that certificate.
	servingLifetime = year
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
	// Encryption is the key under which Secrets are stored.
	Encryption [32]byte
}

// Pool returns a pool that trusts the pair's certificate.
func (p *Pair) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(p.leaf)
	return pool
}

// TLS returns the pair as a client shows it.
func (p *Pair) TLS() *tls.Certificate {
	return &tls.Certificate{Certificate: [][]byte{p.leaf.Raw}, PrivateKey: p.signer, Leaf: p.leaf}
}

// isDue reports whether less than a third of the certificate's life is left.
func (p *Pair) isDue() bool {
	return time.Until(p.leaf.NotAfter) < p.leaf.NotAfter.Sub(p.leaf.NotBefore)/3
}

// Load reads a directory's certificates, makes those that are missing, and renews those that are due. It replaces
// the hub's own if that does not cover all hosts. An authority keeps its key, so what it has signed stays valid.
func Load(dir string, hosts []string) (*PKI, error) {
	unlock, err := lock(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unlock() }()
	var p PKI
	if p.Encryption, err = encryptionKey(dir); err != nil {
		return nil, err
	}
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
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "atoll"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, NotAfter: time.Now().Add(servingLifetime)}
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
	old, err := read(dir, name)
	switch {
	case err != nil:
		return nil, err
	case old == nil:
		made, err := issue(nil, nil, &x509.Certificate{Subject: pkix.Name{CommonName: "atoll-" + name}, IsCA: true, KeyUsage: x509.KeyUsageCertSign})
		if err != nil {
			return nil, err
		}
		return made, made.save(dir, name)
	case !old.isDue() || old.leaf.CheckSignatureFrom(old.leaf) != nil:
		// One that another has signed is that other's to renew.
		return old, nil
	}
	renewed, err := issue(old.signer, nil, &x509.Certificate{RawSubject: old.leaf.RawSubject, SubjectKeyId: old.leaf.SubjectKeyId, IsCA: true, KeyUsage: old.leaf.KeyUsage})
	if err != nil {
		return nil, err
	}
	if renewed.Key = old.Key; renewed.save(dir, name) != nil {
		return old, nil
	}
	return renewed, nil
}

func signed(dir, name string, ca *Pair, template *x509.Certificate, hosts []string) (*Pair, error) {
	// Whatever is wrong with a certificate that the hub can sign again, a new one mends it.
	if pair, _ := read(dir, name); pair != nil && pair.leaf.CheckSignatureFrom(ca.leaf) == nil && !pair.isDue() &&
		!slices.ContainsFunc(hosts, func(host string) bool { return pair.leaf.VerifyHostname(host) != nil }) {
		return pair, nil
	}
	pair, err := issue(nil, ca, template)
	if err == nil {
		// It works as well unsaved, so the directory may be read-only.
		_ = pair.save(dir, name)
	}
	return pair, err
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

// issue signs a certificate. Without key it makes one, and without ca the certificate signs itself.
func issue(key crypto.Signer, ca *Pair, template *x509.Certificate) (_ *Pair, err error) {
	if key == nil {
		if key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
			return nil, err
		}
	}
	if template.NotBefore = time.Now().Add(-clockSkew); template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(lifetime)
	}
	template.KeyUsage |= x509.KeyUsageDigitalSignature
	template.BasicConstraintsValid = true
	if ca == nil {
		ca = &Pair{leaf: template, signer: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.leaf, key.Public(), ca.signer)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	pair := &Pair{signer: key}
	var errs [3]error
	pair.leaf, errs[0] = x509.ParseCertificate(der)
	pair.Cert, errs[1] = cert.EncodeCertificates(&x509.Certificate{Raw: der})
	pair.Key, errs[2] = keyutil.MarshalPrivateKeyToPEM(key)
	return pair, errors.Join(errs[:]...)
}

func (p *Pair) save(dir, name string) error {
	// The key goes first, because a pair exists once its certificate does.
	if err := datadir.WriteFile(filepath.Join(dir, name+".key"), p.Key); err != nil {
		return err
	}
	return datadir.WriteFile(filepath.Join(dir, name+".crt"), p.Cert)
}
