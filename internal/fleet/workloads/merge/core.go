package merge

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func service(_ Input, previous corev1.ServiceStatus, members []seen[corev1.ServiceStatus]) corev1.ServiceStatus {
	previous.LoadBalancer.Ingress = addresses(previous, members,
		func(s corev1.ServiceStatus) []corev1.LoadBalancerIngress { return s.LoadBalancer.Ingress },
		func(a corev1.LoadBalancerIngress) string { return a.IP + " " + a.Hostname })
	return previous
}

func ingress(_ Input, previous networkingv1.IngressStatus, members []seen[networkingv1.IngressStatus]) networkingv1.IngressStatus {
	previous.LoadBalancer.Ingress = addresses(previous, members,
		func(s networkingv1.IngressStatus) []networkingv1.IngressLoadBalancerIngress {
			return s.LoadBalancer.Ingress
		},
		func(a networkingv1.IngressLoadBalancerIngress) string { return a.IP + " " + a.Hostname })
	return previous
}

// addresses returns the sorted union of the members'. Waiters take any address for readiness, so the first
// are shown once every member has one. After that, a member that has none takes away only its own.
func addresses[S, A any](previous S, members []seen[S], of func(S) []A, text func(A) string) []A {
	var all []A
	for _, m := range members {
		if len(of(previous)) == 0 && (!m.Current || len(of(m.status)) == 0) {
			return nil
		}
		all = append(all, of(m.status)...)
	}
	slices.SortStableFunc(all, func(a, b A) int { return cmp.Compare(text(a), text(b)) })
	return slices.CompactFunc(all, func(a, b A) bool { return text(a) == text(b) })
}

// claim is Bound once all are, with the smallest of their volumes.
func claim(_ Input, _ corev1.PersistentVolumeClaimStatus, members []seen[corev1.PersistentVolumeClaimStatus]) corev1.PersistentVolumeClaimStatus {
	type held = seen[corev1.PersistentVolumeClaimStatus]
	switch {
	case slices.ContainsFunc(members, func(m held) bool { return m.status.Phase == corev1.ClaimLost }):
		return corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimLost}
	case len(members) == 0 || slices.ContainsFunc(members, func(m held) bool { return !m.Current || m.status.Phase != corev1.ClaimBound }):
		return corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending}
	}
	smallest := slices.MinFunc(members, func(a, b held) int { return a.status.Capacity.Storage().Cmp(*b.status.Capacity.Storage()) })
	return corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: smallest.status.AccessModes, Capacity: smallest.status.Capacity}
}

// pod has the phase of the least advanced member, for Helm's hooks and tests.
func pod(in Input, previous corev1.PodStatus, members []seen[corev1.PodStatus]) corev1.PodStatus {
	if previous.Phase == corev1.PodSucceeded || previous.Phase == corev1.PodFailed {
		return previous
	}
	status := corev1.PodStatus{Phase: corev1.PodPending, QOSClass: previous.QOSClass}
	if len(members) == 0 {
		return status
	}
	order := []corev1.PodPhase{corev1.PodFailed, corev1.PodPending, corev1.PodRunning, corev1.PodSucceeded}
	least := len(order) - 1
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(in.Now)}
	for _, m := range slices.Backward(members) {
		rank := slices.Index(order, m.status.Phase)
		if rank < 0 || !m.Current {
			rank = slices.Index(order, corev1.PodPending)
		}
		least = min(least, rank)
		if order[rank] != corev1.PodRunning || !m.Healthy {
			ready.Status, ready.Message = corev1.ConditionFalse, m.says(cmp.Or(m.Why, "the pod is not ready"))
		}
	}
	if old, had := first(previous.Conditions, func(c corev1.PodCondition) bool { return c.Type == ready.Type && c.Status == ready.Status }); had {
		ready.LastTransitionTime = old.LastTransitionTime
	}
	status.Phase, status.Conditions = order[least], []corev1.PodCondition{ready}
	return status
}
