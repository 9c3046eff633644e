package hub

import (
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/agents"
	"github.com/atoll-dev/atoll/internal/fleet/proxy"
	"github.com/atoll-dev/atoll/internal/server"
)

// addMemberRoutes adds the ways by which agents reach the hub, and users reach members.
func (w *wiring) addMemberRoutes(lines agents.Lines) {
	admitted := agents.New(w.Runtime, w.AgentCA, lines)
	w.route(admitted.Routes(w.api.Authorizer))
	w.publicRoutes = admitted.PublicRoutes()
	passed := proxy.New(w.Runtime, w.members, w.api.Authorizer)
	w.route(passed.Routes())
	w.proxies = server.Proxies{fleetv1.ClusterResource.GroupResource(): passed}
}
