// Package frontproxy gives each workspace an authority of its own for the certificate with which the hub calls that
// workspace's extension API servers. No header names a tenant, so with one authority for all, a tenant could point
// an APIService at another's server and be believed.
//
// An authority is derived from the hub's secret and the workspace's ID, so it costs nothing until it is used, is
// never stored, and is the same after a restart.
package frontproxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"time"

	"k8s.io/utils/lru"
)

const (
	// ClientName is the common name in the hub's client certificates.
	ClientName = "front-proxy-client"

	inMemory = 1024
)

// Authorities are those of all workspaces.
type Authorities struct {
	secret, clientCA []byte
	derived          *lru.Cache
}

type authority struct {
	key  *ecdsa.PrivateKey
	leaf *x509.Certificate
	pem  string
}

// New returns the authorities of a hub. clientCA, as PEM, verifies the certificates of the hub's own users.
func New(secret, clientCA []byte) *Authorities {
	return &Authorities{secret: secret, clientCA: clientCA, derived: lru.New(inMemory)}
}

func (a *Authorities) of(workspace string) (*authority, error) {
	if known, ok := a.derived.Get(workspace); ok {
		return known.(*authority), nil
	}
	seed, err := hkdf.Key(sha256.New, a.secret, nil, "front proxy of "+workspace, 32)
	if err != nil {
		return nil, err
	}
	// Without its top bit, the number is below the order of the curve.
	seed[0] &= 0x7f
	key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), seed)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "atoll-front-proxy-" + workspace},
		NotBefore: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2120, 1, 1, 0, 0, 0, 0, time.UTC),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	// Without a source of randomness, the signature is that of RFC 6979, and the same each time.
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("making the workspace's front-proxy authority: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	made := &authority{key: key, leaf: leaf, pem: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))}
	a.derived.Add(workspace, made)
	return made, nil
}

// ClientCertificate returns a new certificate by which a workspace's servers know the hub. Its key lasts as
// long as one connection, and it does not expire, since a server checks it again on each request.
func (a *Authorities) ClientCertificate(workspace string) (*tls.Certificate, error) {
	ca, err := a.of(workspace)
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: ClientName}, NotBefore: ca.leaf.NotBefore, NotAfter: ca.leaf.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.leaf, key.Public(), ca.key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
