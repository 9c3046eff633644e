// Package workloads makes a cluster of each workspace that has a Node, by running upstream's DaemonSet,
// Deployment, ReplicaSet, StatefulSet and Job controllers there. They start with the first Node and stop
// after the last, so any other workspace costs nothing. They read and write through the hub's API.
package workloads

import (
	"context"
	"slices"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

type workloads struct {
	runtime *reconcile.Runtime
	nodes   *reconcile.Stored[*corev1.Node]
	pods    *reconcile.Stored[*corev1.Pod]

	mu sync.Mutex
	// stops ends each workspace's controllers, and returns once they have ended.
	stops map[string]func()
}

// Register adds the controller that starts and stops upstream's.
func Register(r *reconcile.Runtime) {
	w := &workloads{
		runtime: r,
		nodes:   reconcile.NewStored[*corev1.Node](r, corev1.SchemeGroupVersion.WithResource("nodes")),
		pods:    reconcile.NewStored[*corev1.Pod](r, corev1.SchemeGroupVersion.WithResource("pods")),
		stops:   map[string]func(){},
	}
	withNodes := reconcile.MapKeys(w.nodes, func(node store.Key) (store.Key, bool) { return store.Key{Workspace: node.Workspace}, true })
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "workload controllers", Run: w.supervise}, withNodes)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "pods of stopped jobs", Run: w.release}, w.pods.Where(awaitsJobController))
}

func (w *workloads) hasNodes(pass *reconcile.Pass, workspace string) bool {
	return len(pass.Keys(w.nodes.Resource(), workspace, "")) > 0
}

func (w *workloads) supervise(pass *reconcile.Pass, key store.Key) error {
	w.mu.Lock()
	stop, running := w.stops[key.Workspace]
	w.mu.Unlock()
	switch wanted := w.hasNodes(pass, key.Workspace); {
	case wanted && !running:
		return w.start(pass.Context, key.Workspace)
	case running && !wanted:
		stop()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.stops, key.Workspace)
	}
	return nil
}

// start runs a workspace's controllers until they are stopped, or the runtime's context ends.
func (w *workloads) start(ctx context.Context, workspace string) error {
	ctx, cancel := context.WithCancel(ctx)
	wait, err := startControllers(ctx, w.runtime.Config(workspace))
	if err != nil {
		cancel()
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stops[workspace] = func() {
		cancel()
		wait()
	}
	return nil
}

func awaitsJobController(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

// release lets a deleted pod go whose Job controller has stopped. It would keep its namespace for ever.
func (w *workloads) release(pass *reconcile.Pass, key store.Key) error {
	pod, exists := w.pods.Get(pass, key)
	if !exists || !awaitsJobController(pod) || w.hasNodes(pass, key.Workspace) {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Finalizers = slices.DeleteFunc(pod.Finalizers, func(name string) bool { return name == batchv1.JobTrackingFinalizer })
	_, err := w.pods.Update(pass, key.Workspace, pod)
	return err
}
