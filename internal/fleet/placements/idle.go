package placements

import (
	"cmp"
	"fmt"
	"slices"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
)

// A part of a spec that has no effect may be a slip, or wait for an object or a cluster that is yet to come.
// So it stops nothing, and gets a note that the Delivered condition repeats.

const reasonIdle = "Idle"

func idle(format string, args ...any) report.Finding {
	return report.Finding{Level: report.Note, Reason: reasonIdle, Message: fmt.Sprintf(format, args...)}
}

// idleClusterTerms tells of the overrides and weights that name a cluster which is not joined, and of a failover
// that has nothing to move.
func (c *choice) idleClusterTerms() []report.Finding {
	joined := make([]string, len(c.joined))
	for i, cluster := range c.joined {
		joined[i] = cluster.Name
	}
	var found []report.Finding
	check := func(list string, index int, terms fleetv1.ClusterTerms) {
		if i := slices.IndexFunc(terms.Names, func(name string) bool { return !has(joined, name) }); i >= 0 {
			found = append(found, idle("%s[%d]: no cluster is named %q%s", list, index, terms.Names[i], selection.Suggest(terms.Names[i], joined)))
		}
	}
	for i, o := range c.Spec.Overrides {
		check("overrides", i, o.Clusters)
	}
	if c.Spec.Replicas.Divides() {
		for i, entry := range c.Spec.Replicas.Weights {
			check("replicas.weights", i, entry.Clusters)
		}
	}
	if c.Spec.Failover != nil && !c.isStored() {
		found = append(found, idle("failover has nothing to move without clusters.count, clusters.spreadBy or replicas.mode: Divide"))
	}
	return found
}

// idleOverrides tells of those whose target matches nothing that the placement sends.
func (s survey) idleOverrides() []report.Finding {
	if len(s.plan.spec.Overrides) == 0 || s.objects() == 0 {
		return nil
	}
	sent := slices.DeleteFunc(slices.Clone(s.picks), func(p pick) bool { return !p.travels() || p.implied })
	if release := s.plan.scope.release; release != nil {
		// Its hooks come and go.
		for object := range release.objects {
			sent = append(sent, pick{object: object})
		}
	}
	var found []report.Finding
	for i, o := range s.plan.spec.Overrides {
		if o.Target != nil && !slices.ContainsFunc(sent, func(p pick) bool { return aimsAt(*o.Target, p) }) {
			found = append(found, idle("overrides[%d]: nothing that is delivered matches its target, %s%s", i, describeEntry(*o.Target), suggestTarget(*o.Target, sent)))
		}
	}
	return found
}

func aimsAt(target fleetv1.ResourceSelector, p pick) bool {
	target.APIGroup = cmp.Or(target.APIGroup, &p.object.Group)
	return delivery.Matches(target, p.object, p.labels)
}

func suggestTarget(target fleetv1.ResourceSelector, sent []pick) string {
	var kinds, names []string
	for _, p := range sent {
		if p.object.Kind == target.Kind {
			names = append(names, p.object.Name)
		} else {
			kinds = append(kinds, p.object.Kind)
		}
	}
	switch {
	case len(names) == 0:
		return selection.Suggest(target.Kind, slices.Compact(slices.Sorted(slices.Values(kinds))))
	case target.Name != "" && !slices.Contains(names, target.Name):
		return selection.Suggest(target.Name, names)
	}
	return ""
}
