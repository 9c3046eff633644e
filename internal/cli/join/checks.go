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
	if p.workspaceID, err = clusterID(ctx, p.workspace.Kube, metav1.NamespaceSystem); err != nil {
		return fmt.Errorf("in workspace %s: %w", p.workspace.Path, err)
	}
	if err := p.findEarlier(ctx); err != nil {
		return err
	}
	if p.Namespaces, err = settleNamespaces(p.Namespaces, p.earlier); err != nil {
		return err
	}
	p.account, p.setup = newAccount(p.workspaceID, p.Name).within(p.Namespaces)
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

func (p *Plan) findEarlier(ctx context.Context) error {
	existing, err := p.workspace.Clusters().Get(ctx, p.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	case existing.Spec.GrantedBy != "":
		return fmt.Errorf("the name %s belongs to a cluster that workspace %s has granted; choose another name", p.Name, existing.Spec.GrantedBy)
	case existing.DeletionTimestamp != nil:
		return fmt.Errorf("cluster %s is being deleted, and waits for the finalizers %s", p.Name, strings.Join(existing.Finalizers, ", "))
	}
	p.earlier = existing
	return nil
}

func (p *Plan) rehearseCluster(ctx context.Context) (err error) {
	clusters, dryRun := p.workspace.Clusters(), []string{metav1.DryRunAll}
	if p.earlier == nil {
		p.Cluster, err = clusters.Create(ctx, p.newCluster(), metav1.CreateOptions{DryRun: dryRun})
	} else {
		p.Cluster, err = update(ctx, clusters, p.Name, func(to *fleetv1.Cluster) { p.carry(to, p.newCluster()) }, dryRun)
	}
	return err
}

// checkIdentity refuses a member that may not have this name in this workspace. The hub refuses the
// same, but only after the member has been changed.
func (p *Plan) checkIdentity(ctx context.Context) error {
	memberID, err := clusterID(ctx, p.member, p.account.Namespace)
	if apierrors.IsForbidden(err) && len(p.Namespaces) == 0 {
		err = fmt.Errorf("%w\nIf you hold only some namespaces there, name them with --namespaces", err)
	}
	if err != nil {
		return fmt.Errorf("cannot use the member at %s: %w", p.Member.Host, err)
	}
	if own, _ := clusterID(ctx, p.workspace.Kube, p.account.Namespace); memberID == own {
		return fmt.Errorf("the member is workspace %s itself, and a workspace cannot join itself", p.workspace.Path)
	}
	joined, err := p.workspace.Clusters().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return cmp.Or(checkName(p.Name, memberID, joined.Items), p.checkOverlap(ctx, joined.Items))
}

func checkName(name, memberID string, joined []fleetv1.Cluster) error {
	for _, cluster := range joined {
		switch id := cluster.Status.ID; {
		case id == memberID && cluster.Spec.GrantedBy != "":
			return fmt.Errorf("workspace %s has granted this cluster as %s, and a workspace has each cluster once", cluster.Spec.GrantedBy, cluster.Name)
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
	if err := requireRights(ctx, p.member, p.setup.setupRights()); err != nil {
		return fmt.Errorf("on the member: %w", err)
	}
	if p.ClusterRole == "" {
		earlier, err := p.setup.currentRole(ctx, p.member)
		if err != nil {
			return fmt.Errorf("on the member: %w", err)
		}
		p.ClusterRole, p.keptRole = cmp.Or(earlier, p.setup.defaultRole()), earlier != ""
	}
	if err := p.setup.rehearse(ctx, p.member, p.ClusterRole); err != nil {
		return fmt.Errorf("on the member: %w", err)
	}
	p.oldTokenSecrets = p.account.tokenSecrets(ctx, p.member)
	return nil
}

// clusterID returns what a Kubernetes API is known by: the UID of a namespace, which is kube-system unless
// the join is limited.
func clusterID(ctx context.Context, api kubernetes.Interface, knownBy string) (string, error) {
	namespace, err := api.CoreV1().Namespaces().Get(ctx, knownBy, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return string(namespace.UID), nil
}
