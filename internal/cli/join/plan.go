package join

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	account     account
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
	p.Timeout = cmp.Or(p.Timeout, DefaultTimeout)
	var err error
	if p.connection, err = connectionFor(options); err != nil {
		return nil, err
	}
	if p.member, err = newMemberClient(options.Member); err != nil {
		return nil, err
	}
	for _, check := range []func(context.Context) error{p.checkHub, p.checkIdentity, p.checkMember} {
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
	ref := p.connection.SecretRef
	return []string{
		"set up " + p.describeAccount(),
		fmt.Sprintf("store its token in secret %s/%s of workspace %s", ref.Namespace, ref.Name, p.workspace.Path),
		fmt.Sprintf("%s cluster %s with endpoint %s", verb, p.Name, p.connection.Endpoint),
		"wait until the hub has reached the member",
	}
}

func (p *Plan) describeAccount() string {
	text := fmt.Sprintf("service account %s on the member, with cluster role %s", p.account, p.ClusterRole)
	switch {
	case p.keptRole && p.ClusterRole != defaultClusterRole:
		return text + ", as before"
	case p.ClusterRole == defaultClusterRole:
		return text + " (--cluster-role names a narrower one)"
	default:
		return text
	}
}

// checkHub checks that the user may write the Cluster and its Secret, and that the hub accepts them.
func (p *Plan) checkHub(ctx context.Context) error {
	if err := requireRights(ctx, p.workspace.Kube, hubRights(p.Name, "get", "create", "delete")); err != nil {
		return fmt.Errorf("in workspace %s: %w", p.workspace.Path, err)
	}
	var err error
	if p.workspaceID, err = clusterID(ctx, p.workspace.Kube); err != nil {
		return fmt.Errorf("in workspace %s: %w", p.workspace.Path, err)
	}
	p.account = newAccount(p.workspaceID, p.Name)
	if err := p.rehearseCluster(ctx); err != nil {
		return err
	}
	return p.checkSecret(ctx)
}

// checkSecret refuses to overwrite a Secret that is not this Cluster's token.
func (p *Plan) checkSecret(ctx context.Context) error {
	secret, err := p.workspace.Kube.CoreV1().Secrets(fleetv1.SystemNamespace).Get(ctx, p.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil || secret.Type == fleetv1.MemberTokenSecretType:
		return err
	case p.earlier != nil && p.earlier.Spec.Connection.SecretRef == p.connection.SecretRef:
		p.handMadeSecret = secret
		return nil
	default:
		return fmt.Errorf("the token belongs in %s, which exists and was not made by joining; delete it, or join under another name", describe("secret", secret))
	}
}

func (p *Plan) rehearseCluster(ctx context.Context) error {
	clusters, dryRun := p.workspace.Clusters(), []string{metav1.DryRunAll}
	existing, err := clusters.Get(ctx, p.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		p.Cluster, err = clusters.Create(ctx, p.newCluster(), metav1.CreateOptions{DryRun: dryRun})
	case err == nil && existing.DeletionTimestamp != nil:
		return fmt.Errorf("cluster %s is being deleted, and waits for the finalizers %s", p.Name, strings.Join(existing.Finalizers, ", "))
	case err == nil:
		p.earlier = existing
		p.Cluster, err = update(ctx, clusters, p.Name, func(to *fleetv1.Cluster) { p.carry(to, p.newCluster()) }, dryRun)
	}
	return err
}

// checkIdentity refuses a member that may not have this name in this workspace. The hub refuses the
// same, but only after the member has been changed.
func (p *Plan) checkIdentity(ctx context.Context) error {
	memberID, err := clusterID(ctx, p.member)
	if err != nil {
		return fmt.Errorf("cannot use the member at %s: %w", p.Member.Host, err)
	}
	if memberID == p.workspaceID {
		return fmt.Errorf("the member is workspace %s itself, and a workspace cannot join itself", p.workspace.Path)
	}
	joined, err := p.workspace.Clusters().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return checkName(p.Name, memberID, joined.Items)
}

func checkName(name, memberID string, joined []fleetv1.Cluster) error {
	for _, cluster := range joined {
		switch id := cluster.Status.ID; {
		case cluster.Name != name && id == memberID:
			return fmt.Errorf("this cluster is already joined as %s; join it again under that name, or unjoin %[1]s first", cluster.Name)
		case cluster.Name == name && id != memberID && id != "":
			return fmt.Errorf("the name %s belongs to a different cluster (ID %s, and this one is %s); choose another name, or unjoin %[1]s first, with --force if it is gone",
				name, id, memberID)
		}
	}
	return nil
}

// checkMember settles the role, and checks that the user may set up the account with it.
func (p *Plan) checkMember(ctx context.Context) error {
	if err := requireRights(ctx, p.member, p.account.setupRights()); err != nil {
		return fmt.Errorf("on the member: %w", err)
	}
	if p.ClusterRole == "" {
		earlier, err := p.account.currentRole(ctx, p.member)
		if err != nil {
			return fmt.Errorf("on the member: %w", err)
		}
		p.ClusterRole, p.keptRole = cmp.Or(earlier, defaultClusterRole), earlier != ""
	}
	if err := p.account.rehearse(ctx, p.member, p.ClusterRole); err != nil {
		return fmt.Errorf("on the member: %w", err)
	}
	p.oldTokenSecrets = p.account.tokenSecrets(ctx, p.member)
	return nil
}

// clusterID returns what a Kubernetes API is known by: the UID of its kube-system namespace.
func clusterID(ctx context.Context, api kubernetes.Interface) (string, error) {
	namespace, err := api.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return string(namespace.UID), nil
}
