package join

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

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
	if err := p.rehearseCluster(ctx); err != nil || p.Agent != nil {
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
