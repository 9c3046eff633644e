package delivery

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

func ifPaused(key store.Key, cluster *fleetv1.Cluster) []store.Key {
	if !cluster.Spec.Paused {
		return nil
	}
	return []store.Key{key}
}

// IsPaused reports whether a Cluster is paused, or the one that it is granted from.
func (e *Engine) IsPaused(pass *reconcile.Pass, cluster store.Key) bool {
	m, _ := e.members.Get(pass, cluster)
	return e.paused.Has(pass, cluster) || m.Scope.Granted() && e.paused.Has(pass, m.Scope.Lender)
}

// NamespacesQuery selects all of a member's namespaces, whoever made them.
func NamespacesQuery(cluster store.Key) member.Query {
	kind := member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace"), Resource: "namespaces"}
	return member.Query{Cluster: cluster, Kind: kind, MetadataOnly: true}
}

// IsHeld reports whether someone on the member has asked that an object, which may be nil, be left alone.
func IsHeld(object *member.Object) bool { return holdOn(object) != "" }

// holdOn returns the words for the hold annotation on an object, or "" if it has none or is nil.
func holdOn(object *member.Object) string {
	if object == nil {
		return ""
	}
	switch reason, held := object.Annotations[fleetv1.HoldAnnotation]; {
	case !held || reason == "false":
		return ""
	case reason == "" || reason == "true":
		return "the annotation " + fleetv1.HoldAnnotation
	default:
		return fmt.Sprintf("the annotation %s (%s)", fleetv1.HoldAnnotation, clip(reason))
	}
}

// heldBecause returns why the member's side stops writes to a copy, or "". live is nil for one that is
// absent. An error means that the hub cannot tell.
func (e *Engine) heldBecause(pass *reconcile.Pass, c Copy, live *member.Object) (string, error) {
	if why := e.heldItself(pass, c, live); why != "" {
		return why, nil
	}
	if e.IsPaused(pass, c.Cluster) {
		return "the cluster's owner has paused it", nil
	}
	// No Role can allow a watch of namespaces.
	if m, _ := e.members.Get(pass, c.Cluster); c.Object.Namespace == "" || m.Scope.Limited() {
		return "", nil
	}
	namespace, err := e.objects.Get(pass, member.ObjectKey{Query: NamespacesQuery(c.Cluster), Name: c.Object.Namespace})
	return heldWith(namespace), err
}

func (e *Engine) heldItself(pass *reconcile.Pass, c Copy, live *member.Object) string {
	if hold := holdOn(live); hold != "" {
		return "it has " + hold + " there"
	}
	if live != nil && live.Labels[stamp.FederatedLabel] == "false" {
		return "it has the label " + stamp.FederatedLabel + "=false there"
	}
	if e.paused.Has(pass, c.Cluster) {
		return e.recovery.whyPaused(pass, c.Cluster)
	}
	if e.lostTerm(pass, c, live) != "" {
		return "it is newer than the hub's data"
	}
	return ""
}

func heldWith(namespace *member.Object) string {
	if hold := holdOn(namespace); hold != "" {
		return "its namespace has " + hold + " there"
	}
	return ""
}

// holdNotes tells of a hold that keeps nothing back yet.
func holdNotes(live *member.Object) []string {
	if hold := holdOn(live); hold != "" {
		return []string{"is held there by " + hold + ", so no change will reach it"}
	}
	return nil
}
