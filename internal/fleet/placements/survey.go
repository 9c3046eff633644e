package placements

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// survey is all that bears on the status of one Placement.
type survey struct {
	namespace string
	plan      plan
	picks     []pick
	// misses explain the entries of resources that match nothing.
	misses    []string
	clusters  []clusterSurvey
	leftovers []delivery.Leftover
}

// clusterSurvey is a cluster that the Placement selects, or did and may still have copies on.
type clusterSurvey struct {
	name     string
	selected bool
	member   member.Member
	// unread are the Placement's kinds that may have been sent there, and that the hub cannot see now.
	unread map[schema.GroupKind]error
	copies []copySurvey
}

type copySurvey struct {
	object delivery.ObjectID
	// hash is that of the content that is wanted.
	hash     string
	observed delivery.Observation
}

func (f *Feature) survey(pass *reconcile.Pass, key store.Key, p plan) survey {
	source := delivery.Source{Workspace: key.Workspace, UID: p.uid}
	s := survey{namespace: key.Namespace, plan: p, picks: slices.Collect(maps.Values(f.picksBy.List(pass, key)))}
	for _, entry := range p.resources {
		if !slices.ContainsFunc(s.picks, func(p pick) bool { return delivery.Matches(entry, p.object, p.labels) }) {
			s.misses = append(s.misses, f.explainMiss(pass, namespaceOf(key), entry))
		}
	}

	selected := map[string]bool{}
	for _, name := range f.delivery.Claimed(pass, source) {
		selected[name] = false
	}
	for _, target := range p.targets {
		selected[target.cluster] = true
	}
	wanted := map[string][]copySurvey{}
	for key, want := range f.delivery.WantsBy(pass, source) {
		wanted[key.Copy.Cluster.Name] = append(wanted[key.Copy.Cluster.Name], copySurvey{object: key.Copy.Object, hash: want.Hash()})
	}
	for _, name := range slices.Sorted(maps.Keys(selected)) {
		cluster := f.surveyCluster(pass, store.Key{Workspace: key.Workspace, Name: name}, key.Namespace, wanted[name])
		cluster.selected = selected[name]
		maps.DeleteFunc(cluster.unread, func(kind schema.GroupKind, why error) bool {
			return !errors.Is(why, member.ErrUnsynced) && !p.selectsKind(kind)
		})
		s.clusters = append(s.clusters, cluster)
	}

	s.leftovers = slices.DeleteFunc(f.delivery.Leftovers(pass, key.Workspace, key.Namespace), func(leftover delivery.Leftover) bool {
		return !answersFor(key.Namespace, p.uid, leftover)
	})
	return s
}

// answersFor reports whether a leftover belongs in a Placement's status.
func answersFor(namespace string, placement types.UID, leftover delivery.Leftover) bool {
	return leftover.Copy.Object.Home() == namespace && (len(leftover.Sources) == 0 || slices.Contains(leftover.Sources, placement))
}

func (f *Feature) surveyCluster(pass *reconcile.Pass, cluster store.Key, namespace string, copies []copySurvey) clusterSurvey {
	observations := f.delivery.Observations(pass, cluster, namespace)
	for i := range copies {
		copies[i].observed = observations[delivery.Copy{Cluster: cluster, Object: copies[i].object}]
	}
	m, _ := f.members.Get(pass, cluster)
	return clusterSurvey{name: cluster.Name, member: m, unread: f.delivery.Unread(pass, cluster), copies: copies}
}

// explainMiss says that an entry of resources matches nothing in a namespace, and what comes nearest.
func (f *Feature) explainMiss(pass *reconcile.Pass, namespace store.Key, entry fleetv1.ResourceSelector) string {
	var names []string
	var sets []labels.Set
	for _, kind := range f.catalog.Kinds(pass, namespace.Workspace) {
		if kind.Kind != entry.Kind || kind.Group != *entry.APIGroup {
			continue
		}
		for _, object := range pass.Objects(kind.Resource, namespace.Workspace, namespace.Namespace) {
			p, err := f.consider(pass, kind, object)
			switch {
			case err != nil:
			case p.travels():
				names, sets = append(names, p.object.Name), append(sets, p.labels)
			case p.object.Name == entry.Name:
				return p.object.String() + " " + notDelivered(p.exclusion)
			}
		}
	}
	switch {
	case entry.Name != "":
		return fmt.Sprintf("no %s in namespace %s is named %q%s", entry.Kind, namespace.Namespace, entry.Name, selection.Suggest(entry.Name, names))
	case entry.LabelSelector != nil:
		return fmt.Sprintf("no %s in namespace %s has labels that match %s%s", entry.Kind, namespace.Namespace,
			metav1.FormatLabelSelector(entry.LabelSelector), selection.SuggestLabel(entry.LabelSelector, sets))
	default:
		return fmt.Sprintf("namespace %s has no %s to deliver", namespace.Namespace, entry.Kind)
	}
}

func notDelivered(exclusion selection.Exclusion) string { return "is not delivered: " + exclusion.Why }
