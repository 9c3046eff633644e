package placements

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// survey is all that bears on the status of one placement.
type survey struct {
	plan  plan
	picks []pick
	// misses explain the selectors that match nothing.
	misses []string
	// remarks are those of the scheduler, and those on related objects.
	remarks   []report.Finding
	clusters  []clusterSurvey
	leftovers []delivery.Leftover
	rollout   *fleetv1.RolloutSummary
}

// clusterSurvey is a cluster that the placement selects, or did and may still have copies on.
type clusterSurvey struct {
	name     string
	selected bool
	member   member.Member
	// unread are the placement's kinds that may have been sent there, and that the hub cannot see now.
	unread map[schema.GroupKind]error
	// copies are those that are looked at one by one, and plain counts the others.
	copies []copySurvey
	plain  delivery.Plain
}

// unlisted counts the copies that wait, and have no finding of their own.
func (c clusterSurvey) unlisted() int { return c.plain.Unseen + c.plain.Waiting }

func (c clusterSurvey) isRetiring() bool {
	return !c.selected && (len(c.copies) > 0 || c.plain != delivery.Plain{})
}

// depth says how closely a survey looks at copies.
type depth bool

const (
	// everyCopy is for a user who asks.
	everyCopy depth = true
	// forStatus looks only at those that a stored status can name, so that the others cost nothing.
	forStatus depth = false
)

type copySurvey struct {
	object delivery.ObjectID
	want   delivery.Want
	// observed is what has come of the want.
	observed delivery.Observation
}

func (f *Feature) survey(pass *reconcile.Pass, key store.Key, p plan, d depth) survey {
	picks := f.picksBy.List(pass, key)
	s := survey{plan: p, picks: slices.Collect(maps.Values(picks)), misses: slices.Clone(p.scope.misses)}
	for _, entry := range p.scope.resources {
		if entry.Kind != delivery.AnyKind && !slices.ContainsFunc(s.picks, func(p pick) bool { return delivery.Matches(entry, p.object, p.labels) }) {
			s.misses = append(s.misses, f.explainMiss(pass, store.Key{Workspace: key.Workspace, Namespace: cmp.Or(key.Namespace, entry.Namespace)}, entry))
		}
	}
	for _, remarks := range f.remarksOn.List(pass, key) {
		s.remarks = append(s.remarks, remarks...)
	}
	if p.scope.spans {
		s.remarks = append(s.remarks, f.unplaced(pass, key.Workspace, picks)...)
	}
	if p.spec.Rollout != nil {
		var remarks []report.Finding
		s.rollout, remarks = f.rollouts.Summary(pass, p.rollout())
		s.remarks = append(s.remarks, remarks...)
	}
	s.clusters = f.surveyClusters(pass, p, d)
	s.leftovers = slices.DeleteFunc(f.delivery.Leftovers(pass, key.Workspace, key.Namespace), func(leftover delivery.Leftover) bool {
		return !answersFor(key.Namespace, p.uid, leftover)
	})
	return s
}

func (f *Feature) surveyClusters(pass *reconcile.Pass, p plan, d depth) []clusterSurvey {
	selected := map[string]bool{}
	for _, name := range f.delivery.Claimed(pass, p.source()) {
		selected[name] = false
	}
	for _, t := range p.targets {
		selected[t.cluster] = t.chosen
	}
	var clusters []clusterSurvey
	named := 0
	for _, name := range slices.Sorted(maps.Keys(selected)) {
		key := store.Key{Workspace: p.key.Workspace, Name: name}
		cluster := clusterSurvey{name: name, selected: selected[name], unread: f.delivery.Unread(pass, key)}
		cluster.member, _ = f.members.Get(pass, key)
		detail := delivery.OfNotable
		if d == everyCopy {
			detail = delivery.OfAll
		} else if named < maxFindings && cluster.selected && cluster.member.Reachable {
			detail = delivery.OfUnsettled
		}
		var reports []delivery.Report
		reports, cluster.plain = f.delivery.ReportsOn(pass, p.source(), name, detail)
		for _, r := range reports {
			c := copySurvey{r.Key.Copy.Object, r.Want, againstWorkspace(r)}
			if cluster.copies = append(cluster.copies, c); detail == delivery.OfUnsettled && c.observed.State != delivery.Delivered {
				named++
			}
		}
		maps.DeleteFunc(cluster.unread, func(kind schema.GroupKind, why error) bool {
			return !errors.Is(why, member.ErrUnsynced) && !p.scope.selectsKind(kind)
		})
		clusters = append(clusters, cluster)
	}
	return clusters
}

// answersFor reports whether a leftover belongs in a placement's status.
func answersFor(namespace string, placement types.UID, leftover delivery.Leftover) bool {
	if namespace == "" {
		return slices.Contains(leftover.Sources, placement)
	}
	return leftover.Copy.Object.Home() == namespace && (len(leftover.Sources) == 0 || slices.Contains(leftover.Sources, placement))
}

// explainMiss says that an entry of resources matches nothing in a namespace or a workspace, and what comes nearest.
func (f *Feature) explainMiss(pass *reconcile.Pass, within store.Key, entry fleetv1.ResourceSelector) string {
	var names []string
	var sets []labels.Set
	if kind, ok := f.catalog.KindNamed(pass, within.Workspace, schema.GroupKind{Group: *entry.APIGroup, Kind: entry.Kind}); ok {
		for _, object := range pass.Objects(kind.Resource, within.Workspace, within.Namespace) {
			p, _, err := f.consider(pass, kind, object)
			switch {
			case err != nil:
			case p.travels():
				names, sets = append(names, p.object.Name), append(sets, p.labels)
			case p.object.Name == entry.Name:
				return p.object.String() + " " + notDelivered(p.exclusion)
			}
		}
	}
	switch where := place(within.Namespace); {
	case entry.Name != "":
		return fmt.Sprintf("no %s in %s is named %q%s", entry.Kind, where, entry.Name, selection.Suggest(entry.Name, names))
	case entry.LabelSelector != nil:
		return fmt.Sprintf("no %s in %s has labels that match %s%s", entry.Kind, where,
			metav1.FormatLabelSelector(entry.LabelSelector), selection.SuggestLabel(entry.LabelSelector, sets))
	default:
		return fmt.Sprintf("%s has no %s to deliver", where, entry.Kind)
	}
}

func place(namespace string) string {
	if namespace == "" {
		return "this workspace"
	}
	return "namespace " + namespace
}

func notDelivered(exclusion selection.Exclusion) string { return "is not delivered: " + exclusion.Why }

// workloads returns the true totals of the placement's pods.
func (s survey) workloads() []report.Workload {
	totals := map[delivery.ObjectID]report.Workload{}
	for _, cluster := range s.clusters {
		for _, c := range cluster.copies {
			total, pods := totals[c.object], c.observed.Pods
			if !cluster.member.Reachable || c.observed.State == delivery.Unknown {
				total.Unseen++
			} else {
				total.Desired, total.Updated, total.Ready = total.Desired+pods.Desired, total.Updated+pods.Updated, total.Ready+pods.Ready
			}
			totals[c.object] = total
		}
	}
	var workloads []report.Workload
	for object, total := range totals {
		if total.Object = object.String(); total.Desired+total.Ready > 0 {
			workloads = append(workloads, total)
		}
	}
	slices.SortFunc(workloads, func(a, b report.Workload) int { return strings.Compare(a.Object, b.Object) })
	return workloads
}
