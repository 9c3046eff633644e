package join

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/agent"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

const (
	// DefaultAgentTimeout is DefaultTimeout for a member that must first pull the agent's image.
	DefaultAgentTimeout = 3 * time.Minute
	// tokenLifetime leaves time for a member that has no nodes yet.
	tokenLifetime = 24 * time.Hour
	imageName     = "ghcr.io/atoll-dev/atoll"
)

// AgentOptions say how to install an agent.
type AgentOptions struct {
	// Image has atoll as its entry point. It defaults to that of an earlier join, and else to this release's.
	Image string
	// HubURL is the hub as the member reaches it, and HubCAFile verifies it there. They default to the user's own.
	HubURL, HubCAFile string
	// ProxyURL is an HTTP or SOCKS proxy between the two.
	ProxyURL string
	// NoWait ends the join once the agent is installed.
	NoWait bool
}

// agentPlan is the part of a Plan that only a join with an agent has.
type agentPlan struct {
	settings agent.Settings
	spec     *fleetv1.ClusterAgent
	hubURL   string
	image    string
}

// planAgent makes the token, and works out how the agent reaches the hub.
func (p *Plan) planAgent(ctx context.Context) (err error) {
	settings := agent.Settings{Token: rand.Text(), ProxyURL: p.Agent.ProxyURL}
	if settings.CA, settings.ServerName, err = p.Agent.trust(p.workspace.Config.TLSClientConfig); err != nil {
		return err
	}
	own, _, _ := strings.Cut(p.workspace.URL(), "/clusters/")
	hubURL := strings.TrimRight(cmp.Or(p.Agent.HubURL, own), "/")
	if u, err := url.Parse(hubURL); err != nil || u.Hostname() == "" || hubURL != "https://"+u.Host+u.Path || strings.Contains(u.Path, "/clusters/") {
		return fmt.Errorf("%q is not a hub's URL such as https://hub.example:6443, without a workspace; give one with --hub-url", hubURL)
	}
	// The hub answers agents under the workspace's ID, which tells nobody what exists.
	self, err := p.workspace.LogicalClusters().Get(ctx, corev1alpha1.LogicalClusterName, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the ID of workspace %s: %w", p.workspace.Path, err)
	}
	settings.URL = hubURL + "/clusters/" + self.Annotations[corev1alpha1.ClusterAnnotation] + tunnel.AgentsPath + p.Name
	p.agent = agentPlan{settings: settings, hubURL: hubURL, spec: &fleetv1.ClusterAgent{
		TokenHash: tunnel.Hash([]byte(settings.Token)), TokenExpires: metav1.NewTime(time.Now().Add(tokenLifetime)),
	}}
	return settings.Check()
}

// trust returns how the agent verifies the hub: by the file that was named, or else as the user does.
func (o *AgentOptions) trust(own rest.TLSClientConfig) (ca []byte, serverName string, err error) {
	if o.HubCAFile != "" {
		own = rest.TLSClientConfig{CAFile: o.HubCAFile}
	}
	if own.Insecure {
		return nil, "", errors.New("your kubeconfig has insecure-skip-tls-verify, and an agent serves only a hub that it has verified; pass --hub-ca-file")
	}
	ca, err = certificatesOf(own, "the hub's")
	return ca, own.ServerName, err
}

// checkAgent settles the image, and checks that the user may install the agent and the member accepts it.
func (p *Plan) checkAgent(ctx context.Context) error {
	installed := p.account.installation()
	if err := requireRights(ctx, p.member, installed.setupRights()); err != nil {
		return fmt.Errorf("on the member: %w", err)
	}
	deployments := p.member.AppsV1().Deployments(installed.Namespace)
	earlier, err := deployments.Get(ctx, installed.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		p.agent.image = cmp.Or(p.Agent.Image, imageName+":"+strings.ReplaceAll(agent.Version(), "+", "_"))
		_, err = deployments.Create(ctx, installed.deployment(p.agent.image), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	} else if err == nil {
		p.agent.image = cmp.Or(p.Agent.Image, earlier.Spec.Template.Spec.Containers[0].Image)
	}
	if err != nil {
		return fmt.Errorf("on the member: %w", err)
	}
	return nil
}

func (p *Plan) describeAgent() string {
	return fmt.Sprintf("the agent %s on the member, with image %s, to dial %s", p.account.installation(), p.agent.image, p.agent.hubURL)
}

// applyAgent stores the Cluster first, so that the token is good by the time that an agent has it.
func (p *Plan) applyAgent(ctx context.Context, j *journal, progress io.Writer) (*fleetv1.Cluster, error) {
	cluster, err := ensure(ctx, j, p.workspace.Clusters(), "cluster", p.newCluster(), p.carry)
	if err != nil {
		return nil, fmt.Errorf("in workspace %s: %w", p.workspace.Path, err)
	}
	say(progress, "Installing %s", p.describeAgent())
	installed, settings := p.account.installation(), p.agent.settings
	settings.Installed = slices.Concat(installed.paths(), p.setup.paths())
	if err := installed.ensure(ctx, j, p.member, settings, p.agent.image); err != nil {
		return nil, fmt.Errorf("on the member: %w", err)
	}
	if p.Agent.NoWait {
		return cluster, nil
	}
	say(progress, "Waiting for the agent to connect")
	return p.awaitReached(ctx, cluster, "")
}

// agentHint explains why an agent may not have connected.
func (p *Plan) agentHint(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	hint := p.account.installation().trouble(ctx, p.member)
	if p.Agent.HubURL == "" {
		hint += fmt.Sprintf("\nIf the member knows the hub by another address than %s, give that with --hub-url", p.agent.hubURL)
	}
	return "\n" + strings.TrimSpace(hint)
}

// dropOtherWay removes what an earlier join needed and this one does not: the hub's token, or the agent.
func (p *Plan) dropOtherWay(ctx context.Context) error {
	return uninterrupted(ctx, func(ctx context.Context) error {
		if installed := p.account.installation(); p.Agent == nil {
			if installed.exists(ctx, p.member) {
				return installed.uninstall(ctx, p.member)
			}
			return nil
		}
		secrets := p.workspace.Kube.CoreV1().Secrets(fleetv1.SystemNamespace)
		if secret, err := secrets.Get(ctx, p.Name, metav1.GetOptions{}); err != nil || secret.Type != fleetv1.MemberTokenSecretType {
			return nil
		}
		if err := remove(ctx, secrets, p.Name); err != nil {
			return err
		}
		return releaseSystemNamespace(ctx, p.workspace)
	})
}

// throughAgent returns how to have the agent remove itself and the account, if the hub reaches it.
func (d *departure) throughAgent() (func(context.Context) error, error) {
	if ready := meta.FindStatusCondition(d.cluster.Status.Conditions, fleetv1.ClusterReady); ready != nil && ready.Status != metav1.ConditionTrue {
		return nil, errors.New(ready.Message)
	}
	return func(ctx context.Context) error {
		return d.workspace.Kube.Discovery().RESTClient().Delete().AbsPath(tunnel.AgentsPath, d.Name).Do(ctx).Error()
	}, nil
}

func (d *departure) hasAgent() bool { return d.cluster != nil && d.cluster.Spec.Agent != nil }

func (d *departure) describeAccount() string {
	text := fmt.Sprintf("service account %s and its roles", d.account)
	if d.hasAgent() {
		return "the agent, " + text
	}
	return text
}

// removalCommands are how someone cleans the member by hand.
func (d *departure) removalCommands() string {
	if d.hasAgent() {
		return d.account.installation().removalCommand() + "\n  " + d.setup.removalCommand()
	}
	return d.setup.removalCommand()
}
