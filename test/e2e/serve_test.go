package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/test/rig"
)

// request sends a request with a shell's credentials to a path under the hub's URL.
func (s *shell) request(method, path, body string) (int, string) {
	s.t.Helper()
	return send(s.t, s.config(), method, s.hub.URL+path, body)
}

// anonymously gets a URL of the hub without credentials.
func (s *shell) anonymously(url string) (int, string) {
	s.t.Helper()
	return send(s.t, rest.AnonymousClientConfig(s.config()), http.MethodGet, url, "")
}

func send(t *testing.T, config *rest.Config, method, url, body string) (int, string) {
	t.Helper()
	client, err := rest.HTTPClientFor(config)
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(answer)
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// servedCertificate returns the certificate that a hub shows a client which asks for no name.
func servedCertificate(t *testing.T, hub *rig.Hub) string {
	t.Helper()
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}
	connection, err := dialer.DialContext(t.Context(), "tcp", strings.TrimPrefix(hub.URL, "https://"))
	must(t, err)
	defer connection.Close()
	return string(connection.(*tls.Conn).ConnectionState().PeerCertificates[0].Raw)
}

func TestARestartKeepsCertificatesTokensAndEqualNamesApart(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{})
	root := inWorkspace(t, hub, "root", "")
	a := root.child("a")
	workspaces := []*shell{root, a, root.child("a-b"), a.child("b")}
	for _, s := range workspaces {
		s.kubectl("create", "configmap", "same", "--from-literal=in="+s.path)
	}
	account := inWorkspace(t, hub, a.path, a.kubectl("create", "token", "default"))
	certificate, defaultUID := servedCertificate(t, hub), a.get("serviceaccount/default", ".metadata.uid")
	admin := &shell{t: t, kubeconfig: hub.Kubeconfig}
	admin.atoll("workspace", "use", "a")

	must(t, hub.Stop())
	must(t, hub.Start(t.Context()))
	hub.Kill()
	must(t, hub.Start(t.Context()))

	for _, s := range workspaces {
		equal(t, "the ConfigMaps of "+s.path, s.kubectl("get", "configmaps", "-A", "-o", "jsonpath={.items[*].data.in}"), s.path)
	}
	equal(t, "the certificate is the same", servedCertificate(t, hub) == certificate, true)
	a.has("serviceaccount/default", ".metadata.uid", defaultUID)
	contains(t, account.kubectl("auth", "whoami"), "system:serviceaccount:default:default")
	equal(t, "the administrator's workspace", admin.atoll("workspace", "use"), "root:a")
	for line := range strings.Lines(hub.Log()) {
		if !strings.HasPrefix(line, "Atoll is serving") && line != "export KUBECONFIG="+hub.Kubeconfig+"\n" {
			t.Errorf("the hub logged: %s", line)
		}
	}
}

func TestServeRefusesWhatItCannotUseAndNamesTheCause(t *testing.T) {
	t.Parallel()
	hub := sharedHub(t)
	serve := func(dir string, flags ...string) result {
		return run(theRig.Atoll(t.Context(), "", append([]string{"serve", "--data-dir", dir, "--listen", "127.0.0.1:0"}, flags...)...))
	}
	serve(hub.DataDir).fails(t, "already in use by another atoll server")
	serve(filepath.Dir(writeFile(t, "format", "99\n"))).fails(t, `has format "99"`)
	misspelt := writeFile(t, "policy", "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None, user: [bob]}]}")
	serve(t.TempDir(), "--audit-log-path=-", "--audit-policy-file="+misspelt).fails(t, `unknown field "user"`)
	for flag, cause := range map[string]string{
		"--listen=" + strings.TrimPrefix(hub.URL, "https://"):          "address already in use",
		"--token-auth-file=" + writeFile(t, "tokens", "only-a-token"):  "line 1",
		"--authentication-config=" + writeFile(t, "authn", "jwt: [\n"): "authentication config",
		"--external-url=http://hub.example":                            "--external-url wants https",
		"--egress-allow=loopback":                                      "loopback",
		"--audit-log-path=-":                                           "--audit-policy-file",
		"--tls-cert-file=missing.crt":                                  "missing.crt",
	} {
		serve(t.TempDir(), flag).fails(t, cause)
	}
}

