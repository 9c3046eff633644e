package placements

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/schedule"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// choice is all that bears on which clusters a placement uses.
type choice struct {
	placement
	workspace        string
	joined, matching []*fleetv1.Cluster
	mistakes         []selection.Mistake
	// before is the stored decision. Without one, its clusters are those that hold the placement's copies.
	before fleetv1.ClusterDecision
}

func clustersKey(workspace string, placement types.UID) store.Key {
	return decisionKey(workspace, "clusters", placement)
}

func (f *Feature) choiceOf(pass *reconcile.Pass, workspace string, p placement) *choice {
	c := &choice{placement: p, workspace: workspace, joined: f.clusters.List(pass, workspace, "")}
	c.matching, c.mistakes = selection.Clusters(p.Spec.Clusters, c.joined)
	if stored := f.decided(pass, clustersKey(workspace, p.UID)).Clusters; stored != nil {
		c.before = *stored
	} else if c.isStored() || slices.ContainsFunc(c.matching, c.isCordoned) {
		c.before.Chosen = f.delivery.Claimed(pass, delivery.Source{Workspace: workspace, UID: p.UID})
	}
	return c
}

// picksSome reports whether the placement takes only some of the clusters that match.
func (c *choice) picksSome() bool {
	return c.Spec.Clusters.Count != nil || c.Spec.Clusters.SpreadBy != ""
}

// isStored reports whether the choice depends on what was chosen before, and so must be stored.
func (c *choice) isStored() bool { return c.picksSome() || c.Spec.Replicas.Divides() }

func (c *choice) isCordoned(cluster *fleetv1.Cluster) bool {
	return selection.Untolerated(c.Spec.Clusters, cluster, fleetv1.TaintNoSchedule) != nil
}

func (c *choice) isDrained(cluster *fleetv1.Cluster) bool {
	return selection.Untolerated(c.Spec.Clusters, cluster, fleetv1.TaintNoExecute) != nil
}

func isReady(cluster *fleetv1.Cluster) bool {
	return meta.IsStatusConditionTrue(cluster.Status.Conditions, fleetv1.ClusterReady)
}

// bar says why a cluster that matches cannot be chosen, or is "".
func (c *choice) bar(cluster *fleetv1.Cluster) string {
	selector := c.Spec.Clusters
	taint := selection.Untolerated(selector, cluster, fleetv1.TaintNoExecute)
	if taint == nil && !has(c.before.Chosen, cluster.Name) {
		taint = selection.Untolerated(selector, cluster, fleetv1.TaintNoSchedule)
	}
	switch _, labelled := cluster.Labels[selector.SpreadBy]; {
	case taint != nil && taint.Key == fleetv1.DrainTaint:
		return "it is drained"
	case taint != nil && taint.Key == fleetv1.CordonTaint:
		return "it is cordoned"
	case taint != nil:
		return "its taint " + taint.String() + " is not tolerated"
	case selector.SpreadBy != "" && !labelled:
		return "it has no label " + selector.SpreadBy + " to spread by"
	}
	return ""
}

// candidates returns the clusters that can be chosen, and how many are wanted.
func (c *choice) candidates(failed []string) (candidates []schedule.Candidate, count int) {
	groups := sets.New[string]()
	for _, cluster := range c.matching {
		if c.bar(cluster) != "" {
			continue
		}
		group := cluster.Labels[c.Spec.Clusters.SpreadBy]
		groups.Insert(group)
		candidates = append(candidates, schedule.Candidate{
			Name: cluster.Name, Group: group, Current: has(c.before.Chosen, cluster.Name),
			Failed: has(failed, cluster.Name), Unreachable: !isReady(cluster),
			Avoided: cluster.Spec.Paused || selection.Untolerated(c.Spec.Clusters, cluster, fleetv1.TaintPreferNoSchedule) != nil,
		})
	}
	switch {
	case c.Spec.Clusters.Count != nil:
		return candidates, int(*c.Spec.Clusters.Count)
	case c.picksSome():
		return candidates, len(groups)
	default:
		return candidates, len(candidates)
	}
}

// choose fills in a decision that has only its failed clusters. It retires those that go for their own
// sake and not for the spec's, and releases none.
func (c *choice) choose(next *fleetv1.ClusterDecision) {
	candidates, count := c.candidates(next.Failed)
	if c.picksSome() {
		next.Basis = digest(c.Spec.Clusters.SpreadBy, c.Annotations[fleetv1.RebalanceAnnotation])
		if c.Spec.Clusters.Count == nil {
			next.Basis = digest(next.Basis, count)
		}
		subject := c.Namespace + "/" + c.Name
		next.Chosen = schedule.Choice{Subject: subject, Count: count, Candidates: candidates, Afresh: next.Basis != c.before.Basis}.Chosen()
	} else {
		somewhere := slices.ContainsFunc(candidates, func(other schedule.Candidate) bool { return !other.Failed && !other.Unreachable })
		for _, candidate := range candidates {
			if !candidate.Failed || !somewhere {
				next.Chosen = append(next.Chosen, candidate.Name)
			}
		}
	}
	for _, cluster := range c.matching {
		ousted := has(c.before.Chosen, cluster.Name) && !has(next.Chosen, cluster.Name) && (has(next.Failed, cluster.Name) || c.isDrained(cluster))
		if c.isStored() && (ousted || has(c.before.Retiring, cluster.Name)) {
			next.Retiring = append(next.Retiring, cluster.Name)
		}
	}
}

