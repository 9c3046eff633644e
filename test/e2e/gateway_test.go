package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/atoll-dev/atoll/test/rig"
)

// gateway stands between a hub and a shared member. It sees each request, and can make the member fail
// for that hub alone.
type gateway struct {
	// kubeconfig reaches the member through the gateway, as its admin.
	kubeconfig string
	server     *httptest.Server

	mu     sync.Mutex
	writes []string
	down   bool
	// watches counts those that are open, by resource.
	watches map[string]int
	// stalled is set while writes get no answer, and closed when that ends.
	stalled chan struct{}
}

func newGateway(t *testing.T, member *rig.Member) *gateway {
	t.Helper()
	admin, err := rig.Config(member.Kubeconfig)
	must(t, err)
	target, err := url.Parse(member.URL)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(admin))
	must(t, err)

	g := &gateway{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), watches: map[string]int{}}
	g.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.admit(r)
		if r.URL.Query().Has("watch") {
			g.countWatch(r, 1)
			defer g.countWatch(r, -1)
		}
		proxy.ServeHTTP(w, r)
	}))
	g.server.EnableHTTP2, g.server.Config.ErrorLog = true, proxy.ErrorLog
	g.server.StartTLS()
	t.Cleanup(func() {
		g.fail()
		g.server.Close()
	})

	config, err := clientcmd.LoadFromFile(member.Kubeconfig)
	must(t, err)
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	cluster.Server = g.server.URL
	cluster.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: g.server.Certificate().Raw})
	must(t, clientcmd.WriteToFile(*config, g.kubeconfig))
	return g
}

func (g *gateway) admit(r *http.Request) {
	g.mu.Lock()
	down, stalled := g.down, g.stalled
	if r.Method != http.MethodGet && !down {
		g.writes = append(g.writes, r.Method+" "+r.URL.Path)
	}
	g.mu.Unlock()
	if down {
		panic(http.ErrAbortHandler)
	}
	if r.Method != http.MethodGet && stalled != nil {
		select {
		case <-stalled:
		case <-r.Context().Done():
		}
	}
}

func (g *gateway) countWatch(r *http.Request, change int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.watches[path.Base(r.URL.Path)] += change
}

// openWatches returns the resource of each watch that is open, sorted.
func (g *gateway) openWatches() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var open []string
	for _, resource := range slices.Sorted(maps.Keys(g.watches)) {
		open = append(open, slices.Repeat([]string{resource}, g.watches[resource])...)
	}
	return strings.Join(open, " ")
}

// fail drops every request, those under way too.
func (g *gateway) fail() {
	g.mu.Lock()
	g.down = true
	g.mu.Unlock()
	g.server.CloseClientConnections()
}

// stall leaves writes unanswered, while reads go on.
func (g *gateway) stall() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stalled = make(chan struct{})
}

func (g *gateway) recover() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stalled != nil {
		close(g.stalled)
	}
	g.down, g.stalled = false, nil
}

// takeWrites returns the writes since it was last called, each as a method and a path.
func (g *gateway) takeWrites() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	writes := g.writes
	g.writes = nil
	return writes
}
