package hub

import (
	"k8s.io/apiserver/pkg/admission"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/access"
	"github.com/atoll-dev/atoll/internal/fleet/clusters"
	"github.com/atoll-dev/atoll/internal/fleet/placements"
	"github.com/atoll-dev/atoll/internal/kube/defaults"
	"github.com/atoll-dev/atoll/internal/kube/namespaces"
	"github.com/atoll-dev/atoll/internal/kube/roles"
	"github.com/atoll-dev/atoll/internal/kube/signers"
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

	workspaces := tenancy.New(runtime, api.Directory, options.URL)

	lifecycle := namespaces.New(runtime, api.Catalog, defaults.Namespaces())
	roles.Register(runtime)

	members := member.NewTable(runtime)
	clusters.Register(runtime, options.Dialer, members)
	engine := delivery.New(runtime, members)
	placed := placements.Register(runtime, api.Catalog, members, engine)

	return features{tenancy: workspaces, extensions: server.Extensions{
		Routes: placed.Routes(api.Authorizer),
		Admission: []admission.Interface{
			lifecycle,
			signers.NewAdmission(api.Authorizer),
			clusters.NewAdmission(api.Authorizer),
			placements.NewAdmission(),
			delivery.NewAdmission(authn.IsHub),
			workspaces,
		},
	}}
}
