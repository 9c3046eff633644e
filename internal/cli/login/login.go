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
	"time"

	"golang.org/x/oauth2"

	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
	"github.com/atoll-dev/atoll/internal/issuer"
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
type Token = issuer.Token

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
	p, err := issuer.Discover(ctx, o.Settings, o.Scopes...)
	if err != nil {
		return Token{}, err
	}
	if refresh != "" {
		if token, err := p.Renew(ctx, refresh); !errors.Is(err, issuer.ErrSignInAgain) {
			return token, err
		}
	}
	var answer *oauth2.Token
	if o.Device {
		answer, err = deviceFlow(p.Context(ctx), p.Config, prompt)
	} else {
		answer, err = browserFlow(p.Context(ctx), p.Config, o.CallbackPort, prompt)
	}
	if err != nil {
		return Token{}, fmt.Errorf("signing in: %w", err)
	}
	return p.Verify(ctx, answer)
}
