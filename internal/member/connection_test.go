package member_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/member"
)

// endpoint is a server whose answers a test can change.
type endpoint struct {
	*httptest.Server
	handler atomic.Pointer[http.HandlerFunc]
}

func newEndpoint(t *testing.T, handler http.HandlerFunc) *endpoint {
	e := &endpoint{}
	e.handler.Store(&handler)
	e.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*e.handler.Load())(w, r) }))
	e.Config.ErrorLog = log.New(io.Discard, "", 0)
	e.StartTLS()
	t.Cleanup(e.Close)
	return e
}

func (e *endpoint) become(handler http.HandlerFunc) { e.handler.Store(&handler) }

func (e *endpoint) address() member.Address {
	return member.Address{Endpoint: e.URL, CABundle: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: e.Certificate().Raw}))}
}

// cluster answers as the cluster with an ID, to the bearer of a token.
func cluster(id, token string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "who is "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		_, _ = fmt.Fprintf(w, `{"metadata": {"uid": %q}, "gitVersion": "v1.37.2"}`, id)
	}
}

// watched is a Connection whose changes of health a test can wait for.
type watched struct {
	*member.Connection
	t       *testing.T
	changes chan member.Health
}

func connect(t *testing.T, address member.Address, allow ...string) *watched {
	t.Helper()
	dialer, err := egress.NewDialer(allow, nil)
	if err != nil {
		t.Fatal(err)
	}
	w := &watched{t: t, changes: make(chan member.Health, 100)}
	w.Connection, err = member.Connect(t.Context(), dialer, address, member.Credential{Token: "s3cret", Version: "1"}, func(c *member.Connection) {
		health, _ := c.Health()
		w.changes <- health
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return w
}

func (w *watched) request() error {
	req, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.Address().Endpoint+"/api", nil)
	if err != nil {
		return err
	}
	resp, err := w.RoundTrip(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return nil
}

const loopback = "127.0.0.0/8"

func TestRequestsGoOnlyToTheExpectedMember(t *testing.T) {
	server := newEndpoint(t, cluster("eu", "s3cret"))
	conn := connect(t, server.address(), loopback)
	if got, want := <-conn.changes, (member.Health{CredentialVersion: "1", ID: "eu", KubernetesVersion: "v1.37.2"}); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	if err := conn.request(); !errors.Is(err, member.ErrUnavailable) {
		t.Errorf("before any member is expected: got %v, want ErrUnavailable", err)
	}
	conn.Expect("eu")
	if err := conn.request(); err != nil {
		t.Errorf("to the expected member: %v", err)
	}

	server.become(cluster("us", "s3cret"))
	conn.SetCredential(member.Credential{Token: "s3cret", Version: "2"})
	if got := <-conn.changes; got.ID != "us" {
		t.Fatalf("got %+v, want the other cluster's ID", got)
	}
	if err := conn.request(); !errors.Is(err, member.ErrUnavailable) {
		t.Errorf("to another cluster at the endpoint: got %v, want ErrUnavailable", err)
	}
}

func TestARejectedTokenIsNoticedAndANewOneServesTheSameClients(t *testing.T) {
	server := newEndpoint(t, cluster("eu", "s3cret"))
	conn := connect(t, server.address(), loopback)
	conn.Expect("eu")
	<-conn.changes

	server.become(cluster("eu", "renewed"))
	if err := conn.request(); err == nil {
		t.Fatal("the old token still works")
	}
	if got := <-conn.changes; got.Fault != member.TokenRejected {
		t.Fatalf("got %+v, want a rejected token", got)
	}
	conn.SetCredential(member.Credential{Token: "renewed", Version: "2"})
	if got := <-conn.changes; got.Fault != member.NoFault || got.CredentialVersion != "2" {
		t.Fatalf("got %+v, want health with the new token", got)
	}
	if err := conn.request(); err != nil {
		t.Errorf("with the new token: %v", err)
	}
}

func TestAMemberThatReturnsIsFoundWithoutBeingAsked(t *testing.T) {
	server := newEndpoint(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	conn := connect(t, server.address(), loopback)
	if got := <-conn.changes; got.Fault != member.Unreachable {
		t.Fatalf("got %+v, want it unreachable", got)
	}
	server.become(cluster("eu", "s3cret"))
	if got := <-conn.changes; got.ID != "eu" {
		t.Fatalf("got %+v, want it back", got)
	}
}

func TestABusyMemberIsNotDown(t *testing.T) {
	server := newEndpoint(t, cluster("eu", "s3cret"))
	conn := connect(t, server.address(), loopback)
	<-conn.changes
	var refusals atomic.Int32
	throttled := make(chan struct{})
	server.become(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusTooManyRequests)
		if refusals.Add(1) == 2 {
			server.become(cluster("eu", "s3cret"))
			close(throttled)
		}
	})

	conn.SetCredential(member.Credential{Token: "s3cret", Version: "2"})
	<-throttled
	conn.SetCredential(member.Credential{Token: "s3cret", Version: "3"})

	if got := <-conn.changes; got.Fault != member.NoFault {
		t.Errorf("got %+v, want no outage", got)
	}
}

func TestAFailedProbeNamesItsCauseAndRepeatsNothingThatTheEndpointSaid(t *testing.T) {
	healthy := cluster("eu", "s3cret")
	for name, tc := range map[string]struct {
		handler http.HandlerFunc
		spoil   func(*endpoint, *member.Address)
		closed  bool
		fault   member.Fault
		message string
	}{
		"egress":      {handler: healthy, closed: true, fault: member.EgressRefused, message: "--egress-allow"},
		"wrong token": {handler: cluster("eu", "other"), fault: member.TokenRejected, message: "does not accept the token"},
		"redirect":    {handler: http.RedirectHandler("/s3cret", http.StatusFound).ServeHTTP, fault: member.Unreachable, message: "redirect"},
		"web server":  {handler: func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>s3cret") }, fault: member.Unreachable, message: "not that of a Kubernetes API"},
		"endless ID":  {handler: cluster(strings.Repeat("x", 1000), "s3cret"), fault: member.Unreachable, message: "not that of a Kubernetes API"},
		"wrong name":  {handler: healthy, spoil: func(_ *endpoint, a *member.Address) { a.ServerName = "eu.test" }, fault: member.Untrusted, message: "not eu.test"},
		"unknown CA":  {handler: healthy, spoil: func(_ *endpoint, a *member.Address) { a.CABundle = "" }, fault: member.Untrusted, message: "not in the CA bundle"},
		"down":        {handler: healthy, spoil: func(e *endpoint, _ *member.Address) { e.Close() }, fault: member.Unreachable, message: "connection refused"},
	} {
		t.Run(name, func(t *testing.T) {
			server := newEndpoint(t, tc.handler)
			address, allow := server.address(), []string{loopback}
			if tc.spoil != nil {
				tc.spoil(server, &address)
			}
			if tc.closed {
				allow = nil
			}
			got := <-connect(t, address, allow...).changes
			if got.Fault != tc.fault || !strings.Contains(got.Message, tc.message) || strings.Contains(got.Message, "s3cret") {
				t.Errorf("got %+v, want fault %d with %q", got, tc.fault, tc.message)
			}
		})
	}
}
