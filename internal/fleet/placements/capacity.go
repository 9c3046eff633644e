package placements

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/schedule"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// capacity reads what members' nodes and pods say of one workload. What cannot be read limits nothing.
type capacity struct {
	*Feature
	pass     *reconcile.Pass
	holder   store.Key
	object   delivery.ObjectID
	renderer *renderer
	// selector matches the workload's pods. It is nil for a kind that does not say which those are.
	selector labels.Selector
	patience time.Duration
}

func (f *Feature) capacityFor(pass *reconcile.Pass, plan plan, p pick, c content) capacity {
	return capacity{
		Feature: f, pass: pass, holder: divisionKey(plan, p.object), object: p.object,
		renderer: f.renderer(p, c, plan.spec.Overrides), selector: podSelector(c.manifest.Body),
		patience: plan.spec.Replicas.UnschedulableAfter.Or(time.Minute),
	}
}

// podSelector returns a workload's spec.selector, in either of its forms, or nil.
func podSelector(body map[string]any) labels.Selector {
	if set, _, err := unstructured.NestedStringMap(body, "spec", "selector"); err == nil && len(set) > 0 {
		return labels.SelectorFromSet(set)
	}
	var terms metav1.LabelSelector
	fields, _, _ := unstructured.NestedMap(body, "spec", "selector")
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &terms) == nil {
		if selector, err := metav1.LabelSelectorAsSelector(&terms); err == nil && !selector.Empty() {
			return selector
		}
	}
	return nil
}

// census counts the workload's pods on a cluster.
func (c capacity) census(t target) schedule.Census {
	if c.selector == nil {
		return schedule.Census{}
	}
	pods, _ := watched[corev1.Pod](c, t, "Pod", "pods", c.object.Namespace)
	census := schedule.Count(pods, c.selector, c.patience, time.Now())
	if !census.Next.IsZero() {
		c.pass.RunAgainAt(census.Next)
	}
	return census
}

// room returns how many of the workload's pods a cluster can run, and false while that is being read.
func (c capacity) room(t target) (int32, bool) {
	want := c.renderer.want(t, nil)
	if want.Manifest == nil || t.unreachable {
		return schedule.Unlimited, true
	}
	pod := selection.PodOf(want.Manifest.Body)
	// Nodes and others' pods are not for a workspace that has only some namespaces.
	if m, _ := c.members.Get(c.pass, store.Key{Workspace: c.holder.Workspace, Name: t.cluster}); pod == nil || m.Scope != nil {
		return schedule.Unlimited, true
	}
	nodes, known := watched[corev1.Node](c, t, "Node", "nodes", "")
	if len(nodes) == 0 {
		return schedule.Unlimited, known
	}
	pods, known := watched[corev1.Pod](c, t, "Pod", "pods", "")
	if !known {
		return schedule.Unlimited, false
	}
	var own []*corev1.Pod
	for _, other := range pods {
		if other.Namespace == c.object.Namespace && c.selector != nil {
			own = append(own, other)
		}
	}
	bound := schedule.Count(own, c.selector, c.patience, time.Now()).Bound
	return bound + min(schedule.Fits(pod, nodes, pods), schedule.Unlimited-bound), true
}

// watched returns a member's objects of a core kind, and false while they are about to be known.
func watched[T any](c capacity, t target, kind, resource, namespace string) ([]*T, bool) {
	query := member.Query{
		Cluster: store.Key{Workspace: c.holder.Workspace, Name: t.cluster}, Namespace: namespace,
		Kind: member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind(kind), Resource: resource},
	}
	c.delivery.Objects().Need(c.pass, query, c.holder)
	objects, err := c.delivery.Objects().List(c.pass, query, namespace)
	if errors.Is(err, member.ErrUnsynced) {
		m, _ := c.members.Get(c.pass, query.Cluster)
		return nil, m.Problem != ""
	}
	var typed []*T
	for _, object := range objects {
		if one := new(T); runtime.DefaultUnstructuredConverter.FromUnstructured(object.Content, one) == nil {
			typed = append(typed, one)
		}
	}
	return typed, true
}
