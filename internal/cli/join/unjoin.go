package join

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/member/removal"
)

// UnjoinOptions say which member leaves, and how.
type UnjoinOptions struct {
	Name string
	// Member reaches the cluster as the user. Without it, the hub's token or the agent removes its own account.
	Member *rest.Config
	// Force goes on if the member cannot be cleaned.
	Force bool
	// DeleteWorkloads has the hub withdraw its copies first, and Timeout bounds the wait for that.
	DeleteWorkloads bool
	Timeout         time.Duration
}

// departure is an unjoin under way. After a run that was killed, the Cluster or the Secret may be missing.
type departure struct {
	UnjoinOptions
	workspace *client.Workspace
	progress  io.Writer
	account   account
	setup     setup
	cluster   *fleetv1.Cluster
	// secret is set only if joining made it.
	secret *corev1.Secret
}

// Unjoin removes what joining made on the member and in the workspace. It changes nothing before it
// knows that it can reach the member, and once it has begun to remove the account an interrupt does not stop it.
func Unjoin(ctx context.Context, workspace *client.Workspace, options UnjoinOptions, progress io.Writer) error {
	d := &departure{UnjoinOptions: options, workspace: workspace, progress: progress}
	if err := d.load(ctx); err != nil {
		return err
	}
	if err := d.cleanMember(ctx); err != nil {
		if d.DeleteWorkloads && d.cluster != nil {
			// The cluster stays, so it gets its copies back.
			return errors.Join(err, d.markLeaving(ctx, false))
		}
		return err
	}
	d.warnOfLoans(ctx)
	return uninterrupted(ctx, d.unregister)
}

func (d *departure) cleanMember(ctx context.Context) error {
	removeAccount, err := d.reachMember(ctx)
	if err := d.accountTrouble(ctx, err); err != nil {
		return err
	}
	if d.DeleteWorkloads && d.cluster != nil {
		if err := d.workloadTrouble(ctx, d.withdrawCopies(ctx)); err != nil {
			return err
		}
	}
	if removeAccount == nil {
		return nil
	}
	err = uninterrupted(ctx, removeAccount)
	if err == nil {
		say(d.progress, "Removed %s from the member", d.describeAccount())
	}
	return d.accountTrouble(context.WithoutCancel(ctx), err)
}

// accountTrouble returns the error that ends the unjoin, if any. Force makes a warning of it.
func (d *departure) accountTrouble(ctx context.Context, cause error) error {
	switch {
	case cause == nil || ctx.Err() != nil:
		return ctx.Err()
	case d.Force:
		say(d.progress, "Warning: the member was not cleaned: %v\nIf it still exists, remove the hub's account there with:\n  %s", cause, d.removalCommands())
		return nil
	default:
		return fmt.Errorf("cannot remove the hub's account from the member: %w\nCluster %s is still joined. "+
			"Pass --member-kubeconfig to reach the member with your own credentials, or --force if it or the account is gone for good", cause, d.Name)
	}
}

// workloadTrouble is accountTrouble for the copies.
func (d *departure) workloadTrouble(ctx context.Context, cause error) error {
	switch {
	case cause == nil || ctx.Err() != nil:
		return ctx.Err()
	case d.Force:
		say(d.progress, "Warning: copies remain on the member: %v", cause)
		return nil
	default:
		return fmt.Errorf("cannot delete the copies: %w\nCluster %s is still joined. Pass --force to leave them", cause, d.Name)
	}
}

