// Package agents is the hub's side of agents: it issues their certificates, and admits their tunnels.
//
// Whether an agent is admitted follows from its Cluster and the agents' CA alone, so any replica can
// tell, and a restart forgets nothing. Those who are not admitted learn nothing of what exists.
package agents

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

const removalTimeout = 20 * time.Second

// Lines returns the line that waits for an agent, or nil while the hub has yet to set it up.
type Lines func(tunnel.Identity) *tunnel.Line

// Agents serves the agents of all workspaces.
type Agents struct {
	runtime   *reconcile.Runtime
	clusters  *reconcile.Stored[*fleetv1.Cluster]
	authority *tunnel.Authority
	lines     Lines
}

// New returns the feature.
func New(r *reconcile.Runtime, authority *tunnel.Authority, lines Lines) *Agents {
	return &Agents{runtime: r, clusters: reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource), authority: authority, lines: lines}
}

// PublicRoutes returns the handlers that agents call, which authenticate for themselves.
func (a *Agents) PublicRoutes() map[string]http.Handler {
	return map[string]http.Handler{
		"POST " + tunnel.AgentsPath + "{cluster}" + tunnel.CertificatePath: relay.Handler(a.serveCertificate),
		"GET " + tunnel.AgentsPath + "{cluster}" + tunnel.ConnectPath:      relay.Handler(a.serveTunnel),
	}
}

// Routes returns the handler by which unjoining has an agent remove itself.
func (a *Agents) Routes(z authorizer.Authorizer) map[string]http.Handler {
	return map[string]http.Handler{"DELETE " + tunnel.AgentsPath + "{cluster}": relay.Handler(func(w http.ResponseWriter, r *http.Request) error {
		user, _ := request.UserFrom(r.Context())
		attributes := authorizer.AttributesRecord{
			User: user, Verb: "delete", ResourceRequest: true,
			APIGroup: fleetv1.GroupName, Resource: fleetv1.ClusterResource.Resource, Name: r.PathValue("cluster"),
		}
		if decision, reason, _ := z.Authorize(r.Context(), attributes); decision != authorizer.DecisionAllow {
			return responsewriters.ForbiddenStatusError(attributes, reason)
		}
		if err := a.remove(r); err != nil {
			return apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s: %v", attributes.Name, err))
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	})}
}

// find returns the Cluster that a request names and its agent's identity. Without an agent it returns
// nil, and an identity for which no certificate exists.
func (a *Agents) find(r *http.Request) (*fleetv1.Cluster, tunnel.Identity) {
	key := store.Key{Workspace: store.WorkspaceFrom(r.Context()), Name: r.PathValue("cluster")}
	cluster, ok := a.clusters.Get(a.runtime.View(r.Context()), key)
	if !ok || cluster.Spec.Agent == nil {
		return nil, tunnel.Identity{}
	}
	return cluster, tunnel.Identity{Workspace: key.Workspace, Cluster: key.Name, UID: string(cluster.UID), TokenHash: cluster.Spec.Agent.TokenHash}
}

func (a *Agents) serveTunnel(w http.ResponseWriter, r *http.Request) error {
	offered, err := tunnel.Offered(r)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	_, id := a.find(r)
	certificate, err := a.authority.Verify(offered, id)
	if err != nil {
		return refuse(err)
	}
	line := a.lines(id)
	if line == nil {
		return apierrors.NewServiceUnavailable("the hub is not ready for this agent yet")
	}
	// The agent logs a failure, and the hub should not for whoever cares to cause one.
	_ = line.Accept(w, r, certificate)
	return nil
}

func refuse(cause error) error {
	return apierrors.NewUnauthorized(cause.Error() + "; join the cluster again")
}

func (a *Agents) remove(r *http.Request) error {
	_, id := a.find(r)
	line := a.lines(id)
	if line == nil {
		return errors.New("it has no agent")
	}
	ctx, cancel := context.WithTimeout(r.Context(), removalTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodDelete, "http://"+tunnel.AgentHost+tunnel.InstallationPath, nil)
	if err != nil {
		return err
	}
	resp, err := line.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusNoContent {
		return fmt.Errorf("its agent could not remove itself: %w", tunnel.Refusal(resp))
	}
	return nil
}
