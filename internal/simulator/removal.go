package simulator

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// How often, and for how long, Remove looks whether the workloads' controllers have caught up.
const (
	reportInterval = 50 * time.Millisecond
	reportTimeout  = 5 * time.Second
)

// Remove deletes the simulated Nodes, and before them their pods, which would otherwise stay ready.
func Remove(ctx context.Context, config *rest.Config) error {
	api, err := connect(config)
	if err != nil {
		return err
	}
	nodes, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	last := true
	for _, node := range nodes.Items {
		if node.Labels[Label] != "true" {
			last = false
		} else if err := evacuate(ctx, api, node.Name); err != nil {
			return err
		}
	}
	if last && len(nodes.Items) > 0 {
		// A workspace's controllers stop with its last Node, and leave each status as it is then. The Nodes go
		// whatever comes of the wait.
		_ = wait.PollUntilContextTimeout(ctx, reportInterval, reportTimeout, true, func(ctx context.Context) (bool, error) { return nothingIsReady(ctx, api) })
	}
	return api.CoreV1().Nodes().DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: simulated().String()})
}

func evacuate(ctx context.Context, api kubernetes.Interface, node string) error {
	pods, err := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if err := unlessOvertaken(end(ctx, api, &pod)); err != nil {
			return err
		}
	}
	return nil
}

func nothingIsReady(ctx context.Context, api kubernetes.Interface) (bool, error) {
	deployments, deploymentsErr := api.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	statefulSets, statefulSetsErr := api.AppsV1().StatefulSets("").List(ctx, metav1.ListOptions{})
	daemonSets, daemonSetsErr := api.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
	if err := errors.Join(deploymentsErr, statefulSetsErr, daemonSetsErr); err != nil {
		return false, err
	}
	return !slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool { return d.Status.ReadyReplicas > 0 }) &&
		!slices.ContainsFunc(statefulSets.Items, func(s appsv1.StatefulSet) bool { return s.Status.ReadyReplicas > 0 }) &&
		!slices.ContainsFunc(daemonSets.Items, func(d appsv1.DaemonSet) bool { return d.Status.NumberReady > 0 }), nil
}
