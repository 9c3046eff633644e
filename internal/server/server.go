// Package server is the way of a request: find its workspace, authenticate, authorize, admit, serve.
//
// It is one upstream API server for all workspaces. The first filter moves /clusters/<path> from the URL
// into the context, as an ID, and everything after it reads the workspace from there.
package server

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/endpoints/request"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	genericoptions "k8s.io/apiserver/pkg/server/options"

	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
	"github.com/atoll-dev/atoll/internal/celguard"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/backend"
	"github.com/atoll-dev/atoll/internal/server/builtin"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/custom"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/server/discovery"
	"github.com/atoll-dev/atoll/internal/server/labels"
	"github.com/atoll-dev/atoll/internal/server/stall"
	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

// Options are the parts of a server that do not come from features.
type Options struct {
	Runtime *reconcile.Runtime
	Dialer  *egress.Dialer
	// Definitions holds the custom resources that are built into every workspace, as YAML files.
	Definitions fs.FS
	// URL is the hub's address for its clients.
	URL string
	// PeerURL is this process's address for the other replicas, and Peers reaches theirs.
	PeerURL string
	Peers   http.RoundTripper
	// Listener stays open, and can be used again once a server has stopped.
	Listener    *net.TCPListener
	Certificate dynamiccertificates.CertKeyContentProvider
	// NamedCertificates are served instead to clients that ask for their names.
	NamedCertificates []dynamiccertificates.SNICertKeyContentProvider
	// RootCA, as PEM, verifies the hub.
	RootCA   []byte
	ClientCA dynamiccertificates.CAContentProvider
	// AgentCA is for the public routes of members' agents. It admits nobody to the API.
	AgentCA *tunnel.Authority
	// Tokens authenticate users. Service accounts are added.
	Tokens []authenticator.Token
	// Login is what "atoll login" needs to know. It is nil without an OIDC issuer.
	Login *loginv1.Settings
	// EventTTL is how long an Event is kept after its last change.
	EventTTL time.Duration
	// Audit is nil for no audit log.
	Audit *genericoptions.AuditOptions
}

// Extensions are what features add to the way of a request.
type Extensions struct {
	// Admission runs in order, the mutating checks before the validating ones.
	Admission []admission.Interface
	// Routes are handlers by http.ServeMux pattern, within a workspace. Those under authz.RoutePrefix
	// authorize for themselves.
	Routes map[string]http.Handler
	// PublicRoutes lie under authz.RoutePrefix too, and authenticate for themselves.
	PublicRoutes map[string]http.Handler
	Proxies      Proxies
	// Services are virtual workspaces, by the name that follows /services/.
	Services  map[string]virtual.Service
	Fallbacks []Fallback
	// Convert serves the built-in definitions that have several versions.
	Convert   custom.Converter
	Forward   Forward
	ForLeader ForLeader
	// Console serves its own path, before any workspace is found or anyone is authenticated.
	Console http.Handler
}

// Forward returns the handler of a group version that another server serves in the context's workspace, or nil.
type Forward func(context.Context, schema.GroupVersion) http.Handler

// Server serves all workspaces. Features are built from its exported parts, and then added with Extend.
type Server struct {
	Catalog    *catalog.Catalog
	Directory  *directory.Directory
	Authorizer *authz.Authorizer
	Accounts   *authn.Accounts
	Backends   *backend.Backends

	options      Options
	bearer       authenticator.Request
	apis         *builtin.APIs
	definitions  []*apiextensionsv1.CustomResourceDefinition
	fallbacks    []Fallback
	proxies      Proxies
	publicRoutes *http.ServeMux
	certificates authenticator.Request
	requestInfo  request.RequestInfoResolver
	forLeader    ForLeader
	console      http.Handler
	services     map[string]virtual.Service
	generic      *genericserver.GenericAPIServer
}

// New prepares a server.
func New(options Options) (*Server, error) {
	if err := setFeatureGates(); err != nil {
		return nil, err
	}
	if err := celguard.GuardKubernetes(); err != nil {
		return nil, err
	}
	s := &Server{
		Directory:    directory.New(options.Runtime),
		Authorizer:   authz.New(options.Runtime),
		Accounts:     authn.NewAccounts(options.Runtime, options.URL),
		Backends:     backend.New(options.Runtime, options.Dialer),
		options:      options,
		certificates: authn.Certificates(options.ClientCA),
	}
	s.bearer = authn.Bearer(slices.Concat([]authenticator.Token{s.Accounts}, options.Tokens)...)
	var err error
	if s.apis, err = builtin.New(builtin.Config{Runtime: options.Runtime, Authorizer: s.Authorizer, Accounts: s.Accounts, Bearer: s.bearer, EventTTL: options.EventTTL}); err != nil {
		return nil, err
	}
	if s.definitions, err = custom.Load(options.Definitions); err != nil {
		return nil, err
	}
	labels.Bound(append(slices.Clone(s.apis.Groups), s.apis.Core), s.definitions)
	kinds := s.apis.Kinds
	for _, definition := range s.definitions {
		kind, _ := catalog.KindOf(definition, "")
		kinds = append(kinds, kind)
	}
	s.Catalog = catalog.New(options.Runtime, kinds, s.apis.GroupNames().UnsortedList()...)
	s.Authorizer.HeedProviders(s.Catalog)
	return s, nil
}

