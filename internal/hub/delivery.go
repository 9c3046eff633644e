package hub

import (
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/warnings"
	"github.com/atoll-dev/atoll/internal/fleet/workloads"
	"github.com/atoll-dev/atoll/internal/server/authn"
)

func (w *wiring) addDelivery() {
	w.delivery = delivery.New(w.Runtime, w.members)
	w.addMonitoring()
	w.admit(delivery.NewAllocationKeeper(), delivery.NewAdmission(authn.IsHub), w.delivery.NewRuleCheck())
	workloads.Register(w.Runtime, w.api.Catalog, w.members, w.delivery)
	warnings.Register(w.Runtime, w.api.Catalog, w.delivery)
}
