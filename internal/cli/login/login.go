// Package login signs a user in at a hub's OIDC provider, and keeps their tokens for kubectl.
//
// Tokens live in the user's cache directory, never in the kubeconfig. That holds only the command by
// which kubectl gets a current one.
package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/coreos/go-oidc"
	"golang.org/x/oauth2"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/transport"

	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
)

const (
	requestTimeout = 30 * time.Second
	// margin is how long a token must still be valid to be handed out.
	margin = 10 * time.Second
)

// Options say where and how to sign in.
type Options struct {
	loginv1.Settings

	// Profile keeps apart the tokens of several contexts, which may be those of different users.
	Profile string
	// Scopes are asked for besides openid.
	Scopes []string
	// Device signs in with a code that is typed into a browser anywhere, instead of one on this machine.
	Device bool
	// CallbackPort is where the browser returns to on the loopback address. 0 picks a free port.
	CallbackPort int
}

// Token is an ID token and the means to renew it.
type Token struct {
	ID      string    `json:"idToken"`
	Refresh string    `json:"refreshToken,omitempty"`
	Expiry  time.Time `json:"expiry"`
}

// SignIn asks the user to sign in, whatever is cached. Instructions go to prompt.
func (o Options) SignIn(ctx context.Context, prompt io.Writer) (Token, error) {
	return o.withCache(func(Token) (Token, error) { return o.obtain(ctx, "", prompt) })
}

// Current returns a valid token: the cached one, a renewed one, or else one for which the user signs in again.
func (o Options) Current(ctx context.Context, prompt io.Writer) (Token, error) {
	return o.withCache(func(cached Token) (Token, error) {
		if time.Until(cached.Expiry) > margin {
			return cached, nil
		}
		return o.obtain(ctx, cached.Refresh, prompt)
	})
}

func (o Options) obtain(ctx context.Context, refresh string, prompt io.Writer) (Token, error) {
	roundTripper, err := transport.New(&transport.Config{TLS: transport.TLSConfig{CAData: []byte(o.CertificateAuthority)}})
	if err != nil {
		return Token{}, fmt.Errorf("reading the provider's CA: %w", err)
	}
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: roundTripper, Timeout: requestTimeout})
	p, err := o.discover(ctx)
	if err != nil {
		return Token{}, fmt.Errorf("cannot reach the OIDC provider %s: %w", o.Issuer, err)
	}
	if refresh != "" {
		token, err := p.verify(ctx)(p.config.TokenSource(ctx, &oauth2.Token{RefreshToken: refresh}).Token())
		if _, refused := errors.AsType[*oauth2.RetrieveError](err); !refused && !errors.Is(err, errNoIDToken) {
			return token, err
		}
	}
	if o.Device {
		return p.verify(ctx)(p.deviceFlow(ctx, prompt))
	}
	return p.verify(ctx)(p.browserFlow(ctx, o.CallbackPort, prompt))
}

// provider is an OIDC provider that has been discovered.
type provider struct {
	config   oauth2.Config
	verifier *oidc.IDTokenVerifier
}

func (o Options) discover(ctx context.Context) (*provider, error) {
	found, err := oidc.NewProvider(ctx, o.Issuer)
	if err != nil {
		return nil, err
	}
	var offers struct {
		DeviceURL string   `json:"device_authorization_endpoint"`
		Scopes    []string `json:"scopes_supported"`
	}
	if err := found.Claims(&offers); err != nil {
		return nil, err
	}
	config := oauth2.Config{ClientID: o.ClientID, Endpoint: found.Endpoint(), Scopes: scopes(o.Scopes, offers.Scopes)}
	config.Endpoint.DeviceAuthURL, config.Endpoint.AuthStyle = offers.DeviceURL, oauth2.AuthStyleInParams
	return &provider{config: config, verifier: found.Verifier(&oidc.Config{ClientID: o.ClientID})}, nil
}

// scopes adds to the chosen scopes those usual ones that the provider offers.
func scopes(chosen, offered []string) []string {
	usual := sets.New("email", "profile", "groups", oidc.ScopeOfflineAccess).Intersection(sets.New(offered...))
	return sets.List(usual.Insert(oidc.ScopeOpenID).Insert(chosen...))
}

var errNoIDToken = errors.New("the provider sent no ID token")

// verify returns a function that checks the outcome of a flow.
func (p *provider) verify(ctx context.Context) func(*oauth2.Token, error) (Token, error) {
	return func(answer *oauth2.Token, err error) (Token, error) {
		if err != nil {
			return Token{}, fmt.Errorf("signing in: %w", err)
		}
		raw, _ := answer.Extra("id_token").(string)
		if raw == "" {
			return Token{}, errNoIDToken
		}
		verified, err := p.verifier.Verify(ctx, raw)
		if err != nil {
			return Token{}, fmt.Errorf("the provider's ID token is not valid: %w", err)
		}
		return Token{ID: raw, Refresh: answer.RefreshToken, Expiry: verified.Expiry}, nil
	}
}
