package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/test/rig"
)

// awaitLead waits until a replica says that it leads, or that it follows.
func (s *shell) awaitLead(leads bool) {
	s.t.Helper()
	want := fmt.Sprintf("\natoll_leader %d\n", map[bool]int{true: 1}[leads])
	eventually(s.t, func() error {
		r := s.tryKubectl("--server", s.hub.URL, "get", "--raw", "/metrics")
		if !strings.Contains(r.stdout, want) {
			return fmt.Errorf("the metrics lack %q: %s", want, r.stderr)
		}
		return nil
	})
}

func TestAnyReplicaServesAllAndTheNextTakesOverFromAPausedOrStoppedLeader(t *testing.T) {
	t.Parallel()
	etcd, err := theRig.StartEtcd(t.Context(), false)
	must(t, err)
	t.Cleanup(etcd.Kill)
	options := rig.HubOptions{Users: []string{developer}, Flags: []string{rig.AllowLoopback, "--etcd-servers=" + etcd.URL}}
	first := inWorkspace(t, ownHub(t, options), "root", "").child("shop")
	options.Prepare = func(dir string) error {
		return os.CopyFS(filepath.Join(dir, "pki"), os.DirFS(filepath.Join(first.hub.DataDir, "pki")))
	}
	second := inWorkspace(t, ownHub(t, options), first.path, "")
	first.awaitLead(true)
	second.awaitLead(false)

	// The follower relays as the caller, and nobody else can pass for a replica.
	namespace := second.placedNote()
	contains(t, second.atoll("why", "-n", namespace, "configmap/note"), "eu-1")
	browser := newVisitor(t, second.hub)
	browser.openLink(strings.Replace(first.atoll("console"), first.hub.URL, second.hub.URL, 1), http.StatusOK)
	contains(t, browser.read(second.page("")), "1 Ready", "eu-1")
	second.kubectl("create", "rolebinding", "enter", "--clusterrole=view", "--user="+developer)
	second.as(developer).tryKubectl("create", "service", "clusterip", "web", "--tcp=80").fails(t, `User "developer" cannot create`)
	second.kubectl("create", "service", "clusterip", "web", "--tcp=80")
	forging := second.as(developer).config()
	forging.Wrap(func(next http.RoundTripper) http.RoundTripper { return withHeader{next, "Atoll-Relayed-For", "none"} })
	for _, config := range []*rest.Config{forging, rest.AnonymousClientConfig(forging)} {
		code, _ := send(t, config, http.MethodGet, first.hub.URL+"/clusters/root:shop/api", "")
		equal(t, "a request that claims to be relayed", code, http.StatusUnauthorized)
	}

	eu := onMember(t, euMember(t))
	must(t, first.hub.Process().Signal(syscall.SIGSTOP))
	second.deliverNote(namespace, "note", "new")
	second.awaitLead(true)
	must(t, first.hub.Process().Signal(syscall.SIGCONT))
	eventually(t, func() error {
		if !strings.Contains(first.hub.Log(), "Starting over as a follower") {
			return fmt.Errorf("the old leader has not noticed")
		}
		return nil
	})
	first.awaitLead(false)
	first.atoll("status", "--wait")
	eu.await("new", "get", "configmap/note", "-n", namespace, "-o", "jsonpath={.data.text}")

	must(t, second.hub.Stop())
	first.awaitLead(true)
	first.deliverNote(namespace, "note", "last")
	first.has("cluster/eu-1", ".spec.paused", "")
	first.child("after")
}

type withHeader struct {
	next        http.RoundTripper
	name, value string
}

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(h.name, h.value)
	return h.next.RoundTrip(r)
}