func TestHealthAndVersionAnswerAnyoneAnywhereAndMetricsOnlyTheHubsAdmin(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	for _, prefix := range []string{"", "/clusters/" + s.path, "/clusters/root:missing"} {
		for _, path := range []string{"/readyz", "/livez", "/version"} {
			code, _ := s.anonymously(s.hub.URL + prefix + path)
			equal(t, prefix+path, code, http.StatusOK)
		}
	}
	code, _ := s.anonymously(s.hub.URL + "/clusters/" + s.path + "/api")
	equal(t, "discovery without credentials", code, http.StatusUnauthorized)

	s.makeAdmin(developer)
	for path, want := range map[string]int{
		"/metrics":                                  http.StatusForbidden,
		"/clusters/" + s.path + "/metrics":          http.StatusNotFound,
		"/clusters/" + s.path + "/debug/pprof/heap": http.StatusNotFound,
	} {
		code, _ := s.as(developer).request(http.MethodGet, path, "")
		equal(t, path, code, want)
	}
	code, _ = s.request(http.MethodGet, "/metrics", "")
	equal(t, "the administrator's metrics", code, http.StatusOK)
}

func TestAnExternalEtcdThatIsDownGives503AndNever404(t *testing.T) {
	t.Parallel()
	etcd, err := theRig.StartEtcd(t.Context(), true)
	must(t, err)
	t.Cleanup(etcd.Kill)
	hub := ownHub(t, rig.HubOptions{Flags: []string{"--etcd-servers=" + etcd.URL}})
	s := inWorkspace(t, hub, "root", "").child("shop")
	s.kubectl("create", "configmap", "kept")
	if _, err := os.Stat(filepath.Join(hub.DataDir, "etcd")); err == nil {
		t.Error("the hub also made an embedded etcd")
	}

	etcd.Kill()
	code, _ := s.request(http.MethodGet, "/clusters/root:shop/api/v1/namespaces/default/configmaps/kept", "")
	equal(t, "a read", code, http.StatusServiceUnavailable)
	code, _ = s.request(http.MethodGet, "/readyz", "")
	// It is 500 until the lease has run out, and then 503.
	equal(t, "readiness fails", code >= http.StatusInternalServerError, true)

	must(t, etcd.Start(t.Context()))
	s.await("configmap/kept", "get", "configmap/kept", "-o", "name")
	s.child("after").kubectl("create", "configmap", "new")
}

func TestTheAuditLogNamesEachEventsWorkspace(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "audit.log")
	policy := writeFile(t, "policy.yaml", "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules:\n- level: Metadata\n  resources: [{resources: [configmaps]}]\n")
	hub := ownHub(t, rig.HubOptions{Flags: []string{"--audit-policy-file=" + policy, "--audit-log-path=" + log}})
	s := inWorkspace(t, hub, "root", "").child("shop")
	s.kubectl("create", "configmap", "audited")
	inWorkspace(t, hub, s.path, "wrong").request(http.MethodGet, "/clusters/root:shop/api/v1/configmaps", "")
	must(t, hub.Stop())

	events := readFile(t, log)
	contains(t, events, `"stage":"RequestReceived"`, `"name":"audited"`, `"code":401`)
	equal(t, "events that name the workspace", strings.Count(events, `"atoll.dev/workspace":"root:shop"`), strings.Count(events, "\n"))
}

func TestTheExternalURLNamesTheHubAndItsCertificateIsReloaded(t *testing.T) {
	t.Parallel()
	first, second := newCertificate(t), newCertificate(t)
	file := writeFile(t, "tls.pem", first.cert+first.key)
	address, err := theRig.FreeAddress(t.Context())
	must(t, err)
	external := "https://" + strings.Replace(address, "127.0.0.1", "localhost", 1)
	hub := ownHub(t, rig.HubOptions{Flags: []string{"--listen=" + address, "--external-url=" + external, "--tls-cert-file=" + file}})
	hub.URL = external
	root := inWorkspace(t, hub, "root", "")
	shop := root.child("shop")

	contains(t, readFile(t, hub.Kubeconfig), external+"/clusters/root")
	root.has("workspace/shop", ".spec.URL", external+"/clusters/root:shop")
	_, issuer := shop.request(http.MethodGet, "/clusters/root:shop/.well-known/openid-configuration", "")
	contains(t, issuer, `"issuer":"`+external+"/clusters/")
	equal(t, "the given certificate is served", servedCertificate(t, hub) == first.der, true)

	must(t, os.Rename(writeFile(t, "tls.pem", second.cert+second.key), file))
	eventually(t, func() error {
		if servedCertificate(t, hub) != second.der {
			return fmt.Errorf("the old certificate is still served")
		}
		return nil
	})
	root.kubectl("get", "workspace/shop")
}
