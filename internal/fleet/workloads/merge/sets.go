package merge

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
)

func statefulSet(in Input, previous appsv1.StatefulSetStatus, members []seen[appsv1.StatefulSetStatus]) appsv1.StatefulSetStatus {
	if len(members) == 0 {
		return appsv1.StatefulSetStatus{}
	}
	f := newFleet(in, members, func(s appsv1.StatefulSetStatus) counters {
		return counters{s.Replicas, s.UpdatedReplicas, s.ReadyReplicas, s.AvailableReplicas}
	})
	onCurrent := newFleet(in, members, func(s appsv1.StatefulSetStatus) counters { return counters{updated: s.CurrentReplicas} })
	_, lagging := f.unobserved()
	c := f.counters()
	if partition := int32(number(in.Object.Object, "spec", "updateStrategy", "rollingUpdate", "partition")); partition > 0 {
		// Each member holds back its own partition, which neither a sum nor a ratio shows.
		if done := f.wanted - partition; lagging || slices.ContainsFunc(in.Members, func(m Member) bool { return !m.Healthy }) {
			c.updated = max(min(c.updated, done-1), 0)
		} else {
			c.updated = min(max(c.updated, done), c.total)
		}
	}
	// Members' revisions have different names, so these are one member's: one that is between two, if any is.
	example, rolling := first(members, func(m seen[appsv1.StatefulSetStatus]) bool {
		return m.status.CurrentRevision != m.status.UpdateRevision
	})
	if !rolling {
		example, _ = first(members, func(m seen[appsv1.StatefulSetStatus]) bool { return m.Live != nil })
	}
	return appsv1.StatefulSetStatus{
		ObservedGeneration: in.observedGeneration(!lagging, previous.ObservedGeneration),
		Replicas:           c.total, UpdatedReplicas: c.updated, ReadyReplicas: c.ready, AvailableReplicas: c.available,
		CurrentReplicas: min(onCurrent.counters().updated, c.total),
		CurrentRevision: example.status.CurrentRevision, UpdateRevision: example.status.UpdateRevision,
	}
}

func replicaSet(in Input, previous appsv1.ReplicaSetStatus, members []seen[appsv1.ReplicaSetStatus]) appsv1.ReplicaSetStatus {
	if len(members) == 0 {
		return appsv1.ReplicaSetStatus{}
	}
	f := newFleet(in, members, func(s appsv1.ReplicaSetStatus) counters {
		return counters{s.Replicas, s.FullyLabeledReplicas, s.ReadyReplicas, s.AvailableReplicas}
	})
	_, lagging := f.unobserved()
	c := f.counters()
	return appsv1.ReplicaSetStatus{
		ObservedGeneration: in.observedGeneration(!lagging, previous.ObservedGeneration),
		Replicas:           c.total, FullyLabeledReplicas: c.updated, ReadyReplicas: c.ready, AvailableReplicas: c.available,
	}
}

// daemonSet adds the members up, since its pods are divided among their nodes.
func daemonSet(in Input, previous appsv1.DaemonSetStatus, members []seen[appsv1.DaemonSetStatus]) appsv1.DaemonSetStatus {
	var sum appsv1.DaemonSetStatus
	if len(members) == 0 {
		return sum
	}
	all := true
	for _, m := range members {
		s := m.status
		desired, updated := s.DesiredNumberScheduled, min(s.UpdatedNumberScheduled, s.DesiredNumberScheduled)
		if !m.observed() {
			// How many pods it will need is unknown, but it must not add up to nothing missing.
			all, desired, updated = false, max(desired, 1), 0
		}
		sum.DesiredNumberScheduled += desired
		sum.UpdatedNumberScheduled += updated
		sum.CurrentNumberScheduled += min(s.CurrentNumberScheduled, desired)
		sum.NumberReady += min(s.NumberReady, desired)
		sum.NumberAvailable += min(s.NumberAvailable, desired)
		sum.NumberMisscheduled += s.NumberMisscheduled
	}
	sum.NumberUnavailable = sum.DesiredNumberScheduled - sum.NumberAvailable
	sum.ObservedGeneration = in.observedGeneration(all, previous.ObservedGeneration)
	return sum
}
