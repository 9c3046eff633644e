// Package issuer is the client's side of a hub's OIDC provider, for the command line and the console.
package issuer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coreos/go-oidc"
	"golang.org/x/oauth2"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/transport"

	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
)

const requestTimeout = 30 * time.Second

// ErrSignInAgain means that the provider will not renew a token.
var ErrSignInAgain = errors.New("the provider does not renew the token")

var errNoIDToken = errors.New("the provider sent no ID token")

// Token is an ID token and the means to renew it.
type Token struct {
	ID      string    `json:"idToken"`
	Refresh string    `json:"refreshToken,omitempty"`
	Expiry  time.Time `json:"expiry"`
}

// Provider is an OIDC provider that has been discovered.
type Provider struct {
	// Config lacks a RedirectURL. Its requests need a context from Context.
	Config oauth2.Config

	client   *http.Client
	verifier *oidc.IDTokenVerifier
}

// Discover asks a provider for its endpoints. ctx must last as long as the Provider is used. The scopes are asked
// for besides the usual ones.
func Discover(ctx context.Context, settings loginv1.Settings, scopes ...string) (*Provider, error) {
	roundTripper, err := transport.New(&transport.Config{TLS: transport.TLSConfig{CAData: []byte(settings.CertificateAuthority)}})
	if err != nil {
		return nil, fmt.Errorf("reading the provider's CA: %w", err)
	}
	p := &Provider{client: &http.Client{Transport: roundTripper, Timeout: requestTimeout}}
	var offers struct {
		DeviceURL string   `json:"device_authorization_endpoint"`
		Scopes    []string `json:"scopes_supported"`
	}
	found, err := oidc.NewProvider(p.Context(ctx), settings.Issuer)
	if err == nil {
		err = found.Claims(&offers)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the OIDC provider %s: %w", settings.Issuer, err)
	}
	usual := sets.New("email", "profile", "groups", oidc.ScopeOfflineAccess).Intersection(sets.New(offers.Scopes...))
	p.Config = oauth2.Config{ClientID: settings.ClientID, Endpoint: found.Endpoint(), Scopes: sets.List(usual.Insert(oidc.ScopeOpenID).Insert(scopes...))}
	p.Config.Endpoint.DeviceAuthURL, p.Config.Endpoint.AuthStyle = offers.DeviceURL, oauth2.AuthStyleInParams
	p.verifier = found.Verifier(&oidc.Config{ClientID: settings.ClientID})
	return p, nil
}

// Context returns one in which package oauth2 trusts the provider's certificate.
func (p *Provider) Context(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, p.client)
}

// Verify checks the outcome of a flow.
func (p *Provider) Verify(ctx context.Context, answer *oauth2.Token) (Token, error) {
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

// Renew trades a refresh token for a new Token. Any error but ErrSignInAgain may pass.
func (p *Provider) Renew(ctx context.Context, refresh string) (Token, error) {
	answer, err := p.Config.TokenSource(p.Context(ctx), &oauth2.Token{RefreshToken: refresh}).Token()
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused && refusal.Response.StatusCode < http.StatusInternalServerError {
		return Token{}, ErrSignInAgain
	}
	if err != nil {
		return Token{}, fmt.Errorf("renewing the token: %w", err)
	}
	token, err := p.Verify(ctx, answer)
	if errors.Is(err, errNoIDToken) {
		return Token{}, ErrSignInAgain
	}
	return token, err
}
