package e2e

import (
	"bufio"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"
	jose "gopkg.in/go-jose/go-jose.v2"
	"gopkg.in/go-jose/go-jose.v2/jwt"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/test/rig"
)

// provider is an OIDC provider at which one user is always signed in. Its first ID token is about to expire.
type provider struct {
	url, ca   string
	key       *rsa.PrivateKey
	challenge atomic.Value
	refreshes atomic.Int32
}

func newProvider(t *testing.T) *provider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	certificate := newCertificate(t)
	p := &provider{key: key, ca: certificate.cert}
	p.url = certificate.serve(t, p).URL
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	reply, url := json.NewEncoder(w).Encode, "https://"+r.Host
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		_ = reply(map[string]string{"issuer": url, "jwks_uri": url + "/keys", "authorization_endpoint": url + "/authorize", "token_endpoint": url + "/token", "device_authorization_endpoint": url + "/device"})
	case "/keys":
		_ = reply(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &p.key.PublicKey, Algorithm: "RS256"}}})
	case "/authorize":
		p.challenge.Store(r.FormValue("code_challenge"))
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+r.FormValue("state"), http.StatusFound)
	case "/device":
		_ = reply(map[string]any{"device_code": "granted", "user_code": "ABCD", "verification_uri": url, "interval": 1})
	case "/token":
		p.serveToken(w, r)
	}
}

func (p *provider) serveToken(w http.ResponseWriter, r *http.Request) {
	lifetime := time.Hour
	switch r.FormValue("grant_type") {
	case "refresh_token":
		p.refreshes.Add(1)
	case "authorization_code":
		if oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.challenge.Load() {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		lifetime = 10 * time.Second
	}
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: p.key}, nil)
	token, _ := jwt.Signed(signer).Claims(map[string]any{
		"iss": "https://" + r.Host, "aud": "atoll", "sub": "newcomer", "groups": []string{"shop"}, "exp": time.Now().Add(lifetime).Unix(),
	}).CompactSerialize()
	_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "unused", "token_type": "Bearer", "id_token": token, "refresh_token": "again"})
}

func (p *provider) authenticationConfig(t *testing.T) string {
	return writeFile(t, "authn.yaml", fmt.Sprintf(`apiVersion: apiserver.config.k8s.io/v1
kind: AuthenticationConfiguration
jwt:
- issuer: {url: %q, audiences: [atoll], certificateAuthority: %q}
  claimMappings: {username: {claim: sub, prefix: "sso:"}, groups: {claim: groups, prefix: "sso:"}}
`, p.url, p.ca))
}

// signIn runs atoll login, and plays the browser.
func (p *provider) signIn(s *shell, args ...string) {
	s.t.Helper()
	cmd := theRig.Atoll(s.t.Context(), s.kubeconfig, append([]string{"login"}, args...)...)
	// With nothing on the PATH, it opens no real browser.
	cmd.Env = append(cmd.Env, "PATH=")
	prompt, err := cmd.StderrPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	var said string
	for lines := bufio.NewScanner(prompt); lines.Scan(); said += lines.Text() + "\n" {
		if address := strings.TrimSpace(lines.Text()); strings.HasPrefix(address, p.url) {
			send(s.t, &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: []byte(p.ca)}}, http.MethodGet, address, "")
		}
	}
	if err := cmd.Wait(); err != nil {
		s.t.Fatalf("login: %v\n%s", err, said)
	}
}

func TestLoginGivesANewTeammateAKubeconfigThatRenewsItsToken(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	hub := ownHub(t, rig.HubOptions{Flags: []string{"--authentication-config=" + p.authenticationConfig(t)}})
	shop := inWorkspace(t, hub, "root", "").child("shop")
	shop.kubectl("create", "rolebinding", "team", "--clusterrole=edit", "--group=sso:shop")
	ca := "--certificate-authority=" + filepath.Join(hub.DataDir, "pki", "ca.crt")
	newcomer := &shell{t: t, kubeconfig: filepath.Join(t.TempDir(), "config")}
	newcomer.tryAtoll("login", hub.URL).fails(t, "--certificate-authority")

	p.signIn(newcomer, hub.URL, ca)
	contains(t, newcomer.kubectl("auth", "whoami"), "sso:newcomer")
	contains(t, newcomer.atoll("workspace", "list"), "shop")
	newcomer.atoll("workspace", "use", "shop")
	newcomer.kubectl("create", "configmap", "hello")
	equal(t, "renewals", p.refreshes.Load(), 1)

	p.signIn(newcomer, hub.URL+"/clusters/root:shop", ca, "--device", "--context=remote")
	newcomer.kubectl("get", "configmap/hello", "--context=remote")

	// The console signs in at the same provider, returns to the page that was asked for, and renews the token once.
	browser := newVisitor(t, hub, p.ca)
	contains(t, browser.read(shop.page("")), "Sign in with your identity provider")
	contains(t, browser.send("callback?code=granted&state=", nil, http.StatusBadRequest), "did not start that sign-in")
	contains(t, browser.read("oidc?next=/console/"+shop.page("objects/core/v1/configmaps/default/hello")), "sso:newcomer", "name: hello")
	contains(t, browser.read(""), "You may enter 2 workspaces")
	equal(t, "renewals", p.refreshes.Load(), 2)

	shop.tryAtoll("login", hub.URL, ca, "--context=atoll").fails(t, `already has an entry named "atoll"`)

	plain := sharedHub(t)
	newcomer.tryAtoll("login", plain.URL, "--certificate-authority="+filepath.Join(plain.DataDir, "pki", "ca.crt")).fails(t, "no OIDC provider")
}
