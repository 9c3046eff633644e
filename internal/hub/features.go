package hub

import (
	"maps"
	"slices"

	"k8s.io/apiserver/pkg/admission"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/access"
	"github.com/atoll-dev/atoll/internal/fleet/clusters"
	"github.com/atoll-dev/atoll/internal/fleet/placements"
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
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tenancy"
)

// features is what the features hand to the hub, besides the controllers that they register.
type features struct {
	tenancy    *tenancy.Tenancy
	extensions server.Extensions
}

// workspaceDefaults returns what every workspace starts with.
func workspaceDefaults(rootCA []byte) []store.Default {
	return defaults.Objects(rootCA, access.Roles()...)
}

func addFeatures(api *server.Server, options server.Options) features {
	runtime := options.Runtime

	workspaces := tenancy.New(runtime, api.Directory, api.Authorizer, options.URL)

	lifecycle := namespaces.New(runtime, api.Catalog, defaults.Namespaces())
	crds := definitions.New(runtime, api.Catalog)
	quotas := quota.New(runtime, api.Catalog)
	configurable := plugins.Environment{Runtime: runtime, Catalog: api.Catalog, Backends: api.Backends, Authorizer: api.Authorizer}
	configurable.RegisterTypeChecks()
	collector.Register(runtime, api.Catalog)
	roles.Register(runtime)
	defaults.KeepRootCA(runtime, options.RootCA)
	tokens.Register(runtime, api.Accounts.SecretToken, options.RootCA)

	members := member.NewTable(runtime)
	clusters.Register(runtime, options.Dialer, members)
	engine := delivery.New(runtime, members)
	placed := placements.Register(runtime, api.Catalog, members, engine)

	routes := placed.Routes(api.Authorizer)
	maps.Copy(routes, workspaces.Routes())
	return features{tenancy: workspaces, extensions: server.Extensions{
		Routes:    routes,
		Services:  workspaces.Services(),
		Fallbacks: []server.Fallback{{Workspace: corev1alpha1.Root, Resource: tenancyv1alpha1.Workspaces.GroupResource(), Handler: workspaces.EnterableChildren()}},
		Admission: slices.Concat(
			[]admission.Interface{
				lifecycle,
				plugins.LimitRanger(runtime.Store()),
				plugins.ServiceAccount(runtime.Store()),
				crds,
				signers.NewAdmission(api.Authorizer),
				clusters.NewAdmission(api.Authorizer),
				placements.NewAdmission(runtime),
				delivery.NewAllocationKeeper(),
				delivery.NewAdmission(authn.IsHub),
			},
			configurable.Configurable(),
			// No webhook may undo what tenancy sets, and nothing may refuse what a quota has counted.
			[]admission.Interface{workspaces, quotas},
		),
	}}
}
