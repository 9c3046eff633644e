// Package dns gives a Service or an Ingress names that lead to every member on which it works, as DNSEndpoints for
// external-dns to publish. KubeFed's records ask for them, and so does external-dns's hostname annotation on a placed
// object in any workspace.
//
// Nothing is written while the hub has yet to see a member, so a restart changes no answer. A member that cannot be
// reached leaves the answers, unless none can be: then the fault may well be the hub's, and the last answers stay.
package dns

import (
	"context"
	"net/netip"
	"time"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/topology"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// Lookup resolves a load balancer's host name, as net.Resolver.LookupNetIP does.
type Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)

// Environment is what the controllers are built on.
type Environment struct {
	Runtime    *reconcile.Runtime
	Workspaces stored.Workspaces
	Catalog    *catalog.Catalog
	Members    *member.Table
	Delivery   *delivery.Engine
	Places     *topology.Places
	Lookup     Lookup
}

type controller struct {
	Environment

	hosts *hosts
	// lost has since when each member that has been read can be no longer, or the zero time while it can.
	lost *reconcile.Table[sighting, time.Time]
}

// Register has every workspace serve external-dns's kind, and adds the controllers.
func Register(e Environment) {
	provided := []*kinds.Definition{kinds.DNSEndpointDefinition()}
	catalog.Establish(provided[0])
	e.Catalog.AddProvider(func(*reconcile.Pass, string) []*kinds.Definition { return provided })

	c := &controller{Environment: e, hosts: newHosts(e.Runtime, e.Lookup), lost: reconcile.NewTable[sighting, time.Time](e.Runtime, nil)}
	for _, kind := range kinds.ServiceRecords {
		c.manageRecords(kind, services)
	}
	for _, kind := range kinds.IngressRecords {
		c.manageRecords(kind, ingresses)
	}
	c.followAnnotations()
}

func clustersOf(pass *reconcile.Pass, workspace string) []store.Key {
	return pass.Keys(store.ResourceOf(fleetv1.ClusterResource.GroupResource()), workspace, "")
}
