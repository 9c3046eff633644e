package hub

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/backend"
	"github.com/atoll-dev/atoll/internal/store"
)

// membersWith returns the members through which the hub can reach a Service that it has delivered.
func (w *wiring) membersWith(pass *reconcile.Pass, service store.Key) []backend.Member {
	id := delivery.ObjectID{GroupKind: schema.GroupKind{Kind: "Service"}, Namespace: service.Namespace, Name: service.Name}
	var found []backend.Member
	for _, cluster := range w.delivery.DeliveredOn(pass, delivery.Subject{Workspace: service.Workspace, Object: id}) {
		if m, _ := w.members.Get(pass, cluster); m.Reachable {
			found = append(found, backend.Member{Name: cluster.Name, URL: m.Connection.Config().Host, Transport: m.Connection})
		}
	}
	return found
}
