// Package aggregation serves, in one workspace, the APIs of the servers that its APIServices name.
//
// A group version is its server's from the write that registers it to the write that removes it. In between, each
// request gets that server's answer or a 503. Nothing is sent before this process has seen the server answer for
// that very group version, since one that is not ready may answer 404.
//
// Only the prober reads what a server says of itself, within limits of time and size, and apart from any request.
package aggregation

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/atoll-dev/atoll/internal/aggregation/frontproxy"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/backend"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/idle"
	"github.com/atoll-dev/atoll/internal/store"
)

// keepUnused is how long the connections to a server outlast their last request. Probes are more frequent.
const keepUnused = 2 * time.Minute

type apiService = apiregistrationv1.APIService

// Aggregation is the feature's controllers, admission check and proxy.
type Aggregation struct {
	runtime     *reconcile.Runtime
	catalog     *catalog.Catalog
	backends    *backend.Backends
	dialer      *egress.Dialer
	authorities *frontproxy.Authorities

	services *reconcile.Stored[*apiService]
	findings *reconcile.Table[store.Key, finding]
	// failed wakes the prober of a server that a request could not reach.
	failed *reconcile.Signal[store.Key]
	links  *idle.Cache[target, *link]
}

// New registers the controllers.
func New(r *reconcile.Runtime, kinds *catalog.Catalog, backends *backend.Backends, dialer *egress.Dialer, authorities *frontproxy.Authorities) *Aggregation {
	a := &Aggregation{
		runtime: r, catalog: kinds, backends: backends, dialer: dialer, authorities: authorities,
		services: reconcile.NewStored[*apiService](r, apiregistrationv1.SchemeGroupVersion.WithResource("apiservices")),
		findings: reconcile.NewTable[store.Key, finding](r, nil),
		failed:   reconcile.NewSignal[store.Key](r),
		links:    idle.New[target](keepUnused, (*link).close),
	}
	// A server that hangs delays no other's probe.
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "API service probe", Run: a.probe, Workers: reconcile.Unlimited, PerLane: 16, Everywhere: true}, a.services)
	reconcile.Manage(a.services, reconcile.Manager[*apiService]{Name: "API service status", Reconcile: a.report})
	authorities.KeepConfigMap(r)
	kinds.AddRemotes(a.remotes)
	return a
}

func serviceKey(workspace string, service *apiService) store.Key {
	return store.Key{Workspace: workspace, Namespace: service.Spec.Service.Namespace, Name: service.Spec.Service.Name}
}

func versionOf(service *apiService) schema.GroupVersion {
	return schema.GroupVersion{Group: service.Spec.Group, Version: service.Spec.Version}
}

// remotes lists a workspace's group versions for the catalog.
func (a *Aggregation) remotes(pass *reconcile.Pass, workspace string) []catalog.Remote {
	var remotes []catalog.Remote
	for _, service := range a.services.List(pass, workspace, "") {
		if service.Spec.Service == nil || a.isInert(pass, workspace, service) {
			continue
		}
		remote := catalog.Remote{GroupVersion: versionOf(service), GroupPriority: service.Spec.GroupPriorityMinimum, VersionPriority: service.Spec.VersionPriority}
		if found, probed := a.finding(pass, workspace, service); probed {
			remote.Problem, remote.Resources, remote.OpenAPI = cmp.Or(found.unavailable, found.undiscovered), found.resources, found.openAPI
		} else {
			remote.Problem = "its server has not answered"
		}
		remotes = append(remotes, remote)
	}
	return remotes
}

// Handles accepts the operations that write an object.
func (a *Aggregation) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

// Validate refuses a server for a group that the hub serves itself, and warns of one that the hub will not call.
func (a *Aggregation) Validate(ctx context.Context, attributes admission.Attributes, _ admission.ObjectInterfaces) error {
	service, ok := attributes.GetObject().(*apiregistration.APIService)
	if !ok || service.Spec.Service == nil || attributes.GetSubresource() != "" {
		return nil
	}
	if a.catalog.IsBuiltInGroup(service.Spec.Group) {
		return admission.NewForbidden(attributes, fmt.Errorf("the API group %q is built into every workspace", service.Spec.Group))
	}
	key := store.Key{Workspace: store.WorkspaceFrom(ctx), Namespace: service.Spec.Service.Namespace, Name: service.Spec.Service.Name}
	if a.backends.IsInert(a.runtime.View(ctx), key) {
		warning.AddWarning(ctx, "", "apiservice "+service.Name+" is "+backend.WhyInert(key))
	}
	return nil
}
