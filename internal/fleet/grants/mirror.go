package grants

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// keepMirror writes the Cluster that shows a loan in the team's workspace. It leaves spec.paused and the
// annotations, which say whether and why the team's own deliveries are paused.
func (f *Feature) keepMirror(pass *reconcile.Pass, key store.Key) error {
	l, lent := f.loans.Get(pass, key)
	stored, exists := f.clusters.Get(pass, key)
	switch {
	case exists && stored.Spec.GrantedBy == "", !exists && !lent:
		return nil
	case !lent:
		if err := pass.Confirm(key.Workspace); err != nil {
			return err
		}
		return f.clusters.Delete(pass, key.Workspace, stored)
	case !exists:
		stored = &fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}
	}
	owners, joined := f.clusters.Get(pass, l.lender)
	if !joined {
		return nil
	}
	next := stored.DeepCopy()
	next.Labels, next.Spec.Taints, next.Spec.GrantedBy = owners.Labels, owners.Spec.Taints, l.ownerPath
	var err error
	switch {
	case !exists:
		_, err = f.clusters.Create(pass, key.Workspace, next)
	case !equality.Semantic.DeepEqual(stored, next):
		_, err = f.clusters.Update(pass, key.Workspace, next)
	default:
		// The table of all members, so that the Cluster is usable by the time that it says so.
		row, _ := f.members.Get(pass, key)
		setMirrorStatus(next, owners, row)
		_, err = f.clusters.UpdateStatus(pass, key.Workspace, next)
	}
	return err
}

// setMirrorStatus changes nothing while the hub has yet to find out.
func setMirrorStatus(mirror, owners *fleetv1.Cluster, row member.Member) {
	ready := metav1.Condition{Type: fleetv1.ClusterReady, ObservedGeneration: mirror.Generation}
	switch {
	case row.Reachable && row.Scope.Granted():
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, fleetv1.ReasonReachable, "granted by workspace "+mirror.Spec.GrantedBy
		if owners.Spec.Paused {
			ready.Message += ", which has paused it"
		}
		mirror.Status.Namespaces, mirror.Status.GrantedNamespaces = row.Scope.Namespaces, row.Scope.Patterns
	case row.Problem != "":
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, fleetv1.ReasonUnreachable, row.Problem
	default:
		return
	}
	ready.Message = "cluster " + mirror.Name + ": " + ready.Message
	mirror.Status.ID, mirror.Status.KubernetesVersion = owners.Status.ID, owners.Status.KubernetesVersion
	meta.SetStatusCondition(&mirror.Status.Conditions, ready)
}