// Extend completes the server, and returns its handler.
func (s *Server) Extend(extensions Extensions) (http.Handler, error) {
	s.services, s.fallbacks, s.forLeader = extensions.Services, extensions.Fallbacks, extensions.ForLeader
	s.proxies, s.publicRoutes, s.console = extensions.Proxies, http.NewServeMux(), extensions.Console
	dispatch := &dispatcher{routes: http.NewServeMux(), login: s.serveLogin, forward: extensions.Forward, proxies: extensions.Proxies}
	dispatch.routes.HandleFunc("GET "+authn.IssuerConfigurationPath, s.Accounts.ServeIssuer)
	dispatch.routes.HandleFunc("GET "+authn.IssuerKeysPath, s.Accounts.ServeIssuer)
	for pattern, handler := range extensions.Routes {
		dispatch.routes.Handle(pattern, handler)
	}
	for pattern, handler := range extensions.PublicRoutes {
		dispatch.routes.Handle(pattern, handler)
		s.publicRoutes.Handle(pattern, handler)
	}
	config := s.genericConfig(admission.NewChainHandler(extensions.Admission...), dispatch)
	err := s.options.Audit.ApplyTo(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the audit log: %w", err)
	}
	if s.generic, err = config.Complete(nil).New("atoll", genericserver.NewEmptyDelegate()); err != nil {
		return nil, err
	}
	s.requestInfo = config.RequestInfoResolver
	if err := s.generic.InstallLegacyAPIGroup(genericserver.DefaultLegacyAPIPrefix, s.apis.Core); err != nil {
		return nil, fmt.Errorf("installing the core API: %w", err)
	}
	if err := s.generic.InstallAPIGroups(s.apis.Groups...); err != nil {
		return nil, fmt.Errorf("installing the built-in APIs: %w", err)
	}
	// These are the schemas of every version of every kind. A document that is asked for makes them again.
	// Upstream's builder holds on to the map.
	clear(config.OpenAPIV3Config.Definitions)
	config.OpenAPIV3Config.Definitions = nil
	if dispatch.groups, err = discovery.NewGroups(s.generic, s.apiOf); err != nil {
		return nil, err
	}
	dispatch.builtInGroups = s.apis.GroupNames()
	dispatch.openAPI = discovery.NewOpenAPI(s.generic, config, s.apiOf)
	dispatch.custom = custom.New(custom.Config{
		Runtime: s.options.Runtime, Catalog: s.Catalog, Backends: s.Backends, Generic: config,
		BuiltIn: s.definitions, Convert: extensions.Convert, MetaSchemas: s.apis.MetaSchemas(),
	})
	return s.generic.Handler, nil
}

func (s *Server) apiOf(ctx context.Context) discovery.API {
	if scope, scoped := virtual.ScopeFrom(ctx); scoped {
		shown := slices.DeleteFunc(slices.Clone(s.definitions), func(d *apiextensionsv1.CustomResourceDefinition) bool {
			return !slices.Contains(scope.BuiltIn, schema.ParseGroupResource(d.Name))
		})
		return discovery.API{Definitions: append(shown, catalog.DefinitionsOf(scope.Custom)...), Only: scope.BuiltIn}
	}
	view, workspace := s.options.Runtime.View(ctx), store.WorkspaceFrom(ctx)
	s.Catalog.AwaitNewDefinitions(ctx, workspace)
	return discovery.API{Definitions: slices.Concat(s.definitions, s.Catalog.Definitions(view, workspace)), Remotes: s.Catalog.Remotes(view, workspace)}
}

// Run serves until the context ends, and then lets the requests under way finish. It calls ready once
// /readyz succeeds.
func (s *Server) Run(ctx context.Context, ready func()) error {
	s.generic.AddPostStartHookOrDie("announce", func(hook genericserver.PostStartHookContext) error {
		go func() {
			if s.awaitReady(hook) == nil {
				ready()
			}
		}()
		return nil
	})
	s.generic.SecureServingInfo.Listener = stall.Listener(borrow(s.options.Listener))
	return s.generic.PrepareRun().RunWithContext(ctx)
}
