package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// accountAnnotation on a Cluster names the service account that joining made for it on the member.
const accountAnnotation = "fleet.atoll.dev/account"

// register stores the token and the Cluster in the workspace.
func (p *Plan) register(ctx context.Context, j *journal, token string) (*fleetv1.Cluster, *corev1.Secret, error) {
	if err := ensureSystemNamespace(ctx, j, p.workspace); err != nil {
		return nil, nil, err
	}
	secret, err := p.storeToken(ctx, j, token)
	if err != nil {
		return nil, nil, err
	}
	cluster, err := ensure(ctx, j, p.workspace.Clusters(), "cluster", p.newCluster(), p.carry)
	return cluster, secret, err
}

func (p *Plan) storeToken(ctx context.Context, j *journal, token string) (*corev1.Secret, error) {
	secrets := p.workspace.Kube.CoreV1().Secrets(fleetv1.SystemNamespace)
	if p.handMadeSecret != nil {
		if err := discard(ctx, j, secrets, "secret", p.handMadeSecret); err != nil {
			return nil, err
		}
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: fleetv1.SystemNamespace, Name: p.Name},
		Type:       fleetv1.MemberTokenSecretType,
		Data:       map[string][]byte{fleetv1.MemberTokenKey: []byte(token)},
	}
	return ensure(ctx, j, secrets, "secret", secret, func(to, from *corev1.Secret) { to.Data = from.Data })
}

func (p *Plan) newCluster() *fleetv1.Cluster {
	return &fleetv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: p.Name, Labels: p.Labels, Annotations: map[string]string{accountAnnotation: p.account.String()}},
		Spec:       fleetv1.ClusterSpec{Connection: p.connection, Agent: p.agent.spec, Namespaces: p.Namespaces},
	}
}

// carry copies what this join sets: the connection or the agent, the labels that it was given, and that the
// cluster is not leaving, as it may be after an unjoin that was killed.
func (p *Plan) carry(to, from *fleetv1.Cluster) {
	to.Spec.Connection, to.Spec.Agent, to.Spec.Namespaces = from.Spec.Connection, from.Spec.Agent, from.Spec.Namespaces
	setLeaving(to, from.Leaving())
	for key := range p.Labels {
		if value, ok := from.Labels[key]; ok {
			metav1.SetMetaDataLabel(&to.ObjectMeta, key, value)
		} else {
			delete(to.Labels, key)
		}
	}
}

// passingReasons may clear by themselves: a member restarts, its RBAC has yet to see the new binding, or
// the agent has yet to start.
var passingReasons = []string{fleetv1.ReasonUnreachable, fleetv1.ReasonTokenRejected, fleetv1.ReasonAgentDisconnected}

// awaitReached waits until the hub has reached the member with this very spec, and with the token in
// this version of its Secret unless that is empty.
func (p *Plan) awaitReached(ctx context.Context, written *fleetv1.Cluster, secretVersion string) (*fleetv1.Cluster, error) {
	var cluster *fleetv1.Cluster
	problem := errors.New("it has not reported on the cluster")
	err := wait.PollUntilContextTimeout(ctx, pollInterval, p.Timeout, true, func(ctx context.Context) (done bool, err error) {
		if cluster, err = p.workspace.Clusters().Get(ctx, p.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return false, fmt.Errorf("cluster %s was deleted meanwhile", p.Name)
		}
		if err != nil {
			if ctx.Err() == nil {
				problem = err
			}
			return false, nil
		}
		ready := readiness(cluster, written.Generation, secretVersion)
		if ready == nil || ready.Status == metav1.ConditionTrue {
			return ready != nil, nil
		}
		if problem = errors.New(ready.Message); slices.Contains(passingReasons, ready.Reason) {
			return false, nil
		}
		return false, problem
	})
	if wait.Interrupted(err) {
		return nil, fmt.Errorf("the hub has not reached the member within %s: %w%s", p.Timeout, problem, p.routeHint(ctx))
	}
	return cluster, err
}

// awaitRestored gives the hub a moment to find a cluster that was ready before a failed join ready
// again, so that the status too is as it was. If it does not, the status tells why.
func (p *Plan) awaitRestored(ctx context.Context) {
	if p.earlier == nil || !meta.IsStatusConditionTrue(p.earlier.Status.Conditions, fleetv1.ClusterReady) {
		return
	}
	_ = wait.PollUntilContextTimeout(context.WithoutCancel(ctx), pollInterval, 5*time.Second, true, func(ctx context.Context) (bool, error) {
		cluster, err := p.workspace.Clusters().Get(ctx, p.Name, metav1.GetOptions{})
		return err == nil && meta.IsStatusConditionTrue(cluster.Status.Conditions, fleetv1.ClusterReady), err
	})
}

// readiness returns the Ready condition, unless it is about an earlier spec or token.
func readiness(cluster *fleetv1.Cluster, generation int64, secretVersion string) *metav1.Condition {
	ready := meta.FindStatusCondition(cluster.Status.Conditions, fleetv1.ClusterReady)
	order, err := resourceversion.CompareResourceVersion(cluster.Status.ObservedSecretVersion, secretVersion)
	if ready == nil || ready.ObservedGeneration < generation || secretVersion != "" && (err != nil || order < 0) {
		return nil
	}
	return ready
}

// routeHint explains how the hub can fail where this command succeeded.
func (p *Plan) routeHint(ctx context.Context) string {
	switch {
	case p.Agent != nil:
		return p.agentHint(ctx)
	case p.Endpoint != "":
		return ""
	case p.Member.Proxy != nil:
		return "\nThe hub does not use the kubeconfig's proxy-url; give an address that it can dial with --endpoint"
	default:
		return "\nIf the hub knows the member by another address than you do, give that with --endpoint"
	}
}
