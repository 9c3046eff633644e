package merge

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reasons that the waiters know, and the one for a member of which too little is known.
const (
	reasonComplete    = "NewReplicaSetAvailable"
	reasonUpdating    = "ReplicaSetUpdated"
	reasonAvailable   = "MinimumReplicasAvailable"
	reasonUnavailable = "MinimumReplicasUnavailable"
	reasonNotObserved = "NotObserved"
)

type deploymentMembers = []seen[appsv1.DeploymentStatus]

func deployment(in Input, previous appsv1.DeploymentStatus, members deploymentMembers) appsv1.DeploymentStatus {
	if len(members) == 0 {
		return appsv1.DeploymentStatus{}
	}
	f := newFleet(in, members, func(s appsv1.DeploymentStatus) counters {
		return counters{s.Replicas, s.UpdatedReplicas, s.ReadyReplicas, s.AvailableReplicas}
	})
	_, lagging := f.unobserved()
	c := f.counters()
	status := appsv1.DeploymentStatus{
		ObservedGeneration: in.observedGeneration(!lagging, previous.ObservedGeneration),
		Replicas:           c.total, UpdatedReplicas: c.updated, ReadyReplicas: c.ready, AvailableReplicas: c.available,
		UnavailableReplicas: f.wanted - c.available,
		Conditions:          []appsv1.DeploymentCondition{available(f, members), progressing(f, members)},
	}
	if failure, found := reported(members, appsv1.DeploymentReplicaFailure, corev1.ConditionTrue); found {
		status.Conditions = append(status.Conditions, failure)
	}
	for i, condition := range status.Conditions {
		old, _ := first(previous.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == condition.Type })
		condition.LastTransitionTime, condition.LastUpdateTime = old.LastTransitionTime, old.LastUpdateTime
		if condition.Status != old.Status {
			condition.LastTransitionTime = metav1.NewTime(in.Now)
		}
		if condition != old {
			condition.LastUpdateTime = metav1.NewTime(in.Now)
		}
		status.Conditions[i] = condition
	}
	return status
}

// reported returns the condition of the first member that has it with that status, about the present content.
func reported(members deploymentMembers, kind appsv1.DeploymentConditionType, status corev1.ConditionStatus) (appsv1.DeploymentCondition, bool) {
	for _, m := range members {
		condition, has := first(m.status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == kind && c.Status == status })
		if has && m.observed() {
			condition.Message = m.says(condition.Message)
			return condition, true
		}
	}
	return appsv1.DeploymentCondition{}, false
}

func available(f fleet, members deploymentMembers) appsv1.DeploymentCondition {
	is := func(status corev1.ConditionStatus, reason, message string) appsv1.DeploymentCondition {
		return appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: status, Reason: reason, Message: message}
	}
	if condition, found := reported(members, appsv1.DeploymentAvailable, corev1.ConditionFalse); found {
		return condition
	}
	if m, lagging := f.unobserved(); lagging {
		return is(corev1.ConditionUnknown, reasonNotObserved, m.lag())
	}
	for i, t := range f.members {
		if _, saysSo := reported(members[i:i+1], appsv1.DeploymentAvailable, corev1.ConditionTrue); !saysSo && t.available < t.wanted {
			return is(corev1.ConditionFalse, reasonUnavailable, t.says("too few pods are available"))
		}
	}
	if f.homeless() > 0 {
		return is(corev1.ConditionFalse, reasonUnavailable, homelessMessage(f))
	}
	return is(corev1.ConditionTrue, reasonAvailable, "every cluster has minimum availability")
}

func progressing(f fleet, members deploymentMembers) appsv1.DeploymentCondition {
	is := func(status corev1.ConditionStatus, reason, message string) appsv1.DeploymentCondition {
		return appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: status, Reason: reason, Message: message}
	}
	if condition, found := reported(members, appsv1.DeploymentProgressing, corev1.ConditionFalse); found {
		return condition
	}
	if m, lagging := f.unobserved(); lagging {
		return is(corev1.ConditionUnknown, reasonNotObserved, m.lag())
	}
	if t, unfinished := f.unfinished(); unfinished {
		return is(corev1.ConditionTrue, reasonUpdating, t.says("the rollout is under way"))
	}
	if f.homeless() > 0 {
		return is(corev1.ConditionTrue, reasonUpdating, homelessMessage(f))
	}
	return is(corev1.ConditionTrue, reasonComplete, "every cluster has finished the rollout")
}

func homelessMessage(f fleet) string {
	return fmt.Sprintf("%d of %d replicas have no cluster", f.homeless(), f.wanted)
}
