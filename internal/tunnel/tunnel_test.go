package tunnel_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/atoll-dev/atoll/internal/tunnel"
	"github.com/atoll-dev/atoll/internal/tunnel/tunneltest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func issue(authority *tunnel.Authority, id tunnel.Identity) tls.Certificate {
	key := newKey()
	der := must(authority.Issue(id, &x509.CertificateRequest{PublicKey: key.Public()}))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

func clientOf(hub *tunneltest.Hub) tunnel.Hub { return tunnel.Hub{URL: hub.URL, Client: hub.Client()} }

// connect opens a tunnel whose agent answers with its version.
func connect(t *testing.T, hub *tunneltest.Hub, version string) net.Listener {
	streams := must(clientOf(hub).Connect(t.Context(), issue(hub.Authority, hub.Identity), version))
	t.Cleanup(func() { _ = streams.Close() })
	go func() {
		_ = http.Serve(streams, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, version) }))
	}()
	return streams
}

func awaitAnswer(t *testing.T, hub *tunneltest.Hub, want string) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		got, _ := hub.Get(ctx, http.Header{})
		return got == want && hub.Line.AgentVersion() == want, nil
	})
	if err != nil {
		t.Fatalf("agent %s does not answer: %v", want, err)
	}
}

func TestTheNewestTunnelIsUsedAndAnOlderOneStandsBy(t *testing.T) {
	hub := tunneltest.NewHub(t, tunnel.Lifetime)
	connect(t, hub, "old")
	awaitAnswer(t, hub, "old")
	newer := connect(t, hub, "new")
	awaitAnswer(t, hub, "new")
	_ = newer.Close()
	awaitAnswer(t, hub, "old")
}

func TestACertificateWithoutItsKeyOpensNoTunnelAndRenewsNothing(t *testing.T) {
	hub := tunneltest.NewHub(t, tunnel.Lifetime)
	copied := issue(hub.Authority, hub.Identity)
	copied.PrivateKey = newKey()

	if _, err := clientOf(hub).Connect(t.Context(), copied, "v1"); err == nil || hub.Tunnels.Load() != 0 {
		t.Errorf("connecting gives %v, and %d tunnels", err, hub.Tunnels.Load())
	}
	if _, err := clientOf(hub).Renew(t.Context(), newKey(), copied); err == nil || !strings.Contains(err.Error(), tunnel.ErrForeign.Error()) {
		t.Errorf("renewing gives %v", err)
	}
}

func TestACertificateSpeaksForOneJoinOfOneClusterUntilItExpires(t *testing.T) {
	id := tunnel.Identity{Workspace: "w", Cluster: "c", UID: "u", TokenHash: "h"}
	authority := tunneltest.NewAuthority(t, tunnel.Lifetime)
	own := issue(authority, id).Leaf.Raw
	if _, err := authority.Verify(own, id); err != nil {
		t.Fatal(err)
	}
	for reason, other := range map[string]tunnel.Identity{
		"another workspace":    {Workspace: "x", Cluster: "c", UID: "u", TokenHash: "h"},
		"another cluster":      {Workspace: "w", Cluster: "x", UID: "u", TokenHash: "h"},
		"a re-created cluster": {Workspace: "w", Cluster: "c", UID: "x", TokenHash: "h"},
		"a later join":         {Workspace: "w", Cluster: "c", UID: "u", TokenHash: "x"},
		"no cluster":           {},
	} {
		if _, err := authority.Verify(own, other); !errors.Is(err, tunnel.ErrForeign) {
			t.Errorf("for %s: %v", reason, err)
		}
	}
	if _, err := tunneltest.NewAuthority(t, tunnel.Lifetime).Verify(own, id); !errors.Is(err, tunnel.ErrForeign) {
		t.Errorf("at another hub: %v", err)
	}
	hasty := tunneltest.NewAuthority(t, -time.Minute)
	if _, err := hasty.Verify(issue(hasty, id).Leaf.Raw, id); !errors.Is(err, tunnel.ErrExpired) {
		t.Errorf("after its expiry: %v", err)
	}
}

func TestHubAndAgentNeedOneVersionInCommon(t *testing.T) {
	for offered, agrees := range map[string]bool{"v2.tunnel.atoll.dev, v1.tunnel.atoll.dev": true, "v2.tunnel.atoll.dev": false, "": false} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		r.Header.Set("Sec-WebSocket-Protocol", offered)
		if _, err := tunnel.Offered(r); (err == nil) != agrees {
			t.Errorf("offering %q gives %v", offered, err)
		}
	}
}

func TestARequestWithoutAnAgentFailsAfterAGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, began := &tunneltest.Hub{Line: tunnel.NewLine(t.Context(), func() {})}, time.Now()
		if _, err := hub.Get(t.Context(), http.Header{}); !errors.Is(err, tunnel.ErrNoAgent) || time.Since(began) != 3*time.Second {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}
