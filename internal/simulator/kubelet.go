package simulator

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const simulatedMessage = "this pod is simulated, and runs nothing"

func isOver(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func isMarked(container corev1.Container) bool { return strings.Contains(container.Image, FailureMark) }

// running returns the status of a bound pod. One that restarts is ready, or crashes for ever if an image
// is marked. Any other succeeds at once, or fails.
func running(pod *corev1.Pod, now metav1.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	if isOver(pod) {
		return status
	}
	status.Message, status.StartTime = simulatedMessage, cmp.Or(status.StartTime, &now)
	fails := slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), isMarked)
	switch policy := pod.Spec.RestartPolicy; {
	case policy == corev1.RestartPolicyAlways:
		status.Phase = corev1.PodRunning
	case fails:
		status.Phase = corev1.PodFailed
	default:
		status.Phase = corev1.PodSucceeded
	}
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(container, status.Phase, fails, *status.StartTime))
	}
	setCondition(&status, corev1.PodInitialized, true, "", "")
	setReady(&status, status.Phase == corev1.PodRunning && !fails)
	return status
}

func containerStatus(container corev1.Container, phase corev1.PodPhase, fails bool, started metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image, ContainerID: "simulated://" + container.Name}
	switch {
	case phase == corev1.PodSucceeded:
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: started, FinishedAt: started}
	case phase == corev1.PodFailed:
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, Message: "a simulated failure", StartedAt: started, FinishedAt: started}
	case fails:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "a simulated failure"}
	default:
		status.Ready, status.State.Running = true, &corev1.ContainerStateRunning{StartedAt: started}
	}
	status.Started = new(status.Ready)
	return status
}

// stopped returns the status of a pod that was deleted.
func stopped(pod *corev1.Pod) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	if !isOver(pod) {
		status.Phase = corev1.PodFailed
		setReady(&status, false)
	}
	return status
}

func unschedulable(pod *corev1.Pod, why string) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	setCondition(&status, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, why)
	return status
}

func setReady(status *corev1.PodStatus, ready bool) {
	setCondition(status, corev1.ContainersReady, ready, "Simulated", "")
	setCondition(status, corev1.PodReady, ready, "Simulated", "")
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, reason, message string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: metav1.Now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = condition
}
