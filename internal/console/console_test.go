package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	credentialsreport "github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

func TestACellIsNeverBetterThanWhatWasObserved(t *testing.T) {
	t.Parallel()
	on := func(level report.Level, reason string) func(*report.Placement) {
		return func(p *report.Placement) {
			p.Findings = []report.Finding{{Level: level, Reason: reason, Cluster: "eu-1", Message: "the cause"}}
		}
	}
	for reason, c := range map[string]struct {
		edit func(*report.Placement)
		tone string
	}{
		"a note stops nothing":              {on(report.Note, ""), "ready"},
		"a finding outweighs the counts":    {on(report.Waiting, ""), "waiting"},
		"unreachable is its own state":      {on(report.Trouble, "Unreachable"), "unknown"},
		"a copy is missing":                 {func(p *report.Placement) { p.Clusters[0].Delivered = 3 }, "waiting"},
		"a copy does not work":              {func(p *report.Placement) { p.Clusters[0].Ready = 3 }, "unhealthy"},
		"none of none is not ready":         {func(p *report.Placement) { p.Wanted = map[string]int32{"eu-1": 0} }, "idle"},
		"a leftover is stuck":               {func(p *report.Placement) { p.Clusters = nil; on(report.Trouble, "Refused")(p) }, "trouble"},
		"a replaced cluster has its copies": {func(p *report.Placement) { p.Clusters, p.Retiring = nil, []string{"eu-1"} }, "waiting"},
	} {
		t.Run(reason, func(t *testing.T) {
			f, p := signedIn(t), readyPlacement("web", readyCluster("eu-1"))
			c.edit(&p)
			f.answer(shopAPI+report.StatusPath, report.Status{Placements: []report.Placement{p}})
			f.has(f.get(shop, http.StatusOK), `<a class="cell `+c.tone+`"`, `href="#m-`+c.tone+`"`)
		})
	}
}

func TestAnOpenPageFollowsChangesAndKeepsItsViewWhileTheHubCannotAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := signedIn(t)
		next := f.follow(shop)
		expect := func(want string, phrases ...string) {
			t.Helper()
			name, data := next()
			if name != want {
				t.Fatalf("got the event %s, want %s: %s", name, want, data)
			}
			f.has(data, phrases...)
		}
		expect("view", "Join a cluster first")
		expect("same")
		status := report.Status{Placements: []report.Placement{readyPlacement("web", readyCluster("eu-1"))}}
		f.answer(shopAPI+report.StatusPath, status)
		expect("view", "cell ready")

		f.refuse(shopAPI+report.StatusPath, http.StatusServiceUnavailable, "there is no leader")
		expect("stale", "there is no leader")
		f.lacks(f.get(shop, http.StatusServiceUnavailable), "Join a cluster first")
		f.answer(shopAPI+report.StatusPath, status)
		expect("view", "cell ready")

		f.answer(shopAPI+report.StatusPath, report.Status{Placements: []report.Placement{{Object: nil}}})
		expect("stale", "reading this page failed")

		f.refuse(shopAPI+report.StatusPath, http.StatusForbidden, "your role is gone")
		expect("view", "You may not see this", "your role is gone")
		f.post("/console/sign-out", nil)
		expect("signed-out")
	})
}

