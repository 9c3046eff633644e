package tunnel

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"time"
)

// Lifetime is how long a hub lets an agent's certificate last.
const Lifetime = 30 * 24 * time.Hour

// Identity is what a certificate lets an agent speak for: one Cluster, as one join set it up.
type Identity struct {
	Workspace, Cluster, UID, TokenHash string
}

func (id Identity) uri() *url.URL {
	return &url.URL{Scheme: "atoll", Host: "agent", Path: path.Join("/", id.Workspace, id.Cluster, id.UID, id.TokenHash)}
}

// Authority signs and checks agents' certificates. It keeps no record of them.
type Authority struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
	roots       *x509.CertPool
	lifetime    time.Duration
}

// NewAuthority returns the authority that has a CA's certificate and key, as PEM.
func NewAuthority(certificate, key []byte, lifetime time.Duration) (*Authority, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("reading the agents' CA: %w", err)
	}
	return &Authority{certificate: pair.Leaf, key: pair.PrivateKey, roots: poolOf(pair.Leaf), lifetime: lifetime}, nil
}

func poolOf(certificate *x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(certificate)
	return pool
}

// Issue returns a certificate, as DER, for the key of a request that Parse has returned.
func (a *Authority) Issue(id Identity, request *x509.CertificateRequest) ([]byte, error) {
	now := time.Now()
	return x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:  pkix.Name{CommonName: "atoll-agent"},
		DNSNames: []string{AgentHost},
		URIs:     []*url.URL{id.uri()},
		// It is backdated for replicas whose clocks are behind.
		NotBefore: now.Add(-a.lifetime / 1000),
		NotAfter:  now.Add(a.lifetime),
		KeyUsage:  x509.KeyUsageDigitalSignature,
		// Within the tunnel, the agent is the server.
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, a.certificate, request.PublicKey, a.key)
}

// Reasons for which a certificate is refused.
var (
	ErrExpired = errors.New("the agent's certificate has expired")
	ErrForeign = errors.New("the agent's certificate is not for this cluster as it is joined now")
)

// Verify checks that a certificate, as DER, speaks for an identity. Anyone can show one: the caller
// still needs proof of its key.
func (a *Authority) Verify(der []byte, id Identity) (*x509.Certificate, error) {
	certificate, err := x509.ParseCertificate(der)
	if err != nil || certificate.CheckSignatureFrom(a.certificate) != nil ||
		len(certificate.URIs) != 1 || certificate.URIs[0].String() != id.uri().String() {
		return nil, ErrForeign
	}
	if _, err := certificate.Verify(x509.VerifyOptions{Roots: a.roots}); err != nil {
		return nil, ErrExpired
	}
	return certificate, nil
}

// VerifyRenewal checks that a request comes from the holder of a certificate for an identity.
func (a *Authority) VerifyRenewal(request CertificateRequest, id Identity) error {
	certificate, err := a.Verify(request.Certificate, id)
	if err == nil && certificate.CheckSignature(x509.ECDSAWithSHA256, request.Request, request.Signature) != nil {
		return ErrForeign
	}
	return err
}

// Parse returns the PKCS #10 request, if it is signed by a key of the one kind that agents have.
func (r CertificateRequest) Parse() (*x509.CertificateRequest, error) {
	request, err := x509.ParseCertificateRequest(r.Request)
	if err != nil {
		return nil, err
	}
	if key, ok := request.PublicKey.(*ecdsa.PublicKey); !ok || key.Curve != elliptic.P256() {
		return nil, errors.New("its key is not ECDSA on P-256")
	}
	return request, request.CheckSignature()
}

// RenewAt returns when a third of a certificate's life is over. The rest is the outage that it survives.
func RenewAt(certificate *x509.Certificate) time.Time {
	return certificate.NotBefore.Add(certificate.NotAfter.Sub(certificate.NotBefore) / 3)
}

// Enrol spends the one-time token on a certificate for key, which it returns as DER.
func (h Hub) Enrol(ctx context.Context, key crypto.Signer, token string) ([]byte, error) {
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
	if err != nil {
		return nil, err
	}
	return h.ask(ctx, CertificateRequest{Request: request, Token: token})
}

// Renew returns a certificate for key, as DER, on the strength of the present one.
func (h Hub) Renew(ctx context.Context, key crypto.Signer, present tls.Certificate) ([]byte, error) {
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(request)
	signature, err := present.PrivateKey.(crypto.Signer).Sign(rand.Reader, digest[:], crypto.SHA256)
	if err != nil {
		return nil, err
	}
	return h.ask(ctx, CertificateRequest{Request: request, Certificate: present.Leaf.Raw, Signature: signature})
}

func (h Hub) ask(ctx context.Context, request CertificateRequest) ([]byte, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL+CertificatePath, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := h.Client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, Refusal(resp)
	}
	var reply CertificateReply
	err = json.NewDecoder(io.LimitReader(resp.Body, MaxMessage)).Decode(&reply)
	return reply.Certificate, err
}
