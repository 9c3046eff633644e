package hub

import (
	"github.com/atoll-dev/atoll/internal/fleet/clusters"
	"github.com/atoll-dev/atoll/internal/fleet/placements"
	"github.com/atoll-dev/atoll/internal/server/authn"
)

func (w *wiring) addFleet() {
	clusters.Register(w.Runtime, w.Dialer, w.members)
	placed := placements.Register(w.Runtime, w.api.Catalog, w.members, w.delivery)
	w.route(placed.Routes(w.api.Authorizer))
	w.admit(clusters.NewAdmission(w.api.Authorizer), placed.Admission(w.api.Authorizer), placements.NewDecisionGuard(authn.IsHub))
}
