package merge

import (
	"maps"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// alarming matches the types of condition that are true when something is wrong, or unfinished.
var alarming = regexp.MustCompile(`^(Stalled|Reconciling|Issuing)$|(Degraded|Failed|Failure|Error|Pressure|Unavailable|Conflicted|Denied)$`)

// mergeConditions gives each type of condition the worst status that a member has for it.
func mergeConditions(in Input, previous map[string]any) []any {
	before := conditionsIn(previous)
	// shapes has an example of each type, since a schema may allow a condition only some fields.
	shapes := map[string]map[string]any{}
	if slices.ContainsFunc(in.Members, func(m Member) bool { return !m.reports() }) {
		maps.Copy(shapes, before)
	}
	held := make([]map[string]map[string]any, len(in.Members))
	for i, m := range slices.Backward(in.Members) {
		held[i] = conditionsIn(statusIn(m.Live))
		maps.Copy(shapes, held[i])
	}
	var merged []any
	for _, kind := range slices.Sorted(maps.Keys(shapes)) {
		var worst map[string]any
		for i, m := range in.Members {
			if condition := m.condition(kind, held[i][kind], shapes[kind]); condition != nil && (worst == nil || gravity(condition) > gravity(worst)) {
				worst = condition
			}
		}
		if worst != nil {
			merged = append(merged, restate(worst, before[kind], in))
		}
	}
	return merged
}

func conditionsIn(status map[string]any) map[string]map[string]any {
	conditions := map[string]map[string]any{}
	for _, condition := range manifest.Items(status, "conditions") {
		if kind, named := condition["type"].(string); named {
			conditions[kind] = condition
		}
	}
	return conditions
}

// condition returns what the member has to say of a type, as a new map, or nil if it has no objection.
func (m Member) condition(kind string, own, shape map[string]any) map[string]any {
	var message string
	switch {
	case !m.reports() || own != nil && !m.isAboutLive(own):
		message = m.lag()
	case own == nil && alarming.MatchString(kind):
		return nil
	case own == nil:
		message = m.says("it does not report this condition")
	default:
		own = maps.Clone(own)
		if text, has := own["message"].(string); has && gravity(own) > 0 {
			own["message"] = m.says(text)
		}
		return own
	}
	unknown := maps.Clone(shape)
	unknown["status"], unknown["reason"], unknown["message"] = string(metav1.ConditionUnknown), reasonNotObserved, message
	return unknown
}

func gravity(condition map[string]any) int {
	kind, _ := condition["type"].(string)
	switch status := condition["status"]; {
	case status != string(metav1.ConditionTrue) && status != string(metav1.ConditionFalse):
		return 1
	case (status == string(metav1.ConditionTrue)) == alarming.MatchString(kind):
		return 2
	}
	return 0
}

// restate gives a member's condition the workspace's generation and times.
func restate(condition, before map[string]any, in Input) map[string]any {
	if _, counts := condition["observedGeneration"]; counts {
		condition["observedGeneration"] = in.Object.GetGeneration()
	}
	for _, field := range []string{"lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastProbeTime"} {
		if condition[field] == nil {
			continue
		}
		if condition[field] = in.Now.UTC().Format(time.RFC3339); before["status"] == condition["status"] && before[field] != nil {
			condition[field] = before[field]
		}
	}
	return condition
}
