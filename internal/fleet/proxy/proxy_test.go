package proxy

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

func TestARequestNeedsTheRightsThatTheMemberWouldAskOfTheCaller(t *testing.T) {
	const shop, rbac = "/api/v1/namespaces/shop/", "/apis/rbac.authorization.k8s.io/v1/"
	for _, c := range []struct{ method, path, contentType, want string }{
		{"GET", "", "", "get /"},
		{"GET", "/metrics", "", "get /metrics"},
		{"GET", "/api/v1/pods?watch=1", "", "watch pods"},
		{"GET", shop + "pods/web/log", "", "get shop/pods/web/log"},
		{"GET", shop + "pods/web/exec?command=sh", "", "get shop/pods/web/exec, create shop/pods/web/exec"},
		{"GET", shop + "services/web/proxy/a/", "", "get shop/services/web/proxy"},
		{"GET", shop + "pods/web%2Fportforward", "", "get shop/pods/web/portforward, create shop/pods/web/portforward"},
		{"DELETE", shop + "pods", "", "deletecollection shop/pods"},
		{"PATCH", shop + "secrets/a", "application/merge-patch+json", "patch shop/secrets/a"},
		{"PATCH", shop + "secrets/a", "application/apply-patch+yaml", "patch shop/secrets/a, create shop/secrets/a"},
		{"POST", rbac + "namespaces/shop/rolebindings", "", "create shop/rolebindings, bind shop/roles, bind shop/clusterroles"},
		{"PUT", rbac + "clusterroles/view", "", "update clusterroles/view, escalate clusterroles"},
		{"DELETE", rbac + "clusterroles/view", "", "delete clusterroles/view"},
		{"PUT", "/apis/certificates.k8s.io/v1/certificatesigningrequests/a/approval", "", "update certificatesigningrequests/a/approval, approve signers"},
		{"GET", shop + "/secrets", "", "refused"},
		{"GET", shop + "pods/./secrets", "", "refused"},
		{"GET", shop + "pods/%2E%2E/secrets", "", "refused"},
		{"GET", "/atoll/status", "", "refused"},
	} {
		r := httptest.NewRequestWithContext(t.Context(), c.method, fleetv1.ProxyPath("eu-1")+c.path, nil)
		r.Header.Set("Content-Type", c.contentType)
		if got := describeRights(t, r); got != c.want {
			t.Errorf("%s %s needs %q, want %q", c.method, c.path, got, c.want)
		}
	}
}

func describeRights(t *testing.T, r *http.Request) string {
	inner, err := innerRequest(r, "eu-1")
	if err != nil {
		return "refused"
	}
	needed, err := rightsFor(inner)
	if err != nil {
		t.Fatal(err)
	}
	var rights []string
	for _, a := range needed {
		if a.ResourceRequest {
			a.Path = path.Join(a.Namespace, a.Resource, a.Name, a.Subresource)
		}
		rights = append(rights, a.Verb+" "+a.Path)
	}
	return strings.Join(rights, ", ")
}

func TestTheMemberIsToldOnlyWhatTheHubKnowsOfTheCaller(t *testing.T) {
	const extra, caller = "Impersonate-Extra-Fleet.atoll.dev%2fcaller", "sso:Zo%C3%AB%0D%0AImpersonate-Group:%20x"
	for reason, c := range map[string]struct {
		account account
		want    http.Header
	}{
		"the account is impersonated": {
			account{Username: "hub", Groups: []string{"ops"}},
			http.Header{"User-Agent": {"kubectl"}, extra: {caller}, "Impersonate-User": {"hub"}, "Impersonate-Group": {"ops"}},
		},
		"the account may not impersonate": {account{}, http.Header{"User-Agent": {"kubectl atoll-caller/" + caller}}},
	} {
		header := http.Header{
			"User-Agent": {"kubectl"}, "Authorization": {"Bearer x"}, "Cookie": {"x"}, "X-Remote-User": {"x"},
			"Impersonate-Group": {"system:masters"}, "Impersonate-Uid": {"x"}, extra: {"x"},
		}
		c.account.present(header, "sso:Zoë\r\nImpersonate-Group: x")
		if diff := cmp.Diff(c.want, header); diff != "" {
			t.Errorf("when %s:\n%s", reason, diff)
		}
	}
}

func FuzzAMemberIsAskedForThePathThatWasAuthorized(f *testing.F) {
	for _, seed := range []string{"", "/api/v1/namespaces/shop/pods/web/exec", "/api/v1/watch/namespaces/a%2Fb", "/apis//x", "/api/%2e%2e/", "x/y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, suffix string) {
		outer, err := url.ParseRequestURI(fleetv1.ProxyPath("eu-1") + suffix)
		if err != nil {
			return
		}
		inner, err := innerRequest(&http.Request{Method: http.MethodGet, URL: outer}, "eu-1")
		if err != nil {
			return
		}
		needed, err := rightsFor(inner)
		if err != nil {
			return
		}
		sent, err := url.ParseRequestURI(inner.URL.RequestURI())
		if err != nil || sent.Path != needed[0].Path || path.Clean("/"+sent.Path) != "/"+strings.Trim(sent.Path, "/") {
			t.Errorf("%q was authorized, and the member reads %v (%v)", needed[0].Path, sent, err)
		}
	})
}
