package delivery

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/health"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/store"
)

// ruledKind is a kind in a workspace that has health rules for it.
type ruledKind struct {
	workspace string
	kind      schema.GroupKind
}

func kindOfRule(key store.Key, rule *fleetv1.HealthRule) []ruledKind {
	return []ruledKind{{key.Workspace, schema.GroupKind{Group: rule.Spec.APIGroup, Kind: rule.Spec.Kind}}}
}

// IsExempt reports whether a want asks that its copy's health not count.
func (w Want) IsExempt() bool {
	return w.Manifest != nil && w.Manifest.Annotation(fleetv1.HealthAnnotation) == fleetv1.HealthExempt
}

// judge adds to an observation how the copy that the member has is doing.
func (s *sending) judge(observation Observation, live *member.Object) Observation {
	kind := s.copy.Object.GroupKind
	observation.Lack = s.lack(live)
	observation.Healthy = observation.Lack == ""
	observation.Pods.Desired, observation.Pods.Updated, observation.Pods.Ready = health.Pods(kind, live.Content)
	if isJob(kind) && !s.isEarlierRun(live) {
		observation.Outcome = health.JobOutcome(live.Content)
	}
	return observation
}

func (s *sending) lack(live *member.Object) string {
	if s.want.IsExempt() || live.Annotations[fleetv1.HealthAnnotation] == fleetv1.HealthExempt {
		return ""
	}
	if phase, _, _ := unstructured.NestedString(live.Content, "status", "phase"); s.isHook() && !isJob(s.copy.Object.GroupKind) && phase != "Succeeded" {
		return "the pod is a hook, and has not succeeded"
	}
	rules := s.rulesFor.List(s.pass, ruledKind{s.copy.Cluster.Workspace, s.copy.Object.GroupKind})
	if len(rules) == 0 {
		return clip(health.Lack(s.copy.Object.GroupKind, live.Content))
	}
	byName := func(a, b *fleetv1.HealthRule) int { return cmp.Compare(a.Name, b.Name) }
	for _, rule := range slices.SortedFunc(maps.Values(rules), byName) {
		if lack := s.rules.Lack(rule, live.Content); lack != "" {
			return clip(lack)
		}
	}
	return ""
}
