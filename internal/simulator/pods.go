package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// sweep takes every pod one step further, the oldest first.
func (s *simulator) sweep(ctx context.Context) error {
	// Listers do not fail.
	nodes, _ := s.nodes.List(simulated())
	pods, _ := s.pods.List(labels.Everything())
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	hosts, unseen := newHosts(nodes), map[types.UID]string{}
	for _, pod := range pods {
		hosts.add(cmp.Or(pod.Spec.NodeName, s.bound[pod.UID]), pod)
		if node, bound := s.bound[pod.UID]; bound && pod.Spec.NodeName == "" {
			unseen[pod.UID] = node
		}
	}
	s.bound = unseen

	var failures error
	for _, pod := range pods {
		if err := unlessOvertaken(s.advance(ctx, pod, hosts)); err != nil {
			failures = errors.Join(failures, fmt.Errorf("pod %s/%s: %w", pod.Namespace, pod.Name, err))
		}
	}
	return failures
}

// unlessOvertaken drops the failure to write a pod that has changed since, which brings another sweep.
func unlessOvertaken(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (s *simulator) advance(ctx context.Context, pod *corev1.Pod, hosts hosts) error {
	switch {
	case awaitsScheduler(pod) && s.bound[pod.UID] == "":
		return s.schedule(ctx, pod, hosts)
	case s.hasLostNode(pod):
		return end(ctx, s.api, pod)
	case hosts[pod.Spec.NodeName] == nil:
		return nil
	case pod.DeletionTimestamp != nil:
		return end(ctx, s.api, pod)
	default:
		return report(ctx, s.api, pod, running(pod, metav1.Now()))
	}
}

// hasLostNode reports whether a simulated pod's Node was deleted. Left alone, it would count as ready for ever.
func (s *simulator) hasLostNode(pod *corev1.Pod) bool {
	_, err := s.nodes.Get(pod.Spec.NodeName)
	return pod.Status.Message == simulatedMessage && apierrors.IsNotFound(err)
}

func (s *simulator) schedule(ctx context.Context, pod *corev1.Pod, hosts hosts) error {
	node, lack := hosts.choose(pod)
	if node == "" {
		return report(ctx, s.api, pod, unschedulable(pod, lack))
	}
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
	if err := s.api.CoreV1().Pods(pod.Namespace).Bind(ctx, binding, metav1.CreateOptions{}); err != nil {
		return err
	}
	s.bound[pod.UID] = node
	hosts.add(node, pod)
	return nil
}

// end stops a pod and deletes it at once. The Job controller lets go only of a pod that has stopped.
func end(ctx context.Context, api kubernetes.Interface, pod *corev1.Pod) error {
	if len(pod.Finalizers) > 0 {
		if err := report(ctx, api, pod, stopped(pod)); err != nil {
			return err
		}
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return nil
	}
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	return api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
}

func report(ctx context.Context, api kubernetes.Interface, pod *corev1.Pod, status corev1.PodStatus) error {
	if equality.Semantic.DeepEqual(pod.Status, status) {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Status = status
	_, err := api.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