func TestAnOpenPageAsksAMemberForItsCapacityOnlyNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, member := signedIn(t), fleetAPI+"/clusters/eu-1/proxy/api/v1/"
		node := func(name string, ready corev1.ConditionStatus) corev1.Node {
			return corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}, Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")},
			}}
		}
		f.answer(fleetAPI+"/clusters/eu-1", readyCluster("eu-1"))
		f.answer(member+"nodes", itemsOf(node("a", corev1.ConditionTrue), node("b", corev1.ConditionFalse)))
		f.answer(member+"pods", json.RawMessage(`{"items":[{"spec":{"nodeName":"a","containers":[{"resources":{"requests":{"cpu":"1"}}}],
			"initContainers":[{"resources":{"requests":{"cpu":"1200m"}}},{"restartPolicy":"Always","resources":{"requests":{"cpu":"500m"}}}]}}]}`))
		next := f.follow(shop + "clusters/eu-1")
		_, page := next()
		f.has(page, "1 of 2 ready", "1.5 of 4 cores")
		f.asked()
		next()
		f.lacks(strings.Join(f.asked(), "\n"), "/proxy/")

		f.answer(member+"nodes", json.RawMessage(`{"items":[{"status":{"allocatable":{"cpu":"1e-999999999"}}}]}`))
		f.has(f.get(shop+"clusters/eu-1", http.StatusOK), "no plausible quantity")
		f.refuse(member+"nodes", http.StatusServiceUnavailable, "the member is down")
		f.has(f.get(shop+"clusters/eu-1", http.StatusOK), "Unknown: the member is down")
	})
}

func TestTextFromUsersAndMembersStaysText(t *testing.T) {
	t.Parallel()
	const markup = `"'><img src=x onerror=alert(1)>`
	f, p := signedIn(t), readyPlacement("web", readyCluster("eu-1"))
	p.Findings = []report.Finding{{Level: report.Trouble, Cluster: "eu-1", Message: markup}}
	p.Copies = []report.Copy{{Object: markup, Name: markup}}
	f.answer(shopAPI+report.StatusPath, report.Status{Placements: []report.Placement{p}})
	f.answer(shopAPI+report.DiffPath, report.Diff{Changes: []report.Change{{After: map[string]any{markup: markup}}}})
	f.answer(shopAPI+report.RolloutHistoryPath, report.History{Revisions: []report.Revision{{Changes: []report.ObjectChange{{Fields: []report.FieldChange{{To: markup}}}}}}})
	f.answer(shopAPI+credentialsreport.ListPath, credentialsreport.List{Identities: []credentialsreport.Identity{{Message: markup}}})
	f.answer(shopAPI+"/api/v1/namespaces/shop/configmaps/web", map[string]any{"data": map[string]string{"page": markup}})
	f.answer(shopAPI+"/api/v1/events", itemsOf(corev1.Event{Message: markup}))
	f.refuse(shopAPI+"/api/v1/pods", http.StatusBadRequest, markup)
	for _, address := range []string{
		shop, shop + "placements/shop/web", shop + "placements/shop/web/eu-1", shop + "rollouts/shop/web", shop + "credentials", shop + "clusters/eu-1",
		shop + "objects/core/v1/configmaps/shop/web", shop + "objects/core/v1/pods", shop + "objects?q=" + url.QueryEscape(markup),
		"/console/w/" + url.PathEscape(markup) + "/", "/console/sign-in?next=" + url.QueryEscape(markup),
	} {
		page := f.get(address, http.StatusOK)
		f.has(page, "&lt;img src=x")
		f.lacks(page, "<img src=x")
	}
}

func TestANameInAnAddressCannotLeadToAnotherPath(t *testing.T) {
	t.Parallel()
	f := signedIn(t)
	for _, address := range []string{shop + "objects/core/v1/pods/shop/web%2Fexec", shop + "clusters/%2E%2E", shop + "objects/core/v1/pods/shop/web?cluster=../.."} {
		f.has(f.get(address, http.StatusBadRequest), "is no name")
	}
	if asked := f.asked(); len(asked) > 0 {
		t.Errorf("the hub was asked %q", asked)
	}
}

