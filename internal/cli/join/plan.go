package join

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

const defaultClusterRole = "cluster-admin"

// Plan is a join that has passed every check which changes nothing. Its Options have their defaults.
type Plan struct {
	Options
	// Cluster is the Cluster as joining would store it.
	Cluster *fleetv1.Cluster

	workspace   *client.Workspace
	workspaceID string
	member      kubernetes.Interface
	connection  fleetv1.ClusterConnection
	agent       agentPlan
	account     account
	setup       setup
	// earlier is the Cluster, if the name is joined already. handMadeSecret is its token, if someone
	// put that where joining does.
	earlier        *fleetv1.Cluster
	handMadeSecret *corev1.Secret
	// keptRole is set if ClusterRole comes from an earlier join.
	keptRole bool
	// oldTokenSecrets are those that earlier joins made on the member.
	oldTokenSecrets []corev1.Secret
}

// NewPlan checks both sides of a join. It changes neither.
func NewPlan(ctx context.Context, workspace *client.Workspace, options Options) (*Plan, error) {
	if problems := validation.IsDNS1123Subdomain(options.Name); len(problems) > 0 {
		return nil, fmt.Errorf("%q cannot be a cluster's name: use lower-case letters, digits, '-' and '.', such as eu-1", options.Name)
	}
	p := &Plan{Options: options, workspace: workspace}
	checks := []func(context.Context) error{p.checkHub, p.checkIdentity, p.checkMember}
	var err error
	if p.Agent != nil {
		p.Timeout, checks = cmp.Or(p.Timeout, DefaultAgentTimeout), append(checks, p.checkAgent)
		err = p.planAgent(ctx)
	} else {
		p.Timeout = cmp.Or(p.Timeout, DefaultTimeout)
		p.connection, err = connectionFor(options)
	}
	if err != nil {
		return nil, err
	}
	if p.member, err = newMemberClient(options.Member); err != nil {
		return nil, err
	}
	for _, check := range checks {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Describe lists what Apply would do.
func (p *Plan) Describe() []string {
	verb := "create"
	if p.earlier != nil {
		verb = "update"
	}
	if p.Agent != nil {
		return []string{
			"set up " + p.describeAccount(),
			fmt.Sprintf("%s cluster %s with the hash of a one-time token", verb, p.Name),
			"install " + p.describeAgent(),
		}
	}
	ref := p.connection.SecretRef
	return []string{
		"set up " + p.describeAccount(),
		fmt.Sprintf("store its token in secret %s/%s of workspace %s", ref.Namespace, ref.Name, p.workspace.Path),
		fmt.Sprintf("%s cluster %s with endpoint %s", verb, p.Name, p.connection.Endpoint),
		"wait until the hub has reached the member",
	}
}

func (p *Plan) describeAccount() string {
	text := fmt.Sprintf("service account %s on the member, with cluster role %s", p.account, p.DescribeRole())
	switch {
	case p.keptRole && p.ClusterRole != defaultClusterRole:
		return text + ", as before"
	case p.ClusterRole == defaultClusterRole:
		return text + " (--cluster-role names a narrower one)"
	default:
		return text
	}
}
