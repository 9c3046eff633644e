package schedule

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/resource"
	corehelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// Fits returns how many more pods like one a member's nodes have room for, beside the pods on them.
// It counts requests, taints and node affinity. Without nodes, the answer is Unlimited.
func Fits(pod *corev1.Pod, nodes []*corev1.Node, pods []*corev1.Pod) int32 {
	if len(nodes) == 0 {
		return Unlimited
	}
	used := map[string]map[corev1.ResourceName]int64{}
	for _, other := range pods {
		if other.Spec.NodeName == "" || isOver(other) {
			continue
		}
		if used[other.Spec.NodeName] == nil {
			used[other.Spec.NodeName] = map[corev1.ResourceName]int64{}
		}
		for name, amount := range demand(other) {
			used[other.Spec.NodeName][name] += amount
		}
	}
	needed, affinity := demand(pod), nodeaffinity.GetRequiredNodeAffinity(pod)
	var total int64
	for _, node := range nodes {
		if matches, _ := affinity.Match(node); !matches || !admits(node, pod) {
			continue
		}
		fits := int64(Unlimited)
		for name, amount := range needed {
			if has, stated := node.Status.Allocatable[name]; stated || name != corev1.ResourcePods {
				fits = min(fits, max(0, has.MilliValue()-used[node.Name][name])/amount)
			}
		}
		total += fits
	}
	return int32(min(total, Unlimited))
}

// demand returns what a pod takes of a node, in thousandths. A limit stands for a missing request.
func demand(pod *corev1.Pod) map[corev1.ResourceName]int64 {
	amounts := map[corev1.ResourceName]int64{corev1.ResourcePods: 1000}
	for _, list := range []corev1.ResourceList{resource.PodLimits(pod, resource.PodResourcesOptions{}), resource.PodRequests(pod, resource.PodResourcesOptions{})} {
		for name, quantity := range list {
			if amounts[name] = quantity.MilliValue(); amounts[name] <= 0 {
				delete(amounts, name)
			}
		}
	}
	return amounts
}

func admits(node *corev1.Node, pod *corev1.Pod) bool {
	_, repelled := corehelper.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations, func(taint *corev1.Taint) bool {
		// Readiness is read from the condition, which the taint only trails.
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && taint.Key != corev1.TaintNodeNotReady
	}, false)
	return !repelled && !node.Spec.Unschedulable && !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
}

func isOver(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Census counts a workload's pods on one member.
type Census struct {
	// Bound have a node. Stuck have been unschedulable for too long, and Waiting are the rest.
	Bound, Stuck, Waiting int32
	// Next is when another will be Stuck, unless it is scheduled first.
	Next time.Time
}

// Count takes the census of the pods that a selector matches.
func Count(pods []*corev1.Pod, selector labels.Selector, patience time.Duration, now time.Time) Census {
	var census Census
	for _, pod := range pods {
		if isOver(pod) || pod.DeletionTimestamp != nil || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable
		})
		if pod.Spec.NodeName != "" {
			census.Bound++
			continue
		}
		if i >= 0 {
			due := pod.Status.Conditions[i].LastTransitionTime.Add(patience)
			if !now.Before(due) {
				census.Stuck++
				continue
			}
			if census.Next.IsZero() || due.Before(census.Next) {
				census.Next = due
			}
		}
		census.Waiting++
	}
	return census
}
