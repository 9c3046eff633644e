package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/view"
)

const (
	clustersPerPage = 25
	maxLabels       = 8
)

func clusterBadge(cluster fleetv1.Cluster) badge {
	state := view.ClusterState(cluster)
	return badge{cmp.Or(map[string]tone{
		view.ClusterReady: ready, view.ClusterConnecting: waiting, view.ClusterLeaving: waiting, fleetv1.ReasonUnreachable: unknown,
	}[state], trouble), state}
}

type clusterRow struct {
	fleetv1.Cluster
	Href, Endpoint          string
	Badge                   badge
	Marks, Troubles, Tagged []string
	Capacity                capacity
}

func clusterRowOf(at place, cluster fleetv1.Cluster) clusterRow {
	row := clusterRow{
		Cluster: cluster, Href: at.Page("clusters", cluster.Name), Endpoint: strings.Trim(view.ClusterEndpoint(cluster), "<>"),
		Badge: clusterBadge(cluster), Marks: view.ClusterMarks(cluster), Troubles: view.ClusterTroubles(cluster),
	}
	for _, key := range slices.Sorted(maps.Keys(cluster.Labels)) {
		row.Tagged = append(row.Tagged, key+"="+cluster.Labels[key])
	}
	return row
}

type grantRow struct {
	fleetv1.ClusterGrant
	Href, Note, Lends, To string
	Badge                 badge
}

// grants are those of a workspace. Problem says why they are unknown.
type grants struct {
	Rows    []grantRow
	Pager   pager
	Problem string
}

// grants returns those that pass a test, trouble first.
func (v *visit) grants(wanted func(fleetv1.ClusterGrant) bool) grants {
	all, err := list[fleetv1.ClusterGrant](v, v.api, fleetv1.ClusterGrantResource)
	g := grants{Problem: problem(err)}
	for _, grant := range all {
		if wanted(grant) {
			row := grantRow{
				ClusterGrant: grant, Href: v.at.object(fleetv1.ClusterGrantResource, "", grant.Name),
				Lends: describeTerms(grant.Spec.Clusters.Names, grant.Spec.Clusters.LabelSelector), To: describeTerms(grant.Spec.Workspaces.Paths, grant.Spec.Workspaces.LabelSelector),
			}
			row.Badge, row.Note = standingBadge(view.Standing(grant.Status.Conditions, "Granted"), "Granted")
			g.Rows = append(g.Rows, row)
		}
	}
	slices.SortStableFunc(g.Rows, func(a, b grantRow) int { return cmp.Compare(b.Badge.Tone, a.Badge.Tone) })
	g.Rows, g.Pager = paged(v, "grants", "grant", clustersPerPage, g.Rows)
	return g
}

func describeTerms(names []string, selector *metav1.LabelSelector) string {
	text := view.Names(names)
	if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
		text += " with " + metav1.FormatLabelSelector(selector)
	}
	return cmp.Or(strings.TrimSpace(text), "all")
}

type clusterList struct {
	Search       search
	Total, Ready int
	Rows         []clusterRow
	Pager        pager
	Grants       grants
}

func clustersPage(v *visit) (any, error) {
	v.title = "Clusters"
	clusters, err := list[fleetv1.Cluster](v, v.api, fleetv1.ClusterResource)
	if err != nil {
		return nil, err
	}
	page := clusterList{Search: v.search("q"), Total: len(clusters), Grants: v.grants(func(fleetv1.ClusterGrant) bool { return true })}
	for _, cluster := range clusters {
		row := clusterRowOf(v.at, cluster)
		if row.Badge.Tone == ready {
			page.Ready++
		}
		if page.Search.finds(append(row.Tagged, cluster.Name, row.Badge.Text)...) {
			row.Tagged, _ = first(row.Tagged, maxLabels)
			page.Rows = append(page.Rows, row)
		}
	}
	slices.SortStableFunc(page.Rows, func(a, b clusterRow) int {
		return cmp.Or(cmp.Compare(b.Badge.Tone, a.Badge.Tone), cmp.Compare(len(b.Troubles), len(a.Troubles)))
	})
	page.Rows, page.Pager = paged(v, "page", "cluster", clustersPerPage, page.Rows)
	v.measure(page.Rows, false)
	return page, nil
}

type placedRow struct {
	cell
	Name string
}

type clusterView struct {
	clusterRow
	YAML          string
	Placed        []placedRow
	Pager         pager
	PlacedProblem string
	Grants        grants
	Events        events
}

func clusterPage(v *visit) (any, error) {
	name := v.request.PathValue("name")
	v.title = "Cluster " + name
	cluster, err := ask[fleetv1.Cluster](v, v.api, call{path: resourcePath(fleetv1.ClusterResource, "", name)})
	if err != nil {
		return nil, err
	}
	rows := []clusterRow{clusterRowOf(v.at, cluster)}
	v.measure(rows, true)
	page := clusterView{
		clusterRow: rows[0], YAML: v.at.object(fleetv1.ClusterResource, "", name), Events: v.events(v.api, "Cluster", &cluster),
		Grants: v.grants(func(grant fleetv1.ClusterGrant) bool { return grant.Spec.Clusters.Matches(name, cluster.Labels) }),
	}
	status, err := v.overview(name)
	page.PlacedProblem = problem(err)
	for _, p := range status.Placements {
		if c, placed := cellsOf(p)[name]; placed {
			c.Href = v.at.cell(p.Object.Namespace, p.Object.Name, name)
			page.Placed = append(page.Placed, placedRow{c, localName(p.Object.Namespace, p.Object.Name)})
		}
	}
	slices.SortFunc(page.Placed, func(a, b placedRow) int { return cmp.Or(cmp.Compare(b.Tone, a.Tone), cmp.Compare(a.Name, b.Name)) })
	page.Placed, page.Pager = paged(v, "page", "placement", linesPerPage, page.Placed)
	return page, nil
}
