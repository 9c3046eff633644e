package merge

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/atoll-dev/atoll/internal/delivery/health"
)

// custom merges a status of which only the conventions are known: conditions and observedGeneration.
func custom(in Input) map[string]any {
	if len(in.Members) == 0 {
		return nil
	}
	previous := statusIn(in.Object.Object)
	_, lagging := first(in.Members, func(m Member) bool { return !m.reports() })
	status := map[string]any{}
	switch example := in.example(); {
	case in.Whole && example == nil:
		status = runtime.DeepCopyJSON(previous)
	case in.Whole || !lagging && slices.ContainsFunc(in.Members, func(m Member) bool { return !m.Healthy }):
		status = runtime.DeepCopyJSON(example)
	case !lagging:
		status = agreed(in.Members)
	}
	if status == nil {
		return nil
	}
	sumReplicas(status, in)
	delete(status, "conditions")
	if conditions := mergeConditions(in, previous); len(conditions) > 0 {
		status["conditions"] = conditions
	}
	example := previous["observedGeneration"]
	if m, counts := first(in.Members, func(m Member) bool { return statusIn(m.Live)["observedGeneration"] != nil }); counts {
		example = statusIn(m.Live)["observedGeneration"]
	}
	if example != nil {
		before, _ := health.ObservedGeneration(previous)
		status["observedGeneration"] = shapedLike(example, in.observedGeneration(!lagging, before))
	}
	return status
}

// shapedLike returns a generation as text, if that is what the kind's schema has.
func shapedLike(example any, generation int64) any {
	if _, isText := example.(string); isText {
		return strconv.FormatInt(generation, 10)
	}
	return generation
}

func statusIn(object map[string]any) map[string]any {
	status, _ := object["status"].(map[string]any)
	return status
}

// reports reports whether the member has a status that is about the present content, as far as it says.
func (m Member) reports() bool {
	return m.Current && len(statusIn(m.Live)) > 0 && m.isAboutLive(statusIn(m.Live))
}

// isAboutLive reports whether a status or a condition names no generation but the copy's.
func (m Member) isAboutLive(part map[string]any) bool {
	observed, told := health.ObservedGeneration(part)
	return !told || observed >= number(m.Live, "metadata", "generation")
}

// example returns the status of the least advanced member that has one.
func (in Input) example() map[string]any {
	m, found := first(in.Members, func(m Member) bool { return !m.Healthy && len(statusIn(m.Live)) > 0 })
	if !found {
		m, _ = first(in.Members, func(m Member) bool { return len(statusIn(m.Live)) > 0 })
	}
	return statusIn(m.Live)
}

// agreed returns the fields that have one value on all members. Of a phase that differs, nothing tells which is behind.
func agreed(members []Member) map[string]any {
	status := runtime.DeepCopyJSON(statusIn(members[0].Live))
	maps.DeleteFunc(status, func(field string, value any) bool {
		return slices.ContainsFunc(members[1:], func(m Member) bool { return !alike(value, statusIn(m.Live)[field]) })
	})
	return status
}

// alike compares two values without their times and generations, which are each member's own.
func alike(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, _ := b.(map[string]any)
		for key, value := range a {
			if !strings.HasSuffix(key, "Time") && key != "observedGeneration" && !alike(value, b[key]) {
				return false
			}
		}
		return len(a) == len(b)
	case []any:
		b, _ := b.([]any)
		return slices.EqualFunc(a, b, alike)
	}
	return reflect.DeepEqual(a, b)
}

// sumReplicas adds up the counters of a resource whose replicas are divided: its scale's, and those named like a Deployment's.
func sumReplicas(status map[string]any, in Input) {
	if slices.ContainsFunc(in.Members, func(m Member) bool { return !m.Divided }) {
		return
	}
	counters := map[string][]string{}
	if len(in.ReplicasPath) > 0 {
		counters[strings.Join(in.ReplicasPath, ".")] = in.ReplicasPath
	}
	for _, m := range in.Members {
		for field := range statusIn(m.Live) {
			if strings.HasSuffix(strings.ToLower(field), "replicas") {
				counters[field] = []string{field}
			}
		}
	}
	for _, path := range counters {
		sum, counted := int64(0), false
		for _, m := range in.Members {
			if count, has, _ := unstructured.NestedInt64(statusIn(m.Live), path...); has && m.reports() {
				sum, counted = sum+count, true
			}
		}
		if counted {
			// It fails only where a member's status has a value in place of the path's parent.
			_ = unstructured.SetNestedField(status, sum, path...)
		}
	}
}
