package server

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/store"
)

// A replica that does not lead relays some requests to the one that does, before it has authenticated them. The
// leader treats them as if the client had connected to it.

const (
	// relayedHeader holds the client's certificates, or "none". It counts only from a hub administrator's
	// certificate, which is what replicas show each other.
	relayedHeader = "Atoll-Relayed-For"
	// leaderPatience is how long a request waits for there to be a leader.
	leaderPatience = 5 * time.Second
	leaderInterval = 10 * time.Millisecond
)

// ForLeader reports whether only the leader can answer a request to a workspace, because it needs what that alone
// has in memory.
type ForLeader func(ctx context.Context, workspace string, info *request.RequestInfo) bool

// asRelayed returns a request as the replica that relayed it got it, and whether one did.
func (s *Server) asRelayed(r *http.Request) (*http.Request, bool, error) {
	header := r.Header.Get(relayedHeader)
	if header == "" {
		return r, false, nil
	}
	if sender, ok, _ := s.certificates.AuthenticateRequest(r); !ok || !authz.IsHubAdmin(sender.User) {
		return r, false, apierrors.NewUnauthorized("only the hub's replicas may send the header " + relayedHeader)
	}
	r = r.Clone(r.Context())
	r.Header.Del(relayedHeader)
	r.TLS = new(*r.TLS)
	r.TLS.PeerCertificates, r.TLS.VerifiedChains = nil, nil
	if header == "none" {
		return r, true, nil
	}
	chain, err := base64.StdEncoding.DecodeString(header)
	if err == nil {
		r.TLS.PeerCertificates, err = x509.ParseCertificates(chain)
	}
	return r, true, err
}

// needsLeader reports whether this process must not answer a request now. r has the path within the workspace.
func (s *Server) needsLeader(r *http.Request, t target) bool {
	if t.workspace == "" || s.options.Runtime.Leads() || authn.IsHub(r.Context()) {
		return false
	}
	info, err := s.requestInfo.NewRequestInfo(r)
	workspace, _ := s.Directory.Resolve(s.options.Runtime.View(r.Context()), t.workspace)
	return err == nil && s.forLeader(r.Context(), workspace, info)
}

// relay has the leader answer a request. It reports false, having done nothing, if this process has become that.
func (s *Server) relay(w http.ResponseWriter, r *http.Request, relayed bool) bool {
	for deadline := time.Now().Add(leaderPatience); !s.options.Runtime.Leads(); time.Sleep(leaderInterval) {
		if leader := s.options.Runtime.Store().Leader(); leader.Address != "" && leader.Address != s.options.PeerURL && !relayed {
			s.sendTo(leader, w, r)
			return true
		}
		if time.Now().After(deadline) || r.Context().Err() != nil {
			fail(w, r, store.RetryShortly("this needs the hub's leader, and there is none now"))
			return true
		}
	}
	return false
}

func (s *Server) sendTo(leader store.Leader, w http.ResponseWriter, r *http.Request) {
	address, err := url.Parse(leader.Address)
	if err != nil {
		fail(w, r, err)
		return
	}
	// A leader that hangs loses its lease, which ends the request.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func() {
		select {
		case <-leader.Changed:
			cancel()
		case <-ctx.Done():
		}
	}()
	proxy := httputil.ReverseProxy{
		Transport: s.options.Peers, BufferPool: relay.Buffers{}, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(address)
			p.Out.URL.RawQuery, p.Out.Host, p.Out.Header["X-Forwarded-For"] = r.URL.RawQuery, r.Host, r.Header["X-Forwarded-For"]
			p.SetXForwarded()
			p.Out.Header.Set(relayedHeader, certificatesOf(r))
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			why := "the hub's leader at " + leader.Address + " does not answer: " + err.Error()
			if failure, ok := errors.AsType[*net.OpError](err); r.Method == http.MethodGet || ok && failure.Op == "dial" {
				fail(w, r, store.RetryShortly(why))
			} else {
				// It may have been carried out, so the client must decide whether to send it again.
				fail(w, r, apierrors.NewServiceUnavailable(why))
			}
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

func certificatesOf(r *http.Request) string {
	var chain []byte
	for _, certificate := range r.TLS.PeerCertificates {
		chain = append(chain, certificate.Raw...)
	}
	return cmp.Or(base64.StdEncoding.EncodeToString(chain), "none")
}
