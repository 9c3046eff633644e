// Package tunneltest gives tests the hub's end of one cluster's tunnel, without the server.
package tunneltest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/atoll-dev/atoll/internal/tunnel"
)

// Token is the one-time token that a Hub takes.
const Token = "one-time"

// Hub admits the agent of one cluster. Its URL is that cluster's.
type Hub struct {
	*httptest.Server
	CA        []byte
	Authority *tunnel.Authority
	Identity  tunnel.Identity
	Line      *tunnel.Line
	// Tunnels counts those that were opened.
	Tunnels atomic.Int32
	// LoseAnswers is how many certificates it will issue and not send.
	LoseAnswers atomic.Int32

	spentOn atomic.Value
}

// NewHub starts a hub, on loopback, whose certificates last for lifetime.
func NewHub(t *testing.T, lifetime time.Duration) *Hub {
	h := &Hub{
		Authority: NewAuthority(t, lifetime), Line: tunnel.NewLine(t.Context(), func() {}),
		Identity: tunnel.Identity{Workspace: "w", Cluster: "eu-1", UID: "u", TokenHash: "h"},
	}
	h.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve := h.serveTunnel
		if r.URL.Path == tunnel.CertificatePath {
			serve = h.serveCertificate
		}
		if err := serve(w, r); err != nil {
			w.WriteHeader(http.StatusUnauthorized)
			_ = json.NewEncoder(w).Encode(map[string]string{"message": err.Error()})
		}
	}))
	t.Cleanup(h.Close)
	h.CA = pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: h.Certificate().Raw})
	return h
}

// NewAuthority returns an authority with a new key.
func NewAuthority(t *testing.T, lifetime time.Duration) *tunnel.Authority {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "agents"}, key)
	if err != nil {
		t.Fatal(err)
	}
	caPEM, caErr := cert.EncodeCertificates(ca)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	authority, err := tunnel.NewAuthority(caPEM, keyPEM, lifetime)
	if err := errors.Join(caErr, keyErr, err); err != nil {
		t.Fatal(err)
	}
	return authority
}

func (h *Hub) serveTunnel(w http.ResponseWriter, r *http.Request) error {
	offered, err := tunnel.Offered(r)
	if err != nil {
		return err
	}
	certificate, err := h.Authority.Verify(offered, h.Identity)
	if err == nil && h.Line.Accept(w, r, certificate) == nil {
		h.Tunnels.Add(1)
	}
	return err
}

func (h *Hub) serveCertificate(w http.ResponseWriter, r *http.Request) error {
	var asked tunnel.CertificateRequest
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		return err
	}
	request, err := asked.Parse()
	if err != nil {
		return err
	}
	key := tunnel.Hash(request.RawSubjectPublicKeyInfo)
	if asked.Token != Token {
		err = h.Authority.VerifyRenewal(asked, h.Identity)
	} else if !h.spentOn.CompareAndSwap(nil, key) && h.spentOn.Load() != key {
		err = errors.New("the token has been used already")
	}
	if err != nil {
		return err
	}
	certificate, err := h.Authority.Issue(h.Identity, request)
	if err != nil || h.LoseAnswers.Add(-1) >= 0 {
		return err
	}
	return json.NewEncoder(w).Encode(tunnel.CertificateReply{Certificate: certificate})
}

// Get sends a request for the member through the line, and returns the answer's body.
func (h *Hub) Get(ctx context.Context, header http.Header) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+tunnel.MemberHost+"/api", nil)
	if err != nil {
		return "", err
	}
	req.Header = header
	resp, err := h.Line.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}