// plan returns the placement's plan under a decision.
func (c *choice) plan(key store.Key, s scope, decision fleetv1.ClusterDecision) plan {
	p := plan{
		key: key, uid: c.UID, generation: c.Generation, created: c.CreationTimestamp.Time, spec: c.Spec, scope: s,
		mistakes: c.mistakes, findings: c.findings(decision),
	}
	basis := []any{c.Annotations[fleetv1.RebalanceAnnotation]}
	for _, cluster := range c.matching {
		t := target{
			cluster: cluster.Name, labels: cluster.Labels, since: later(p.created, cluster.CreationTimestamp.Time),
			chosen: has(decision.Chosen, cluster.Name), retiring: has(decision.Retiring, cluster.Name),
			cordoned: c.isCordoned(cluster), unreachable: !isReady(cluster), paused: cluster.Spec.Paused,
		}
		if t.chosen || t.retiring {
			p.targets = append(p.targets, t)
		}
		// A failed cluster stays in the basis, so that no replica moves when it returns.
		failed := !t.chosen && !c.picksSome() && has(decision.Failed, t.cluster) && !c.isDrained(cluster)
		if failed {
			p.failed = append(p.failed, t.cluster)
		}
		if c.Spec.Replicas.Divides() && (t.chosen || failed) {
			basis = append(basis, weigh(c.Spec.Replicas, t))
		}
	}
	p.basis = digest(basis...)
	return p
}

// findings tells what a user may not expect of a decision.
func (c *choice) findings(decision fleetv1.ClusterDecision) []report.Finding {
	found := c.idleClusterTerms()
	add := func(level report.Level, reason, cluster, message string) {
		found = append(found, report.Finding{Level: level, Reason: reason, Cluster: cluster, Message: message})
	}
	for _, cluster := range c.matching {
		chosen := has(decision.Chosen, cluster.Name)
		switch bar := c.bar(cluster); {
		case has(decision.Retiring, cluster.Name):
			add(report.Note, "", cluster.Name, "keeps its copies until their replacements are ready")
		case has(decision.Failed, cluster.Name) && !chosen:
			add(report.Note, "", cluster.Name, "was failed over; what it still runs is cleaned up when it returns")
		case bar != "" && !chosen:
			add(report.Note, report.ReasonPassedOver, cluster.Name, "passed over: "+bar)
		}
	}
	if decision.Standstill {
		add(report.Note, "", "", "failover stands still: most of the workspace's clusters vanished together, so the fault is likely the hub's")
	}
	switch _, count := c.candidates(nil); {
	case len(c.matching) == 0 && len(c.mistakes) == 0:
		add(report.Trouble, fleetv1.ReasonNoClusters, "", selection.WhyNoClusters(c.Spec.Clusters, c.joined))
	case len(c.matching) > 0 && len(decision.Chosen) == 0:
		add(report.Trouble, fleetv1.ReasonNoClusters, "", fmt.Sprintf("every cluster that matches is passed over, such as %s: %s", c.matching[0].Name, c.bar(c.matching[0])))
	case c.picksSome() && len(decision.Chosen) < count:
		add(report.Trouble, fleetv1.ReasonUnschedulable, "", fmt.Sprintf("clusters.count is %d, and only %s can be chosen", count, plural(len(decision.Chosen), "cluster")))
	}
	return found
}

// explain says why a cluster was chosen or passed over under a decision.
func (c *choice) explain(cluster *fleetv1.Cluster, decision fleetv1.ClusterDecision) string {
	selector := c.Spec.Clusters
	switch chosen := has(decision.Chosen, cluster.Name); {
	case !selector.Terms().Matches(cluster.Name, cluster.Labels) || cluster.Leaving():
		return selection.WhyPassedOver(selector, cluster)
	case chosen && selector.SpreadBy != "":
		return fmt.Sprintf("it was picked for %s=%s", selector.SpreadBy, cluster.Labels[selector.SpreadBy])
	case chosen && c.picksSome():
		return fmt.Sprintf("it was picked for a count of %d among %d that match", *selector.Count, len(c.matching))
	case chosen:
		return selection.WhySelected(selector)
	case c.bar(cluster) != "":
		return c.bar(cluster)
	case has(decision.Failed, cluster.Name):
		return "it was failed over"
	case !isReady(cluster):
		return "it is not ready, and the count is met by others"
	case selector.SpreadBy != "":
		return fmt.Sprintf("it matches, but the count, spread by %s, is met by others", selector.SpreadBy)
	default:
		return "it matches, but the count is met by others"
	}
}
