// Package join makes a cluster a member of a workspace, and ends that. It runs on the user's machine
// with the user's credentials for both sides, of which the hub gets none.
//
// Joining reads and checks all that it can, and only then writes. Every write records how to undo
// itself, so a failure or an interrupt leaves both sides as they were. Names follow from the workspace
// and the Cluster's name, so a run that was killed is finished by the next, and two workspaces that join
// one cluster share nothing there.
package join

import (
	"context"
	"fmt"
	"io"
	"time"

	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

// DefaultTimeout is how long joining waits for the hub to reach the member, unless told otherwise.
const DefaultTimeout = 30 * time.Second

// Options say which cluster to join, and how.
type Options struct {
	// Name is the Cluster's name.
	Name string
	// Member reaches the cluster as someone who may create service accounts and bind ClusterRole.
	Member *rest.Config
	// Endpoint is the member's URL as the hub reaches it. It defaults to Member's.
	Endpoint string
	// Labels are added to the Cluster's.
	Labels map[string]string
	// ClusterRole is what the hub may do on the member. It defaults to the role of an earlier join
	// under this name, and else to cluster-admin, or to admin with Namespaces.
	ClusterRole string
	// Namespaces limit the join to these, in which alone it needs and grants rights. They default to those
	// of an earlier join under this name.
	Namespaces []string
	// Agent, if set, has an agent on the member dial the hub, which then gets no token and no endpoint.
	Agent *AgentOptions
	// Timeout bounds each wait for the member or the hub. It defaults to DefaultTimeout or DefaultAgentTimeout.
	Timeout time.Duration
}

// Join joins a cluster to a workspace, and returns the Cluster once the hub has reached the member.
func Join(ctx context.Context, workspace *client.Workspace, options Options, progress io.Writer) (*fleetv1.Cluster, error) {
	plan, err := NewPlan(ctx, workspace, options)
	if err != nil {
		return nil, err
	}
	return plan.Apply(ctx, progress)
}

// Apply carries out the plan. If it fails or ctx ends, it undoes what it did.
func (p *Plan) Apply(ctx context.Context, progress io.Writer) (*fleetv1.Cluster, error) {
	changes := &journal{}
	cluster, err := p.apply(ctx, changes, progress)
	if err != nil {
		err = changes.rollBack(ctx, err)
		p.awaitRestored(ctx)
		return nil, err
	}
	if err := p.dropOldTokenSecrets(ctx); err != nil {
		say(progress, "Warning: an earlier token Secret remains on the member: %v", err)
	}
	if err := p.dropOldNamespaces(ctx); err != nil {
		say(progress, "Warning: the account keeps its rights in a namespace that is no longer listed: %v", err)
	}
	if err := p.dropOtherWay(ctx); err != nil {
		say(progress, "Warning: the token or the agent of an earlier join remains: %v", err)
	}
	return cluster, nil
}

func (p *Plan) apply(ctx context.Context, changes *journal, progress io.Writer) (*fleetv1.Cluster, error) {
	say(progress, "Setting up %s", p.describeAccount())
	if err := p.setup.ensure(ctx, changes, p.member, p.ClusterRole); err != nil {
		return nil, fmt.Errorf("on the member: %w", err)
	}
	if p.Agent != nil {
		return p.applyAgent(ctx, changes, progress)
	}
	token, err := p.takeToken(ctx, changes, progress)
	if err != nil {
		return nil, fmt.Errorf("on the member: %w", err)
	}
	cluster, secret, err := p.register(ctx, changes, token)
	if err != nil {
		return nil, fmt.Errorf("in workspace %s: %w", p.workspace.Path, err)
	}
	say(progress, "Waiting for the hub to reach %s", p.connection.Endpoint)
	return p.awaitReached(ctx, cluster, secret.ResourceVersion)
}

// say writes a line of progress, which is not worth failing for.
func say(progress io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(progress, format+"\n", args...)
}
