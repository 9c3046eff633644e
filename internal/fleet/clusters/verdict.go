package clusters

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/store"
)

// facts are all that is known of one Cluster.
type facts struct {
	link link
	// health counts only if probed is set.
	health member.Health
	probed bool
	// workspaceID is what the Cluster's own workspace would answer as a member.
	workspaceID string
	// holder names another Cluster with a better right to the ID that this one claims.
	holder string
}

// claim returns the ID that a Cluster has, or else the one that it would get.
func (f facts) claim(cluster *fleetv1.Cluster) string {
	return cmp.Or(cluster.Status.ID, f.health.ID)
}

// current reports whether the facts are about the Cluster's present spec and the link's token.
func (f facts) current(cluster *fleetv1.Cluster) bool {
	return f.link.generation == cluster.Generation &&
		(f.link.invalid != "" || f.probed && f.health.CredentialVersion == f.link.secretVersion)
}

// holder returns the name of another Cluster that keeps the ID which cluster claims. Of several that
// have stored it, which takes an edit by hand, the oldest does.
func holder(cluster *fleetv1.Cluster, stored map[store.Key]*fleetv1.Cluster) string {
	if len(stored) == 0 {
		return ""
	}
	oldest := slices.MinFunc(slices.Collect(maps.Values(stored)), func(a, b *fleetv1.Cluster) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if oldest.Name == cluster.Name {
		return ""
	}
	return oldest.Name
}

// verdict is the ID that a Cluster may have, and whether it is ready. It has no reason while nothing is known.
type verdict struct {
	id, reason, message string
}

var faultReasons = map[member.Fault]string{
	member.Unreachable:   fleetv1.ReasonUnreachable,
	member.EgressRefused: fleetv1.ReasonEgressRefused,
	member.Untrusted:     fleetv1.ReasonUntrusted,
	member.TokenRejected: fleetv1.ReasonTokenRejected,
	member.NoAgent:       fleetv1.ReasonAgentDisconnected,
}

func judge(cluster *fleetv1.Cluster, f facts) verdict {
	id, endpoint := f.claim(cluster), addressOf(cluster).String()
	switch {
	case id != "" && id == f.workspaceID:
		return verdict{"", fleetv1.ReasonSelfJoin, endpoint + " is this workspace, and a workspace cannot join itself"}
	case f.holder != "":
		return verdict{"", fleetv1.ReasonDuplicate, fmt.Sprintf("%s is the same cluster that is already joined as %s", endpoint, f.holder)}
	case f.link.invalid != "":
		return verdict{id, fleetv1.ReasonInvalidConnection, f.link.invalid}
	case !f.probed:
		return verdict{id: id}
	case f.health.Fault != member.NoFault:
		return verdict{id, faultReasons[f.health.Fault], f.health.Message}
	case f.health.ID != id:
		return verdict{id, fleetv1.ReasonDifferentCluster, fmt.Sprintf(
			"%s answers as a different cluster (ID %s) than the one that was joined (ID %s); correct the endpoint, or unjoin with --force and join again",
			endpoint, f.health.ID, id)}
	default:
		return verdict{id, fleetv1.ReasonReachable, "the hub reaches " + endpoint}
	}
}

// setStatus writes what is known into the Cluster's status. renewalFailure is empty if there is none.
func setStatus(cluster *fleetv1.Cluster, f facts, renewalFailure string) {
	v, status := judge(cluster, f), &cluster.Status
	status.ID, status.ObservedSecretVersion = v.id, f.link.secretVersion
	ready := metav1.ConditionFalse
	if v.reason == fleetv1.ReasonReachable {
		ready = metav1.ConditionTrue
		status.KubernetesVersion = cmp.Or(f.health.KubernetesVersion, status.KubernetesVersion)
	}
	if cluster.Spec.Agent == nil || f.health.AgentVersion != "" {
		status.AgentVersion = f.health.AgentVersion
	}
	set := func(kind string, value metav1.ConditionStatus, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: kind, Status: value, Reason: reason, ObservedGeneration: cluster.Generation,
			Message: fmt.Sprintf("cluster %s: %s", cluster.Name, message),
		})
	}
	set(fleetv1.ClusterReady, ready, v.reason, v.message)
	if renewalFailure != "" {
		set(fleetv1.ClusterTokenExpiring, metav1.ConditionTrue, fleetv1.ReasonRenewalFailed, renewalFailure)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, fleetv1.ClusterTokenExpiring)
	}
}

// memberOf returns a Cluster's row in the table of members. An ID counts only once it is stored.
func memberOf(cluster *fleetv1.Cluster, f facts) member.Member {
	v := judge(cluster, f)
	var row member.Member
	if cluster.Confined() {
		row.Scope = &member.Scope{Namespaces: slices.Compact(slices.Sorted(slices.Values(cluster.Spec.Namespaces)))}
	}
	if v.id != "" && v.id == cluster.Status.ID {
		row.ID, row.Connection = v.id, f.link.connection
	}
	if v.reason == fleetv1.ReasonReachable {
		row.Reachable = row.ID != "" && f.link.expectedID == row.ID
	} else {
		row.Problem = v.message
	}
	return row
}
