package proxy

import (
	"net/http"

	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/store"
)

// Routes returns the handler that tells which proxies there are. A namespace's users may not list
// Clusters, but see their names in its Placements anyway.
func (p *Proxy) Routes() map[string]http.Handler {
	clusters := reconcile.NewStored[*fleetv1.Cluster](p.runtime, fleetv1.ClusterResource)
	return map[string]http.Handler{"GET " + fleetv1.ClusterNamesPath: relay.Handler(func(w http.ResponseWriter, r *http.Request) error {
		if p.mayList(r, fleetv1.PlacementResource.Resource, r.URL.Query().Get("namespace")) != nil {
			if err := p.mayList(r, fleetv1.ClusterResource.Resource, ""); err != nil {
				return err
			}
		}
		view, names := p.runtime.View(r.Context()), []string{}
		for _, cluster := range clusters.List(view, store.WorkspaceFrom(r.Context()), "") {
			names = append(names, cluster.Name)
		}
		if view.Doubt() == nil {
			responsewriters.WriteRawJSON(http.StatusOK, names, w)
		}
		return view.Doubt()
	})}
}

func (p *Proxy) mayList(r *http.Request, resource, namespace string) error {
	return p.authorize(r.Context(), authorizer.AttributesRecord{Verb: "list", ResourceRequest: true, APIGroup: fleetv1.GroupName, Resource: resource, Namespace: namespace})
}
