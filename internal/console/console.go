// Package console is the hub's web console: pages rendered on the server, and kept current by server-sent events.
//
// It is an API client. Every request that it makes carries the credentials of the user who is signed in, so it
// shows and does only what kubectl would. A page's size does not grow with the fleet. What cannot be read is said
// to be unknown, and never drawn as empty.
package console

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	consolev1 "github.com/atoll-dev/atoll/api/console/v1"
	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
	"github.com/atoll-dev/atoll/internal/console/session"
)

const (
	sessionLifetime = 12 * time.Hour
	linkLifetime    = 15 * time.Minute
	// SessionsPerUser is how many sign-ins of one user the storage should keep, and how many unused links.
	SessionsPerUser = 32

	maxForm = 64 << 10
	// patience is how long a browser may take to send a request, or to take a piece of an answer.
	patience = 20 * time.Second

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Options are what the console needs of its hub.
type Options struct {
	// Hub serves API requests. It authenticates each by its headers, and by the certificates in its TLS field.
	Hub      http.RoundTripper
	Sessions session.Storage
	// Login is nil without an OIDC provider.
	Login *loginv1.Settings
}

type console struct {
	Options
	// life ends when the hub stops serving.
	life            context.Context
	templates       templates
	sessions, links session.Book
	provider        lazyProvider
	renewals        singleflight.Group
}

// New returns the handler of everything under /console/. Its live updates end with ctx.
func New(ctx context.Context, options Options) http.Handler {
	c := &console{
		Options: options, life: ctx, templates: sync.OnceValue(parseTemplates),
		sessions: session.Book{Storage: options.Sessions, Purpose: "session", Lifetime: sessionLifetime},
		links:    session.Book{Storage: options.Sessions, Purpose: "link", Lifetime: linkLifetime},
	}
	return guard(c.routes())
}

func (c *console) routes() *http.ServeMux {
	const top, in = consolev1.Path, consolev1.Path + "w/{workspace}/"
	const placement, object = "/{namespace}/{name}", "objects/{group}/{version}/{resource}"
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+top+"assets/{file}", serveAsset)
	mux.HandleFunc("GET "+signInPath, c.showSignIn)
	mux.HandleFunc("POST "+signInPath, c.signInByToken)
	mux.HandleFunc("POST "+top+"sign-out", c.signOut)
	mux.HandleFunc("POST "+consolev1.LinksPath, c.makeLink)
	mux.HandleFunc("GET "+linkPath, c.showLink)
	mux.HandleFunc("POST "+linkPath, c.signInByLink)
	mux.HandleFunc("GET "+top+"oidc", c.startOIDC)
	mux.HandleFunc("GET "+callbackPath, c.finishOIDC)
	mux.HandleFunc("POST "+in+"rollouts"+placement+"/{command}", c.steer)
	for pattern, p := range map[string]page{
		"GET " + top + "{$}":                                  {"workspaces", "workspaces", workspacesPage},
		"GET " + in + "{$}":                                   {"fleet", "fleet", fleetPage},
		"GET " + in + "placements" + placement:                {"fleet", "placement", placementPage},
		"GET " + in + "placements" + placement + "/{cluster}": {"fleet", "cell", cellPage},
		"GET " + in + "rollouts":                              {"rollouts", "rollouts", rolloutsPage},
		"GET " + in + "rollouts" + placement:                  {"rollouts", "rollout", rolloutPage},
		"GET " + in + "clusters":                              {"clusters", "clusters", clustersPage},
		"GET " + in + "clusters/{name}":                       {"clusters", "cluster", clusterPage},
		"GET " + in + "apis":                                  {"apis", "apis", apisPage},
		"GET " + in + "apis/{name}":                           {"apis", "export", exportPage},
		"GET " + in + "credentials":                           {"credentials", "credentials", credentialsPage},
		"GET " + in + "objects":                               {"objects", "kinds", kindsPage},
		"GET " + in + object:                                  {"objects", "objects", objectsPage},
		"GET " + in + object + placement:                      {"objects", "object", objectPage},
		"POST " + in + object + placement:                     {"objects", "object", objectPage},
		"GET " + top:                                          {"", "failure", missingPage},
	} {
		mux.Handle(pattern, c.serve(p))
	}
	return mux
}

// guard refuses writes from other sites, and gives every answer the headers that confine it.
func guard(next http.Handler) http.Handler {
	next = http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(next), maxForm)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		if r.Method == http.MethodPost {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(patience))
		}
		next.ServeHTTP(w, r)
	})
}
