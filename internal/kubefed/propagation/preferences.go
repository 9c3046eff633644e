package propagation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/planner"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// unschedulableAfter is how long a pod may fail to be scheduled before its cluster counts as full.
const unschedulableAfter = time.Minute

// schedule has the preferences of one generation divide the replicas of the workloads in a group.
func (p *Propagation) schedule(kind kinds.Resource, workloads schema.GroupVersion) {
	reconcile.Manage(stored.Table[*kinds.Preference](p.runtime, kind), reconcile.Manager[*kinds.Preference]{
		Name: "replica scheduling",
		Reconcile: func(pass *reconcile.Pass, workspace string, preference *kinds.Preference) error {
			if !p.workspaces.Has(pass, workspace) {
				return nil
			}
			target := kinds.Resource{GroupVersionKind: workloads.WithKind(preference.Spec.TargetKind), Plural: kinds.Plural(preference.Spec.TargetKind)}
			p.divide(pass, reconcile.Address{Resource: stored.At(target), Key: store.Key{Workspace: workspace, Namespace: preference.Namespace, Name: preference.Name}}, preference)
			return pass.Confirm(workspace)
		},
	})
}

// divide edits a preference's status. It leaves it while the hub has yet to see a cluster.
func (p *Propagation) divide(pass *reconcile.Pass, target reconcile.Address, preference *kinds.Preference) {
	status := &preference.Status
	report := func(reason, message string) {
		status.ObservedGeneration, status.Conditions = preference.Generation, kinds.Timed(status.Conditions, kinds.NewCondition(kinds.Ready, reason == "", reason, message))
	}
	in, exists := p.intents.Get(pass, target)
	s, _ := p.settings.Get(pass, target.Workspace)
	candidates, err := p.candidates(pass, target.Key, s, in, preference.Spec.IntersectWithClusterSelector)
	switch {
	case s.unscheduled:
		report(kinds.Disabled, "the KubeFedConfig disables the feature gate SchedulerPreferences")
		return
	case !exists:
		status.TargetKind, status.Shares = "", nil
		report("TargetMissing", fmt.Sprintf("there is no %s named %s in %s", preference.Spec.TargetKind, target.Name, target.Resource.Group))
		return
	case err != nil:
		report(computePlacementFailed, err.Error())
		return
	}

	var reachable []planner.Cluster
	known := true
	for _, name := range candidates {
		m, _ := p.members.Get(pass, clusterKey(target.Workspace, name))
		if m.Problem == "" {
			cluster, seen := p.survey(pass, target, in, name)
			reachable, known = append(reachable, cluster), known && seen
		}
	}
	if !known {
		return
	}
	plan := planner.Plan(preference.Spec, target.Local(), reachable)
	status.TargetKind, status.Shares = preference.Spec.TargetKind, nil
	for _, name := range candidates {
		replicas, planned := plan[name]
		status.Shares = append(status.Shares, kinds.Share{Name: name, Replicas: replicas, Unreachable: !planned})
	}
	namespace, isFederated := p.homes.Get(pass, namespaceOf(target.Key))
	if !isFederated || !in.FollowsNamespace() {
		namespace.clusters = candidates
	}
	if lack := shortfall(preference, namespace.clusters); lack != "" {
		report("Unschedulable", lack)
		return
	}
	report("", "")
}

// shortfall says why some of a preference's replicas go nowhere, or "". open are the clusters that its namespace goes to.
func shortfall(preference *kinds.Preference, open []string) string {
	var placed int64
	for _, share := range preference.Status.Shares {
		if placed += share.Replicas; share.Replicas > 0 && !slices.Contains(open, share.Name) {
			return fmt.Sprintf("cluster %s has a share of %d, but the FederatedNamespace does not go there; set intersectWithClusterSelector, or name the clusters", share.Name, share.Replicas)
		}
	}
	if total := int64(preference.Spec.TotalReplicas); placed < total {
		return fmt.Sprintf("the preferences place only %d of %d replicas on the clusters that are ready", placed, total)
	}
	return ""
}

// candidates returns the clusters that a workload's replicas may go to, reachable or not.
func (p *Propagation) candidates(pass *reconcile.Pass, key store.Key, s settings, in intent, intersect bool) ([]string, error) {
	if !intersect {
		return federated.Names(s.clusters), nil
	}
	if in.Placement.ClusterSelector != nil {
		// A list beside the selector is what KubeFed's scheduler left there.
		in.Placement.Clusters = nil
	}
	selected, err := federated.Select(in.Placement, s.clusters)
	namespace, isFederated := p.homes.Get(pass, namespaceOf(key))
	if namespace.mistake != "" {
		return nil, errors.New(namespace.mistake)
	}
	return slices.DeleteFunc(federated.Names(selected), func(name string) bool { return isFederated && !slices.Contains(namespace.clusters, name) }), err
}

// workload is what the planner needs of a Deployment or a ReplicaSet.
type workload struct {
	Spec struct {
		Replicas int64                 `json:"replicas"`
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"spec"`
	Status struct {
		ReadyReplicas int64 `json:"readyReplicas"`
	} `json:"status"`
}

// survey returns how a workload does on a cluster, and false while that is being read. It counts an object that
// is yet to be adopted too, so that KubeFed's division is kept. What cannot be read limits nothing.
func (p *Propagation) survey(pass *reconcile.Pass, target reconcile.Address, in intent, name string) (planner.Cluster, bool) {
	cluster, objects := planner.Cluster{Name: name, Capacity: planner.Unlimited}, p.delivery.Objects()
	query := member.Query{Cluster: clusterKey(target.Workspace, name), Kind: in.kind(), Namespace: target.Namespace}
	objects.Need(pass, query, target)
	live, err := objects.Get(pass, member.ObjectKey{Query: query, Namespace: target.Namespace, Name: target.Name})
	var w workload
	if live == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(live.Content, &w) != nil {
		return cluster, !errors.Is(err, member.ErrUnsynced)
	}
	selector, err := metav1.LabelSelectorAsSelector(w.Spec.Selector)
	if cluster.Ready = w.Status.ReadyReplicas; cluster.Ready >= w.Spec.Replicas || err != nil {
		return cluster, true
	}
	query.Kind = member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Pod"), Resource: "pods"}
	query.Own, query.Fields = selector.String(), "spec.nodeName="
	objects.Need(pass, query, target)
	unbound, err := objects.List(pass, query, target.Namespace)
	if stuck := countStuck(pass, unbound); stuck > 0 {
		cluster.Capacity = max(0, w.Spec.Replicas-stuck)
	}
	return cluster, !errors.Is(err, member.ErrUnsynced)
}

// countStuck counts the pods that have been unschedulable for too long, and has the pass run when the next will be.
func countStuck(pass *reconcile.Pass, pods []*member.Object) (stuck int64) {
	for _, object := range pods {
		var pod corev1.Pod
		if object.DeletionTimestamp != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Content, &pod) != nil {
			continue
		}
		for _, c := range pod.Status.Conditions {
			switch due := c.LastTransitionTime.Add(unschedulableAfter); {
			case c.Type != corev1.PodScheduled || c.Reason != corev1.PodReasonUnschedulable:
			case time.Now().Before(due):
				pass.RunAgainAt(due)
			default:
				stuck++
			}
		}
	}
	return stuck
}
