package agent

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/tunnel"
	"github.com/atoll-dev/atoll/internal/tunnel/tunneltest"
)

// member is an API server that has the agent's Secret, and answers all else with the request's headers.
type member struct {
	*httptest.Server
	mu     sync.Mutex
	secret *corev1.Secret
}

func newMember(t *testing.T, settings Settings) *member {
	m := &member{secret: &corev1.Secret{Data: settings.Data()}}
	m.secret.APIVersion, m.secret.Kind, m.secret.Name, m.secret.ResourceVersion = "v1", "Secret", "agent", "1"
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *member) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if !strings.HasSuffix(r.URL.Path, "/secrets/agent") {
		fmt.Fprint(w, r.Header.Get("Authorization"), " as ", r.Header.Get("Impersonate-User"))
		return
	}
	if r.Method == http.MethodPut {
		body, _ := io.ReadAll(r.Body)
		next := &corev1.Secret{}
		if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, next); err != nil || next.ResourceVersion != m.secret.ResourceVersion {
			w.WriteHeader(http.StatusConflict)
			return
		}
		version, _ := strconv.Atoi(next.ResourceVersion)
		m.secret.Data, m.secret.ResourceVersion = next.Data, strconv.Itoa(version+1)
	}
	_ = json.NewEncoder(w).Encode(m.secret)
}

func (m *member) stored(key string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return string(m.secret.Data[key])
}

func (m *member) runAgent(t *testing.T) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		err := Run(t.Context(), Options{
			Member: &rest.Config{Host: m.URL, BearerToken: "the-agents"},
			Secret: types.NamespacedName{Namespace: "kube-system", Name: "agent"}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func settingsFor(hub *tunneltest.Hub) Settings {
	return Settings{URL: hub.URL, CA: hub.CA, Token: tunneltest.Token}
}

// ask sends a request through the hub's line until the outcome is the one wanted, and returns the answer.
func ask(t *testing.T, hub *tunneltest.Hub, want error) (answer string) {
	t.Helper()
	var err error
	await(t, func() bool {
		answer, err = hub.Get(t.Context(), http.Header{"Authorization": {"Bearer the-hubs"}, "Impersonate-User": {"team"}})
		return errors.Is(err, want)
	})
	return answer
}

func await(t *testing.T, condition func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return condition(), nil })
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheAgentPassesRequestsOnWithItsOwnCredentialsAndTellsWhenTheMemberIsDown(t *testing.T) {
	t.Parallel()
	hub := tunneltest.NewHub(t, tunnel.Lifetime)
	m := newMember(t, settingsFor(hub))
	m.runAgent(t)

	if got := ask(t, hub, nil); got != "Bearer the-agents as team" {
		t.Errorf("the member saw %q", got)
	}
	if m.stored(tokenKey) != "" {
		t.Error("the token is still stored")
	}
	m.Close()
	ask(t, hub, tunnel.ErrNoAnswer)
}

func TestTheAgentRenewsItsCertificateWithANewKeyAndOutlivesTheFirst(t *testing.T) {
	t.Parallel()
	hub := tunneltest.NewHub(t, 6*time.Second)
	m := newMember(t, settingsFor(hub))
	m.runAgent(t)
	ask(t, hub, nil)
	firstKey := m.stored(corev1.TLSPrivateKeyKey)
	block, _ := pem.Decode([]byte(m.stored(corev1.TLSCertKey)))
	first, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		t.Fatal(err)
	}

	// The hub closes a tunnel when the certificate that opened it expires.
	await(t, func() bool { return hub.Tunnels.Load() > 1 && time.Now().After(first.NotAfter) })

	ask(t, hub, nil)
	if m.stored(corev1.TLSPrivateKeyKey) == firstKey {
		t.Error("the key was not replaced")
	}
}

func TestAnAgentWhoseFirstAnswerIsLostAsksAgainWithTheSameKey(t *testing.T) {
	t.Parallel()
	hub := tunneltest.NewHub(t, tunnel.Lifetime)
	hub.LoseAnswers.Store(2)
	newMember(t, settingsFor(hub)).runAgent(t)

	ask(t, hub, nil)

	if left := hub.LoseAnswers.Load(); left > 0 {
		t.Errorf("%d answers were not lost", left)
	}
}

func TestTheAgentReachesTheHubThroughAProxy(t *testing.T) {
	t.Parallel()
	hub := tunneltest.NewHub(t, tunnel.Lifetime)
	var passed atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		onward, err := new(net.Dialer).DialContext(r.Context(), "tcp", hub.Listener.Addr().String())
		if err != nil {
			return
		}
		defer onward.Close()
		passed.Add(1)
		w.WriteHeader(http.StatusOK)
		// The server may have read the agent's next byte already.
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		go func() { _, _ = io.Copy(conn, onward) }()
		_, _ = io.Copy(onward, buffered)
	}))
	t.Cleanup(proxy.Close)
	settings := settingsFor(hub)
	settings.ProxyURL = proxy.URL
	newMember(t, settings).runAgent(t)

	ask(t, hub, nil)

	if passed.Load() != 2 {
		t.Errorf("the proxy passed %d connections, want one for the certificate and one for the tunnel", passed.Load())
	}
}

func TestPausesBetweenAttemptsGrowToABound(t *testing.T) {
	delay, least := backoff(), firstRetry
	for attempt := range 20 {
		if got := delay(); got < least || got > least*3/2 {
			t.Fatalf("pause %d is %s, want between %s and half as much again", attempt, got, least)
		}
		least = min(2*least, lastRetry)
	}
}
