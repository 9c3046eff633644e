package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

// visitor uses a hub's console as a browser without scripts would.
type visitor struct {
	t      *testing.T
	hub    *rig.Hub
	client *http.Client
}

func newVisitor(t *testing.T, hub *rig.Hub, otherCAs ...string) visitor {
	t.Helper()
	ca, err := os.ReadFile(filepath.Join(hub.DataDir, "pki", "ca.crt"))
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(append(ca, strings.Join(otherCAs, "\n")...))
	jar, err := cookiejar.New(nil)
	must(t, err)
	client := &http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	t.Cleanup(client.CloseIdleConnections)
	return visitor{t, hub, client}
}

// console returns a visitor who has opened the link of "atoll console".
func (s *shell) console(flags ...string) visitor {
	s.t.Helper()
	r := newVisitor(s.t, s.hub)
	r.openLink(s.atoll(append([]string{"console"}, flags...)...), http.StatusOK)
	return r
}

// page returns the path of one of the workspace's pages, under /console/.
func (s *shell) page(path string) string { return "w/" + s.path + "/" + path }

func (r visitor) openLink(link string, code int) string {
	r.t.Helper()
	return r.send("link", url.Values{"secret": {strings.TrimPrefix(link, r.hub.URL+"/console/link#")}}, code)
}

func (r visitor) read(path string) string {
	r.t.Helper()
	return r.send(path, nil, http.StatusOK)
}

var htmlTag = regexp.MustCompile(`<[^>]*>`)

// send gets a page, or posts a form to it, and returns the words of the answer.
func (r visitor) send(path string, form url.Values, code int) string {
	r.t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.hub.URL+"/console/"+path, strings.NewReader(form.Encode()))
	must(r.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := r.client.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(r.t, err)
	text := words(html.UnescapeString(htmlTag.ReplaceAllString(string(body), " ")))
	if response.StatusCode != code {
		r.t.Fatalf("%s %s answered %d, want %d: %s", method, path, response.StatusCode, code, text)
	}
	return text
}

// await reads a page until it has the phrases.
func (r visitor) await(path string, phrases ...string) {
	r.t.Helper()
	eventually(r.t, func() error { return lacksAny(r.read(path), phrases...) })
}

func TestTheConsoleHasItsUsersRightsAndNoOthers(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.joinChild("eu-1")
	s.apply(documents(passwordYAML("swordfish"), configMapYAML("note", "text: hello"), stagedYAML("", "")))
	s.awaitPhase("Complete")
	s.kubectl("create", "rolebinding", "look", "--clusterrole=view", "--user="+developer)
	secret, cell, rollout := s.page("objects/core/v1/secrets/default/login"), s.page("placements/default/app/eu-1"), s.page("rollouts/default/app")

	// The admin's kubeconfig has a certificate, which no browser is given.
	admin, link := newVisitor(t, s.hub), s.atoll("console")
	contains(t, admin.read(s.page("")), "Sign in", "Bearer token")
	contains(t, admin.openLink(link, http.StatusOK), "1 placement on 1 cluster")
	contains(t, newVisitor(t, s.hub).openLink(link, http.StatusUnauthorized), "has been used")
	contains(t, admin.read(cell), "secret default/login Delivered", "No copy that you may read differs")
	contains(t, admin.read(secret+"?cluster=eu-1"), "on cluster eu-1", "password: (hidden)")
	equal(t, "the password shows unasked", strings.Contains(admin.read(secret), "swordfish"), false)
	contains(t, admin.send(secret, url.Values{}, http.StatusOK), "password: c3dvcmRmaXNo")

	byToken := newVisitor(t, s.hub)
	byToken.send("sign-in", url.Values{"token": {"wrong"}}, http.StatusUnauthorized)
	contains(t, byToken.send("sign-in", url.Values{"token": {rig.Token(developer)}}, http.StatusOK), developer)
	// The tree folds once other tests have let this user into many workspaces. The page repeats a search, so it is for a part.
	contains(t, byToken.read("?q="+strings.TrimPrefix(s.path, "root:test-")), strings.TrimPrefix(s.path, "root:"))
	viewers := []visitor{byToken, s.console("--as=" + developer)}
	for _, viewer := range viewers {
		contains(t, viewer.read(cell), "configmap default/note Delivered")
		equal(t, "a viewer sees the Secret's copy", strings.Contains(viewer.read(cell), "login"), false)
		contains(t, viewer.send(secret, url.Values{}, http.StatusForbidden), `User "developer" cannot get resource "secrets"`)
		contains(t, viewer.read(rollout), "need the verb update")
		contains(t, viewer.send(rollout+"/pause", url.Values{}, http.StatusForbidden), `User "developer" cannot update`)
		viewer.send("w/"+s.path+":eu-1/", nil, http.StatusForbidden)
	}
	s.kubectl("delete", "rolebinding", "look")
	byToken.send(cell, nil, http.StatusForbidden)
	contains(t, viewers[1].read(""), "You may enter")

	// A service account's token counts in its own workspace, for as long as the account lasts.
	s.kubectl("create", "serviceaccount", "robot")
	token := s.kubectl("create", "token", "robot")
	s.kubectl("create", "clusterrolebinding", "robot", "--clusterrole=view", "--serviceaccount=default:robot")
	contains(t, byToken.send("sign-in", url.Values{"token": {token}, "workspace": {s.path}}, http.StatusOK), "default/ app")
	contains(t, byToken.send("w/root/", nil, http.StatusForbidden), "are good in workspace "+s.path)
	s.kubectl("delete", "serviceaccount", "robot")
	contains(t, byToken.read(s.page("")), "Bearer token")

	// Signing out ends the session on the hub, and not just in the browser.
	address, err := url.Parse(s.hub.URL + "/console/")
	must(t, err)
	kept := admin.client.Jar.Cookies(address)
	admin.send("sign-out", url.Values{}, http.StatusOK)
	admin.client.Jar.SetCookies(address, kept)
	contains(t, admin.read(cell), "Bearer token")
}