func TestSecretValuesAreHiddenUntilAPostAsksForThem(t *testing.T) {
	t.Parallel()
	const value = "c2VjcmV0"
	for kind, content := range map[string]string{
		"Secret":          `"apiVersion":"v1","data":{"password":%q}`,
		"FederatedSecret": `"apiVersion":"types.kubefed.io/v1beta1","spec":{"template":{"stringData":{"password":%q}},"overrides":[{"clusterOverrides":[{"value":%[1]q}]}]}`,
		"Placement":       `"apiVersion":"fleet.atoll.dev/v1alpha1","spec":{"overrides":[{"target":{"kind":"Secret"},"patch":{"data":{"password":%q}}}]}`,
	} {
		f, address := signedIn(t), shop+"objects/core/v1/things/shop/db"
		f.answer(shopAPI+"/api/v1/namespaces/shop/things/db", json.RawMessage(fmt.Sprintf(
			`{"kind":%q,"metadata":{"annotations":{%q:%q}},%s}`, kind, corev1.LastAppliedConfigAnnotation, value, fmt.Sprintf(content, value))))
		hidden := f.get(address, http.StatusOK)
		f.has(hidden, "Show secret values", "(hidden)")
		f.lacks(hidden, value)
		shown := f.post(address, nil).Body.String()
		f.has(shown, value)
		f.lacks(shown, "data-live")
	}
}

func TestAnotherSiteCanWriteNothing(t *testing.T) {
	t.Parallel()
	f := signedIn(t)
	for _, address := range []string{shop + "rollouts/shop/web/undo", shop + "objects/core/v1/secrets/shop/db", "/console/sign-out", "/console/sign-in", "/console/link", "/console/links"} {
		for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://other.example"}}} {
			r := f.request(http.MethodPost, address, url.Values{"token": {goodToken}})
			for name := range header {
				r.Header[name] = header[name]
			}
			if w, asked := f.send(r), f.asked(); w.Code != http.StatusForbidden || len(asked) > 0 {
				t.Errorf("%s with %v answered %d, and asked the hub %q", address, header, w.Code, asked)
			}
		}
	}
	f.get(shop+"rollouts/shop/web/undo", http.StatusNotFound)
	w := f.post(shop+"rollouts/shop/web/undo", nil)
	f.has(strings.Join(f.asked(), "\n"), "POST "+shopAPI+report.RolloutUndoPath)
	f.has(w.Header().Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	f.lacks(w.Header().Get("Content-Security-Policy"), "unsafe")
}

func TestSigningInLeadsOnlyIntoTheConsole(t *testing.T) {
	t.Parallel()
	f := signedIn(t)
	for next, want := range map[string]string{
		shop + "?q=web": shop + "?q=web", "/console/?q=web": "/console/?q=web", "https://other.example/console/": "/console/", "//other.example/../console/x": "/console/",
		"/console/..//other.example": "/console/", `/console/../\other.example`: "/console/", "": "/console/",
	} {
		if got := f.post("/console/sign-in", url.Values{"token": {goodToken}, "next": {next}}).Header().Get("Location"); got != want {
			t.Errorf("%q leads to %q, want %q", next, got, want)
		}
	}
	for token, cause := range map[string]string{"wrong": "does not accept", "two\nlines": "one word", strings.Repeat("x", 1<<17): "64 KiB"} {
		w := f.post("/console/sign-in", url.Values{"token": {token}})
		f.has(w.Body.String(), cause)
		f.lacks(w.Header().Get("Set-Cookie"), "session")
	}
}

func TestStoredSessionsHoldNoCredentialsAndAnOutageSignsNobodyOut(t *testing.T) {
	t.Parallel()
	f := signedIn(t)
	if !f.cookie.Secure || !f.cookie.HttpOnly || f.cookie.Path != "/console/" || len(f.storage.values) != 1 {
		t.Fatalf("the cookie is %v, for %d sessions", f.cookie, len(f.storage.values))
	}
	for key, value := range f.storage.values {
		f.lacks(key+string(value), goodToken, f.cookie.Value)
	}
	f.storage.down = true
	f.has(f.get(shop, http.StatusServiceUnavailable), "etcd is down")
	f.storage.down = false
	f.get(shop, http.StatusOK)
}
