package hub

import (
	"github.com/atoll-dev/atoll/internal/fleet/clusters"
	"github.com/atoll-dev/atoll/internal/fleet/grants"
	"github.com/atoll-dev/atoll/internal/fleet/placements"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts"
	"github.com/atoll-dev/atoll/internal/server/authn"
)

func (w *wiring) addFleet() {
	granted := grants.Register(w.Runtime, w.api.Directory, w.members, w.delivery)
	w.admit(granted.Admission(authn.IsHub))
	w.addMemberRoutes(clusters.Register(w.Runtime, w.Dialer, w.members, granted.Members))
	staged := rollouts.Register(w.Runtime, w.members, w.delivery)
	w.route(staged.Routes(w.api.Authorizer))
	w.admit(rollouts.NewAdmission(authn.IsHub))
	placed := placements.Register(w.Runtime, w.api.Catalog, w.members, w.delivery, staged)
	w.route(placed.Routes(w.api.Authorizer))
	w.admit(clusters.NewAdmission(w.api.Authorizer), placed.Admission(w.api.Authorizer), placements.NewDecisionGuard(authn.IsHub))
}
