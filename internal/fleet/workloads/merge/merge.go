// Package merge works out an object's status in its workspace from what its members show. The result
// looks complete to Helm, "kubectl rollout status" and "kubectl wait" only if every member has observed
// the present content and is complete. Nothing here does I/O.
package merge

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Member is what is known of an object on one cluster.
type Member struct {
	Name string
	// Live is the copy, or nil if it is absent or cannot be seen.
	Live map[string]any
	// Current is set if the cluster has been given the present content. Otherwise Why says why not.
	Current bool
	Why     string
	Healthy bool
	// Exempt leaves the member out, unless all are exempt or it has a share of the replicas.
	Exempt bool
	// Divided is set if the member is to run Share of the replicas, and not all of them.
	Divided bool
	Share   int32
	// Outcome is a Job's, which may outlast its copy.
	Outcome string
}

// Input is an object and its members, sorted by name. Without members, the status claims nothing.
type Input struct {
	Object  *unstructured.Unstructured
	Members []Member
	Now     time.Time
	// ReplicasPath is where a custom resource's status counts its replicas, if it has a scale.
	ReplicasPath []string
	// Whole keeps all of one member's fields in a custom resource's status, for a schema that requires some.
	Whole bool
}

// Knows reports whether a built-in kind has a status to merge.
func Knows(kind schema.GroupKind) bool { return ruleFor(kind) != nil }

func ruleFor(kind schema.GroupKind) func(Input) (map[string]any, error) {
	switch kind.String() {
	case "Deployment.apps":
		return typed(deployment)
	case "StatefulSet.apps":
		return typed(statefulSet)
	case "ReplicaSet.apps":
		return typed(replicaSet)
	case "DaemonSet.apps":
		return typed(daemonSet)
	case "Job.batch":
		return typed(job)
	case "Pod":
		return typed(pod)
	case "Service":
		return typed(service)
	case "Ingress.networking.k8s.io":
		return typed(ingress)
	case "PersistentVolumeClaim":
		return typed(claim)
	}
	return nil
}

// Status returns the status that the object should have. A kind that is not known is taken for a custom resource.
func Status(in Input) (map[string]any, error) {
	if counted := slices.DeleteFunc(slices.Clone(in.Members), func(m Member) bool { return m.Exempt && !m.Divided }); len(counted) > 0 {
		in.Members = counted
	}
	if rule := ruleFor(in.Object.GroupVersionKind().GroupKind()); rule != nil {
		return rule(in)
	}
	return custom(in), nil
}

// seen is a member with its copy's status, which is zero if there is no copy.
type seen[S any] struct {
	Member
	status S
}

// typed adapts a rule for one Go type of status. The rule gets the object's present status.
func typed[S any](rule func(in Input, previous S, members []seen[S]) S) func(Input) (map[string]any, error) {
	return func(in Input) (map[string]any, error) {
		previous, err := statusOf[S](in.Object.Object)
		if err != nil {
			return nil, err
		}
		members := make([]seen[S], len(in.Members))
		for i, m := range in.Members {
			members[i].Member = m
			if members[i].status, err = statusOf[S](m.Live); err != nil {
				return nil, err
			}
		}
		return runtime.DefaultUnstructuredConverter.ToUnstructured(new(rule(in, previous, members)))
	}
}

func statusOf[S any](object map[string]any) (status S, err error) {
	if content, has := object["status"].(map[string]any); has {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &status)
	}
	return status, err
}

func number(object map[string]any, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object, path...)
	return value
}

// observed reports whether a built-in workload's controller on the member has seen the present content.
func (m Member) observed() bool {
	return m.Current && m.Live != nil && number(m.Live, "status", "observedGeneration") >= number(m.Live, "metadata", "generation")
}

// says returns a message about the member.
func (m Member) says(message string) string { return "cluster " + m.Name + ": " + message }

// lag says why a member has not observed the present content.
func (m Member) lag() string {
	if m.Current {
		return m.says("no controller has seen this version yet")
	}
	return m.says(m.Why)
}

// observedGeneration is the object's generation if all have observed it, and otherwise an earlier one.
func (in Input) observedGeneration(all bool, previous int64) int64 {
	if all {
		return in.Object.GetGeneration()
	}
	return max(min(previous, in.Object.GetGeneration()-1), 0)
}

// first returns the first member that matches, and whether there is one.
func first[M any](members []M, matches func(M) bool) (M, bool) {
	if i := slices.IndexFunc(members, matches); i >= 0 {
		return members[i], true
	}
	var none M
	return none, false
}
