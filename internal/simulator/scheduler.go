package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// hosts are the simulated Nodes by name.
type hosts map[string]*host

type host struct {
	node *corev1.Node
	free corev1.ResourceList
}

func newHosts(nodes []*corev1.Node) hosts {
	h := hosts{}
	for _, node := range nodes {
		h[node.Name] = &host{node: node, free: corev1.ResourceList{}}
		maps.Copy(h[node.Name].free, node.Status.Allocatable.DeepCopy())
	}
	return h
}

func awaitsScheduler(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && len(pod.Spec.SchedulingGates) == 0 &&
		pod.Spec.SchedulerName == corev1.DefaultSchedulerName
}

// needs returns what a pod takes of the resources that a simulated Node has.
func needs(pod *corev1.Pod) corev1.ResourceList {
	requests := podresource.PodRequests(pod, podresource.PodResourcesOptions{})
	return corev1.ResourceList{
		corev1.ResourceCPU: *requests.Cpu(), corev1.ResourceMemory: *requests.Memory(), corev1.ResourcePods: *resource.NewQuantity(1, resource.DecimalSI),
	}
}

// add takes a pod's needs from a Node, if that is simulated.
func (h hosts) add(node string, pod *corev1.Pod) {
	if h[node] == nil || isOver(pod) {
		return
	}
	for name, need := range needs(pod) {
		free := h[node].free[name]
		free.Sub(need)
		h[node].free[name] = free
	}
}

// choose returns the emptiest Node that suits a pod, or else why none does.
func (h hosts) choose(pod *corev1.Pod) (node, lack string) {
	emptiestFirst := slices.SortedFunc(maps.Values(h), func(a, b *host) int {
		return cmp.Or(b.free.Pods().Cmp(*a.free.Pods()), cmp.Compare(a.node.Name, b.node.Name))
	})
	var objections []string
	for _, candidate := range emptiestFirst {
		objection := candidate.objection(pod)
		if objection == "" {
			return candidate.node.Name, ""
		}
		objections = append(objections, objection)
	}
	slices.Sort(objections)
	return "", fmt.Sprintf("0/%d simulated nodes are available: %s", len(h), cmp.Or(strings.Join(slices.Compact(objections), ", "), "there is none"))
}

func (h *host) objection(pod *corev1.Pod) string {
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(h.node); !matches {
		return "not selected by the pod"
	}
	taints := h.node.Spec.Taints
	if h.node.Spec.Unschedulable {
		taints = append(slices.Clone(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	binding := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	if taint, found := scheduling.FindMatchingUntoleratedTaint(klog.Background(), taints, pod.Spec.Tolerations, binding, false); found {
		return "tainted " + taint.Key
	}
	needed := needs(pod)
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if need := needed[name]; need.Cmp(h.free[name]) > 0 {
			return "insufficient " + string(name)
		}
	}
	return ""
}
