package selection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// maxListed bounds the cluster names that a message offers.
const maxListed = 5

// Clusters returns the clusters for which all of a selector's terms hold, in the order given.
func Clusters(selector fleetv1.ClusterSelector, joined []*fleetv1.Cluster) ([]*fleetv1.Cluster, []Mistake) {
	byLabel, err := labelSelector(selector)
	if err != nil {
		return nil, []Mistake{{fleetv1.ReasonInvalidSelector, "clusters.labelSelector: " + err.Error()}}
	}
	named, known := sets.New(selector.Names...), sets.New[string]()
	var selected []*fleetv1.Cluster
	for _, cluster := range joined {
		known.Insert(cluster.Name)
		if (len(named) == 0 || named.Has(cluster.Name)) && byLabel.Matches(labels.Set(cluster.Labels)) && !cluster.Leaving() {
			selected = append(selected, cluster)
		}
	}
	var mistakes []Mistake
	for _, name := range sets.List(named.Difference(known)) {
		hint := cmp.Or(Suggest(name, known.UnsortedList()), "; "+listJoined(joined))
		mistakes = append(mistakes, Mistake{fleetv1.ReasonUnknownCluster, fmt.Sprintf("no cluster is named %q%s", name, hint)})
	}
	return selected, mistakes
}

// WhyNoClusters explains a selector that is valid, names no unknown cluster, and selects none.
func WhyNoClusters(selector fleetv1.ClusterSelector, joined []*fleetv1.Cluster) string {
	if len(joined) == 0 || selector.LabelSelector == nil {
		return "no cluster is selected; " + listJoined(joined)
	}
	var sets []labels.Set
	for _, cluster := range joined {
		sets = append(sets, cluster.Labels)
	}
	among := ""
	if len(selector.Names) > 0 {
		among = " of those named"
	}
	return fmt.Sprintf("no cluster%s has labels that match %s%s", among, metav1.FormatLabelSelector(selector.LabelSelector),
		SuggestLabel(selector.LabelSelector, sets))
}

// WhyPassedOver explains why a selector does not select a cluster.
func WhyPassedOver(selector fleetv1.ClusterSelector, cluster *fleetv1.Cluster) string {
	if cluster.Leaving() {
		return "it is being unjoined"
	}
	if len(selector.Names) > 0 && !slices.Contains(selector.Names, cluster.Name) {
		return "it is not in clusters.names"
	}
	return "its labels do not match " + metav1.FormatLabelSelector(selector.LabelSelector)
}

// WhySelected explains why a selector selects a cluster.
func WhySelected(selector fleetv1.ClusterSelector) string {
	var terms []string
	if len(selector.Names) > 0 {
		terms = append(terms, "it is in clusters.names")
	}
	if byLabel, err := labelSelector(selector); err == nil && !byLabel.Empty() {
		terms = append(terms, "its labels match "+byLabel.String())
	}
	return cmp.Or(strings.Join(terms, " and "), "every cluster is selected")
}

// Untolerated returns a cluster's first taint of an effect that a selector does not tolerate, or nil.
func Untolerated(selector fleetv1.ClusterSelector, cluster *fleetv1.Cluster, effect fleetv1.TaintEffect) *fleetv1.Taint {
	for _, taint := range cluster.Spec.Taints {
		if taint.Effect == effect && !slices.ContainsFunc(selector.Tolerations, func(t fleetv1.Toleration) bool { return t.Tolerates(taint) }) {
			return &taint
		}
	}
	return nil
}

func labelSelector(selector fleetv1.ClusterSelector) (labels.Selector, error) {
	if selector.LabelSelector == nil {
		return labels.Everything(), nil
	}
	return metav1.LabelSelectorAsSelector(selector.LabelSelector)
}

func listJoined(joined []*fleetv1.Cluster) string {
	if len(joined) == 0 {
		return `none is joined to this workspace, see "atoll cluster join --help"`
	}
	var names []string
	for _, cluster := range joined[:min(len(joined), maxListed)] {
		names = append(names, cluster.Name)
	}
	if len(joined) > maxListed {
		names = append(names, "...")
	}
	return "this workspace has " + strings.Join(names, ", ")
}
