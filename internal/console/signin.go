package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	consolev1 "github.com/atoll-dev/atoll/api/console/v1"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/console/session"
)

const (
	signInPath    = consolev1.Path + "sign-in"
	linkPath      = consolev1.Path + "link"
	sessionCookie = "__Secure-atoll-session"
	// serviceAccounts starts the name of each.
	serviceAccounts = "system:serviceaccount:"
)

// signInForm is the page that offers the ways in.
type signInForm struct {
	OIDC                     bool
	Next, Workspace, Problem string
}

func (c *console) showSignIn(w http.ResponseWriter, r *http.Request) {
	c.offerSignIn(w, r, nil)
}

// offerSignIn shows the form, with why the last attempt failed.
func (c *console) offerSignIn(w http.ResponseWriter, r *http.Request, failed error) {
	code := http.StatusOK
	if failed != nil {
		code = codeOf(failed)
	}
	form := signInForm{OIDC: c.Login != nil, Next: r.FormValue("next"), Workspace: r.FormValue("workspace"), Problem: problem(failed)}
	c.templates.write(w, code, frame{Title: "Sign in", Page: form, template: "sign-in"})
}

func (c *console) signInByToken(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		c.offerSignIn(w, r, refusal(http.StatusBadRequest, "reading the form, which may have %d KiB: %v", maxForm>>10, err))
		return
	}
	token := strings.TrimSpace(r.PostFormValue("token"))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		c.offerSignIn(w, r, refusal(http.StatusBadRequest, "a token is one word of printable ASCII; paste it alone"))
		return
	}
	s, err := c.identify(r, session.Session{Header: bearer(token), Home: strings.TrimSpace(r.PostFormValue("workspace"))})
	c.admit(w, r, s, r.PostFormValue("next"), err)
}

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

// identify has the hub say whose credentials a session has.
func (c *console) identify(r *http.Request, s session.Session) (_ session.Session, err error) {
	ctx, cancel := context.WithTimeout(r.Context(), loadTimeout)
	defer cancel()
	s.Home = cmp.Or(s.Home, corev1alpha1.Root)
	if encoded, _ := json.Marshal(s); len(encoded) > maxForm {
		return s, refusal(http.StatusRequestEntityTooLarge, "credentials may have %d KiB at most", maxForm>>10)
	}
	// Whoever can make up users, by impersonation or as service accounts, gets no more room for that.
	caller := s
	caller.Header = http.Header{"Authorization": s.Header["Authorization"]}
	if s.Owner, err = whoIs(ctx, api{hub: c.Hub, session: caller, browser: r}.workspace(s.Home)); err == nil {
		s.User, err = whoIs(ctx, api{hub: c.Hub, session: s, browser: r}.workspace(s.Home))
	}
	if strings.HasPrefix(s.Owner, serviceAccounts) {
		s.Owner = serviceAccounts + s.Home
	}
	if err != nil && codeOf(err) == http.StatusUnauthorized {
		err = refusal(http.StatusUnauthorized, "workspace %s does not accept these credentials; a service account's token is good only in its own workspace", s.Home)
	}
	return s, err
}

func whoIs(ctx context.Context, a api) (string, error) {
	review := authenticationv1.SelfSubjectReview{TypeMeta: metav1.TypeMeta{APIVersion: authenticationv1.SchemeGroupVersion.String(), Kind: "SelfSubjectReview"}}
	review, err := ask[authenticationv1.SelfSubjectReview](ctx, a, call{
		path: resourcePath(authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews"), "", ""), body: review,
	})
	return review.Status.UserInfo.Username, err
}

// admit ends an attempt to sign in, which has failed unless err is nil.
func (c *console) admit(w http.ResponseWriter, r *http.Request, s session.Session, next string, err error) {
	var secret string
	if err == nil {
		secret, err = c.sessions.Add(r.Context(), s)
	}
	if err != nil {
		c.offerSignIn(w, r, err)
		return
	}
	// The browser forgets its last session. If that cannot be ended now, it expires.
	_, _ = c.sessions.Take(r.Context(), cookie(r, sessionCookie))
	setCookie(w, sessionCookie, secret, sessionLifetime)
	http.Redirect(w, r, landing(next, s.Home), http.StatusSeeOther)
}

// landing returns the page that was asked for if that is the console's, and else the first page of a workspace.
func landing(next, workspace string) string {
	address, _, _ := strings.Cut(next, "?")
	switch {
	case strings.HasPrefix(next, consolev1.Path) && strings.HasPrefix(path.Clean(address)+"/", consolev1.Path) && !strings.Contains(address, `\`):
		return next
	case workspace == corev1alpha1.Root:
		return consolev1.Path
	}
	return place(workspace).Fleet()
}

func (c *console) signOut(w http.ResponseWriter, r *http.Request) {
	if _, err := c.sessions.Take(r.Context(), cookie(r, sessionCookie)); err != nil && !errors.Is(err, session.ErrUnknown) {
		c.templates.write(w, codeOf(err), frame{Title: "Still signed in", Page: failure{"You are still signed in", err.Error(), "Go back and try again."}, template: "failure"})
		return
	}
	setCookie(w, sessionCookie, "", -time.Second)
	http.Redirect(w, r, signInPath, http.StatusSeeOther)
}

// makeLink answers an API client with a link to a session that has the client's own credentials.
func (c *console) makeLink(w http.ResponseWriter, r *http.Request) {
	s := session.Session{Header: http.Header{}, Home: r.URL.Query().Get(consolev1.WorkspaceParameter)}
	for name, values := range r.Header {
		if name == "Authorization" || strings.HasPrefix(name, "Impersonate-") {
			s.Header[name] = values
		}
	}
	if r.TLS != nil {
		for _, certificate := range r.TLS.PeerCertificates {
			s.Certificates = append(s.Certificates, certificate.Raw)
		}
	}
	var secret string
	s, err := c.identify(r, s)
	if err == nil {
		secret, err = c.links.Add(r.Context(), s)
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(codeOf(err))
		_ = json.NewEncoder(w).Encode(metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(codeOf(err)), Message: err.Error(),
		})
		return
	}
	_ = json.NewEncoder(w).Encode(consolev1.Link{Path: linkPath + "#" + secret, User: s.User, Expires: metav1.NewTime(time.Now().Add(linkLifetime))})
}

// showLink is the page whose script posts the link's fragment. So no log has the secret, and no preview spends it.
// A user who is signed in already is asked first.
func (c *console) showLink(w http.ResponseWriter, r *http.Request) {
	present, _ := c.sessions.Get(r.Context(), cookie(r, sessionCookie))
	c.templates.write(w, http.StatusOK, frame{Title: "Signing in", Page: present.User, template: "link"})
}

func (c *console) signInByLink(w http.ResponseWriter, r *http.Request) {
	s, err := c.links.Take(r.Context(), r.PostFormValue("secret"))
	if errors.Is(err, session.ErrUnknown) {
		err = refusal(http.StatusUnauthorized, `this link has been used, or has expired; "atoll console" prints a new one`)
	}
	c.admit(w, r, s, "", err)
}

func cookie(r *http.Request, name string) string {
	if found, err := r.Cookie(name); err == nil {
		return found.Value
	}
	return ""
}

// setCookie keeps to the console's path, since the hub passes some API requests on to tenants' servers.
func setCookie(w http.ResponseWriter, name, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: consolev1.Path, MaxAge: int(lifetime.Seconds()), Secure: true, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}
