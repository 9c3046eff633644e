package collector

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// registerPods ends the grace period of a deleted Pod whose Node does not exist, since no kubelet will.
// A Pod that merely names such a Node stays: it may be meant for a member.
func registerPods(runtime *reconcile.Runtime) {
	resource := corev1.SchemeGroupVersion.WithResource("pods")
	pods := reconcile.NewStored[*corev1.Pod](runtime, resource)
	run := func(pass *reconcile.Pass, key store.Key) error {
		pod, exists := pods.Get(pass, key)
		if !exists || !inGracePeriod(pod) || pass.Object(store.Resource{Name: "nodes"}, store.Key{Workspace: key.Workspace, Name: pod.Spec.NodeName}) != nil {
			return nil
		}
		return pass.Delete(resource, key, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	reconcile.Register(runtime, reconcile.Controller[store.Key]{Name: "pod collection", Run: run}, pods.Where(inGracePeriod))
}

func inGracePeriod(pod *corev1.Pod) bool {
	return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds > 0
}