func TestTheConsoleShowsDriftExportsCredentialsAndEvents(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	eu, us, r := s.joinChild("eu-1"), s.joinChild("us-1"), s.console()
	s.apply(documents(configMapYAML("note", "text: wanted"), placementYAML("app", "clusters: {}, resources: [{kind: ConfigMap, name: note}], driftPolicy: Report")))
	s.atoll("status", "--wait")
	for member, text := range map[*shell]string{eu: "european", us: "american"} {
		member.kubectl("patch", "configmap/note", "-p", fmt.Sprintf(`{"data":{"text":%q}}`, text))
	}
	r.await(s.page(""), "2 Needs action")
	cell := r.read(s.page("placements/default/app/eu-1"))
	contains(t, cell, "configmap default/note Drifted", "- text: european + text: wanted")
	equal(t, "the cell tells of another cluster", strings.Contains(cell, "american") || strings.Contains(cell, "us-1"), false)

	us.apply(documents(configMapYAML("taken", "text: theirs"), passwordYAML("theirs")))
	s.apply(documents(configMapYAML("taken", "text: ours"), passwordYAML("ours"),
		placementYAML("other", "clusters: {names: [us-1]}, resources: [{kind: ConfigMap, name: taken}, {kind: Secret, name: login}]")))
	r.await(s.page("placements/default/other/us-1"), "configmap default/taken Conflict", "secret default/login Conflict", "is not this workspace's copy", "- text: theirs + text: ours")
	us.has("configmap/taken", ".data.text", "theirs")
	equal(t, "the difference has a Secret's value", strings.Contains(r.read(s.page("placements/default/other/us-1")), "dGhlaXJz"), false)
	for query, conflicts := range map[string]int{"": 2, "&brief=true": 1} {
		_, status := send(t, s.config(), http.MethodGet, s.config().Host+"/atoll/status?name=other"+query, "")
		contains(t, status, `"placements"`)
		equal(t, "the conflicts with "+query, strings.Count(words(status), `"level": "Trouble", "reason": "Conflict"`), conflicts)
	}

	s.apply(documents(
		fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: ClusterGrant, metadata: {name: lent}, spec: {clusters: {names: [eu-1]}, workspaces: {paths: ["%s:team"]}, namespaces: [team]}}`, s.path),
		cloudAccountYAML("default", "platform: AWS, mode: Manual"), requestYAML("uploads", "default", readsS3),
		`{apiVersion: v1, kind: Event, metadata: {name: seen}, involvedObject: {kind: ConfigMap, namespace: default, name: note}, reason: Noticed, message: someone looked}`,
	))
	contains(t, r.read(s.page("clusters/eu-1")), "eu-1 Ready", "No nodes", "default/app Needs action", "lent", s.path+":team")
	contains(t, r.read(s.page("clusters/us-1")), "Nothing is lent")
	r.await(s.page("credentials"), "default/uploads workspace", "Manual", "default")
	contains(t, r.read(s.page("objects?q=cm")), "ConfigMap")
	contains(t, r.read(s.page("objects/core/v1/configmaps?namespace=default")), "Name Namespace Data Age", "note default 1")
	contains(t, r.read(s.page("objects/core/v1/configmaps/default/note")), "text: wanted", "Noticed someone looked", "is delivered to 0 of 2 clusters")

	s.atoll("api", "export", "greetings", "-f", "../../examples/provider/greetings.yaml", "--claim", "configmaps=create")
	eu.atoll("api", "bind", s.path+":greetings", "--accept-claims")
	us.atoll("api", "bind", s.path+":greetings", "--reject-claims")
	r.await(s.page("apis/greetings"), "configmaps create 1 of 2 consumers", eu.path+" Bound 1 of 1", "0 of 1 configmaps")
	contains(t, r.read(s.page("apis")), "greetings Served greetings.example.atoll.dev configmaps")
	contains(t, r.read(eu.page("apis")), "greetings Bound "+s.path+":greetings")
}
