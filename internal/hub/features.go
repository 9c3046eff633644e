package hub

import (
	"maps"
	"net/http"
	"slices"

	"k8s.io/apiserver/pkg/admission"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/aggregation"
	"github.com/atoll-dev/atoll/internal/aggregation/frontproxy"
	"github.com/atoll-dev/atoll/internal/backup"
	"github.com/atoll-dev/atoll/internal/credentials"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/access"
	"github.com/atoll-dev/atoll/internal/hub/pki"
	"github.com/atoll-dev/atoll/internal/kube/collector"
	"github.com/atoll-dev/atoll/internal/kube/defaults"
	"github.com/atoll-dev/atoll/internal/kube/definitions"
	"github.com/atoll-dev/atoll/internal/kube/namespaces"
	"github.com/atoll-dev/atoll/internal/kube/plugins"
	"github.com/atoll-dev/atoll/internal/kube/quota"
	"github.com/atoll-dev/atoll/internal/kube/roles"
	"github.com/atoll-dev/atoll/internal/kube/signers"
	"github.com/atoll-dev/atoll/internal/kube/tokens"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/server"
	"github.com/atoll-dev/atoll/internal/sharing"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/teardown"
	"github.com/atoll-dev/atoll/internal/tenancy"
)

// features is what the features hand to the hub, besides the controllers that they register.
type features struct {
	tenancy    *tenancy.Tenancy
	extensions server.Extensions
}

// wiring holds the engines that features are built on, and gathers their routes and admission checks.
type wiring struct {
	server.Options
	api      *server.Server
	members  *member.Table
	delivery *delivery.Engine
	teardown *teardown.Table

	routes, publicRoutes map[string]http.Handler
	proxies              server.Proxies
	// checks run before a workspace's own webhooks and policies.
	checks []admission.Interface
}

func (w *wiring) admit(checks ...admission.Interface) { w.checks = append(w.checks, checks...) }

func (w *wiring) route(routes map[string]http.Handler) { maps.Copy(w.routes, routes) }

// workspaceDefaults returns what every workspace starts with.
func workspaceDefaults(rootCA []byte, frontProxy *frontproxy.Authorities) []store.Default {
	return append(defaults.Objects(rootCA, append(access.Roles(), credentials.Roles()...)...), frontProxy.Default())
}

func addFeatures(api *server.Server, options server.Options, p *process) features {
	runtime := options.Runtime
	w := &wiring{Options: options, api: api, members: member.NewTable(runtime), teardown: teardown.NewTable(runtime), routes: map[string]http.Handler{}}

	workspaces := tenancy.New(runtime, api.Directory, api.Authorizer, w.teardown, options.URL)
	w.route(workspaces.Routes())
	shared := sharing.New(runtime, api.Catalog, api.Directory, api.Authorizer, options.URL)
	services := workspaces.Services()
	maps.Copy(services, shared.Services())
	aggregated := aggregation.New(runtime, api.Catalog, api.Backends, options.Dialer, p.frontProxy)

	w.admit(
		namespaces.New(runtime, api.Catalog, defaults.Namespaces()),
		plugins.LimitRanger(runtime.Store()),
		plugins.ServiceAccount(runtime.Store()),
		definitions.New(runtime, api.Catalog),
		signers.NewAdmission(api.Authorizer),
		shared, shared.Checks(),
		aggregated,
	)
	quotas := quota.New(runtime, api.Catalog)
	configurable := plugins.Environment{Runtime: runtime, Catalog: api.Catalog, Backends: api.Backends, Authorizer: api.Authorizer}
	configurable.RegisterTypeChecks()
	configurable.ReportInertWebhooks()
	collector.Register(runtime, api.Catalog)
	roles.Register(runtime)
	defaults.KeepRootCA(runtime, options.RootCA)
	tokens.Register(runtime, api.Accounts.SecretToken, options.RootCA)
	w.addWorkloads()

	w.addDelivery()
	shared.RetainIdentities(w.delivery.Custodies)
	w.addFleet()
	w.addKubeFed()
	w.addCredentials()
	w.route(backup.Register(runtime, api.Authorizer, func() (map[string][]byte, error) { return pki.Files(p.dir.PKI()) }).Routes())
	api.Backends.FindMembers(w.membersWith)

	return features{tenancy: workspaces, extensions: server.Extensions{
		Routes:       w.routes,
		PublicRoutes: w.publicRoutes,
		Proxies:      w.proxies,
		Services:     services,
		Convert:      sharing.Convert,
		Forward:      aggregated.Forward,
		Fallbacks:    []server.Fallback{{Workspace: corev1alpha1.Root, Resource: tenancyv1alpha1.Workspaces.GroupResource(), Handler: workspaces.EnterableChildren()}},
		ForLeader:    w.needsLeader,
		// No webhook may undo what tenancy and sharing set, and nothing may refuse what a quota has counted.
		Admission: slices.Concat(w.checks, configurable.Configurable(), []admission.Interface{workspaces, shared, quotas}),
	}}
}
