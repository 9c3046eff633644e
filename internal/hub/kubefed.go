package hub

import (
	"net"

	"github.com/atoll-dev/atoll/internal/delivery/why"
	"github.com/atoll-dev/atoll/internal/kubefed/dns"
	"github.com/atoll-dev/atoll/internal/kubefed/members"
	"github.com/atoll-dev/atoll/internal/kubefed/propagation"
	"github.com/atoll-dev/atoll/internal/kubefed/rights"
	"github.com/atoll-dev/atoll/internal/kubefed/setup"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/topology"
	"github.com/atoll-dev/atoll/internal/kubefed/typeconfigs"
	"github.com/atoll-dev/atoll/internal/server/authn"
)

// addKubeFed comes after addFleet, whose explanations it adds to.
func (w *wiring) addKubeFed() {
	workspaces := stored.NewWorkspaces(w.Runtime)
	setup.Register(w.Runtime, workspaces)
	types := typeconfigs.Register(w.Runtime, workspaces, w.api.Catalog, w.delivery.Objects())
	federated := propagation.Register(w.Runtime, workspaces, w.api.Catalog, types, w.members, w.delivery)
	w.route(federated.Routes())
	w.routes[why.Path] = federated.Why(w.api.Authorizer, w.routes[why.Path])
	w.admit(
		types.Admission(), rights.NewAdmission(w.Runtime, workspaces, types, w.api.Authorizer),
		members.NewAdmission(w.Runtime, workspaces, w.api.Authorizer, authn.IsHub), federated.Admission(),
	)

	places := topology.Register(w.Runtime, w.delivery.Objects())
	members.Register(w.Runtime, workspaces, places)
	dns.Register(dns.Environment{
		Runtime: w.Runtime, Workspaces: workspaces, Catalog: w.api.Catalog, Members: w.members, Delivery: w.delivery,
		Places: places, Lookup: net.DefaultResolver.LookupNetIP,
	})
}