func (d *departure) load(ctx context.Context) error {
	if err := requireRights(ctx, d.workspace.Kube, hubRights(d.Name, "get", "delete")); err != nil {
		return fmt.Errorf("in workspace %s: %w", d.workspace.Path, err)
	}
	workspaceID, err := clusterID(ctx, d.workspace.Kube, metav1.NamespaceSystem)
	if err != nil {
		return err
	}
	var spec fleetv1.ClusterSpec
	if cluster, err := d.workspace.Clusters().Get(ctx, d.Name, metav1.GetOptions{}); err == nil {
		d.cluster, spec = cluster, cluster.Spec
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	if spec.GrantedBy != "" {
		return fmt.Errorf("cluster %s was not joined here but granted by workspace %s, and goes when that revokes its ClusterGrant", d.Name, spec.GrantedBy)
	}
	d.account, d.setup = newAccount(workspaceID, d.Name).within(spec.Namespaces)
	secret, err := d.workspace.Kube.CoreV1().Secrets(fleetv1.SystemNamespace).Get(ctx, d.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err == nil && secret.Type == fleetv1.MemberTokenSecretType {
		d.secret = secret
	}
	if d.cluster == nil && d.secret == nil && !d.accountRemains(ctx) {
		return fmt.Errorf("no cluster %s is joined to workspace %s; \"atoll cluster list\" shows those that are", d.Name, d.workspace.Path)
	}
	return nil
}

// accountRemains reports whether the user's credentials find an account that a killed join left.
func (d *departure) accountRemains(ctx context.Context) bool {
	if d.Member == nil {
		return false
	}
	member, err := newMemberClient(d.Member)
	if err == nil {
		_, err = member.CoreV1().ServiceAccounts(d.account.Namespace).Get(ctx, d.account.Name, metav1.GetOptions{})
	}
	return err == nil
}

// reachMember returns how to remove the account from a member that has just answered as itself, or nil if
// there is no account to remove.
func (d *departure) reachMember(ctx context.Context) (func(context.Context) error, error) {
	config := d.Member
	switch {
	case config != nil:
	case d.cluster == nil:
		say(d.progress, "The Cluster is gone already. If the member still has the hub's account, remove it there with:\n  %s", d.setup.removalCommand())
		return nil, nil
	case d.hasAgent() && d.cluster.Annotations[accountAnnotation] != "":
		return d.throughAgent()
	case d.secret != nil:
		config = hubsOwnConfig(d.cluster.Spec.Connection, d.secret)
	case d.cluster.Annotations[accountAnnotation] != "":
		return nil, errors.New("its token is missing from the workspace")
	default:
		say(d.progress, "Cluster %s was not made by joining, so its token and the member stay as they are", d.Name)
		return nil, nil
	}
	member, err := newMemberClient(config)
	if err != nil {
		return nil, err
	}
	id, err := clusterID(ctx, member, d.account.Namespace)
	if err != nil {
		return nil, err
	}
	if d.cluster != nil && d.cluster.Status.ID != "" && d.cluster.Status.ID != id {
		return nil, fmt.Errorf("%s is a different cluster (ID %s) than the one that was joined (ID %s)", config.Host, id, d.cluster.Status.ID)
	}
	paths := d.setup.paths()
	if installed := d.account.installation(); d.hasAgent() || installed.exists(ctx, member) {
		paths = append(paths, installed.paths()...)
	}
	return func(ctx context.Context) error { return removal.DeleteTogether(ctx, config, paths) }, nil
}

func hubsOwnConfig(connection fleetv1.ClusterConnection, secret *corev1.Secret) *rest.Config {
	return &rest.Config{
		Host:            connection.Endpoint,
		BearerToken:     strings.TrimSpace(string(secret.Data[fleetv1.MemberTokenKey])),
		TLSClientConfig: rest.TLSClientConfig{CAData: connection.CABundle, ServerName: connection.TLSServerName},
	}
}

// unregister removes the Cluster, its token, and the namespace of tokens if that was the last.
func (d *departure) unregister(ctx context.Context) error {
	if err := remove(ctx, d.workspace.Clusters(), d.Name); err != nil {
		return err
	}
	if d.secret != nil {
		if err := remove(ctx, d.workspace.Kube.CoreV1().Secrets(d.secret.Namespace), d.secret.Name); err != nil {
			return err
		}
	}
	return releaseSystemNamespace(ctx, d.workspace)
}
