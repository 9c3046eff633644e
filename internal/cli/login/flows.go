package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pkg/browser"
	"golang.org/x/oauth2"
)

// signInTimeout is how long a user has to sign in.
const signInTimeout = 10 * time.Minute

// browserFlow is the authorization code flow with PKCE, whose answer comes back to a loopback port.
func browserFlow(ctx context.Context, config oauth2.Config, port int, prompt io.Writer) (*oauth2.Token, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	config.RedirectURL = "http://" + listener.Addr().String() + "/callback"
	answers := make(chan url.Values, 1)
	server := &http.Server{Handler: callback(state, answers), ReadHeaderTimeout: requestTimeout}
	go func() { _ = server.Serve(listener) }() // It ends with Shutdown.
	defer server.Shutdown(ctx)                 //nolint:errcheck // The answer is in by then.

	address := config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier))
	if !strings.HasPrefix(address, "https://") {
		return nil, fmt.Errorf("the provider's sign-in page %q is not an https URL", config.Endpoint.AuthURL)
	}
	fmt.Fprintf(prompt, "Sign in with your browser. If none opens, go to:\n\n  %s\n\n", address)
	// Standard output is for kubectl. If no browser opens, the user has the address.
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	go func() { _ = browser.OpenURL(address) }()

	select {
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the provider refused: %q", cmp.Or(answer.Get("error_description"), answer.Get("error")))
		}
		return config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(verifier))
	case <-time.After(signInTimeout):
		return nil, errors.New("no answer came from the browser; on a machine without one, use --device")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func callback(state string, answers chan<- url.Values) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the sign-in that atoll is waiting for.", http.StatusBadRequest)
			return
		}
		select {
		case answers <- r.URL.Query():
		default:
		}
		fmt.Fprintln(w, "You can close this page and return to your terminal.")
	}
}

func deviceFlow(ctx context.Context, config oauth2.Config, prompt io.Writer) (*oauth2.Token, error) {
	if config.Endpoint.DeviceAuthURL == "" {
		return nil, errors.New("the provider has no device flow; leave out --device")
	}
	code, err := config.DeviceAuth(ctx)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(prompt, "In a browser on any machine, go to %q and enter the code %q.\n", code.VerificationURI, code.UserCode)
	return config.DeviceAccessToken(ctx, code)
}
