package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	consolev1 "github.com/atoll-dev/atoll/api/console/v1"
	"github.com/atoll-dev/atoll/internal/console/session"
	"github.com/atoll-dev/atoll/internal/issuer"
)

const (
	callbackPath = consolev1.Path + "callback"
	flowCookie   = "__Secure-atoll-sign-in"
	flowLifetime = 10 * time.Minute
	// renewalMargin is how long before its expiry a token is renewed.
	renewalMargin = 30 * time.Second
)

// lazyProvider is discovered on first use, since it need not be up when the hub starts.
type lazyProvider struct {
	found     atomic.Pointer[issuer.Provider]
	searching singleflight.Group
}

func (c *console) discover() (*issuer.Provider, error) {
	if c.Login == nil {
		return nil, refusal(http.StatusNotFound, "this hub has no OIDC provider; its administrator can add one with --authentication-config")
	}
	_, err, _ := c.provider.searching.Do("", func() (any, error) {
		if c.provider.found.Load() != nil {
			return nil, nil
		}
		found, err := issuer.Discover(c.life, *c.Login)
		c.provider.found.Store(found)
		return nil, err
	})
	return c.provider.found.Load(), err
}

func redirectURI(r *http.Request) oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("redirect_uri", "https://"+r.Host+callbackPath)
}

// startOIDC begins the authorization code flow with PKCE. The browser keeps its state, so any replica can finish it.
func (c *console) startOIDC(w http.ResponseWriter, r *http.Request) {
	provider, err := c.discover()
	if err != nil {
		c.offerSignIn(w, r, err)
		return
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	setCookie(w, flowCookie, url.Values{"state": {state}, "verifier": {verifier}, "next": {r.FormValue("next")}}.Encode(), flowLifetime)
	http.Redirect(w, r, provider.Config.AuthCodeURL(state, redirectURI(r), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
}

func (c *console) finishOIDC(w http.ResponseWriter, r *http.Request) {
	flow, _ := url.ParseQuery(cookie(r, flowCookie)) // What is garbled has no state.
	setCookie(w, flowCookie, "", -time.Second)
	var s session.Session
	token, err := c.exchange(r, flow)
	if err == nil {
		s, err = c.identify(r, withToken(s, token))
	}
	c.admit(w, r, s, flow.Get("next"), err)
}

func (c *console) exchange(r *http.Request, flow url.Values) (issuer.Token, error) {
	answer := r.URL.Query()
	switch {
	case flow.Get("state") == "" || answer.Get("state") != flow.Get("state"):
		return issuer.Token{}, refusal(http.StatusBadRequest, "this browser did not start that sign-in, or took too long over it; start again")
	case answer.Has("error"):
		return issuer.Token{}, refusal(http.StatusUnauthorized, "the provider refused: %q", clip(cmp.Or(answer.Get("error_description"), answer.Get("error"))))
	}
	provider, err := c.discover()
	if err != nil {
		return issuer.Token{}, err
	}
	granted, err := provider.Config.Exchange(provider.Context(r.Context()), answer.Get("code"), redirectURI(r), oauth2.VerifierOption(flow.Get("verifier")))
	if err != nil {
		return issuer.Token{}, fmt.Errorf("signing in at the provider: %w", err)
	}
	return provider.Verify(r.Context(), granted)
}

func withToken(s session.Session, token issuer.Token) session.Session {
	s.Header, s.Refresh, s.Expiry = bearer(token.ID), token.Refresh, token.Expiry
	return s
}

func isDue(s session.Session) bool { return s.Refresh != "" && time.Until(s.Expiry) < renewalMargin }

// sessionOf returns a browser's session, with a token that is current if the provider gives one.
func (c *console) sessionOf(ctx context.Context, r *http.Request) (session.Session, error) {
	secret := cookie(r, sessionCookie)
	s, err := c.sessions.Get(ctx, secret)
	if err != nil || !isDue(s) {
		return s, err
	}
	// A refresh token may be good only once, so a renewal is shared, and outlasts the request that began it.
	renewed, err, _ := c.renewals.Do(secret, func() (any, error) { return c.renew(c.life, secret) })
	switch {
	case err == nil:
		return renewed.(session.Session), nil
	case time.Now().Before(s.Expiry):
		return s, nil
	case errors.Is(err, issuer.ErrSignInAgain):
		return s, session.ErrUnknown
	}
	return s, err
}

func (c *console) renew(ctx context.Context, secret string) (session.Session, error) {
	s, err := c.sessions.Get(ctx, secret)
	if err != nil || !isDue(s) {
		return s, err
	}
	provider, err := c.discover()
	if err != nil {
		return s, err
	}
	token, err := provider.Renew(ctx, s.Refresh)
	if err != nil {
		return s, err
	}
	s = withToken(s, token)
	return s, c.sessions.Replace(ctx, secret, s)
}
