package placements

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

// narrow drops what a view says of other clusters than one.
func narrow(p *report.Placement, cluster string) {
	// The stored status shares the start of this list.
	p.Clusters = slices.DeleteFunc(slices.Clone(p.Clusters), func(c fleetv1.PlacementCluster) bool { return c.Name != cluster })
	p.Findings = slices.DeleteFunc(p.Findings, func(f report.Finding) bool { return f.Cluster != "" && f.Cluster != cluster })
	p.Retiring = slices.DeleteFunc(p.Retiring, func(name string) bool { return name != cluster })
	maps.DeleteFunc(p.Wanted, func(name string, _ int32) bool { return name != cluster })
}

// brief keeps a view of a whole fleet from growing with the number of objects.
func brief(findings []report.Finding) (kept []report.Finding) {
	told := map[report.Finding]bool{}
	for _, f := range findings {
		if sort := (report.Finding{Level: f.Level, Reason: f.Reason, Cluster: f.Cluster}); !told[sort] {
			told[sort], kept = true, append(kept, f)
		}
	}
	return kept
}

// copiesOn returns a placement's copies on a cluster, by name.
func (v *view) copiesOn(s survey, name string) []report.Copy {
	i := slices.IndexFunc(s.clusters, func(c clusterSurvey) bool { return c.name == name })
	if i < 0 {
		return nil
	}
	var copies []report.Copy
	for _, c := range s.clusters[i].copies {
		if kind, served := v.catalog.KindNamed(v.pass, v.workspace, c.object.GroupKind); served && v.mayGet(c.object) {
			one := report.Copy{
				Whereabouts: s.clusters[i].whereabouts(c), Object: c.object.String(), Namespace: c.object.Namespace, Name: c.object.Name,
				Resource: metav1.GroupVersionResource{Group: kind.Resource.Group, Version: kind.Version, Resource: kind.Resource.Name},
			}
			if findings := c.findings(name); len(findings) > 0 {
				one.Level = findings[0].Level
			}
			copies = append(copies, one)
		}
	}
	slices.SortFunc(copies, func(a, b report.Copy) int { return compareObjects(a.Object, b.Object) })
	return copies
}

func (v *view) mayGet(object delivery.ObjectID) bool {
	address, served := v.addressOf(v.pass, v.workspace, object)
	return served && v.check(address.Resource.GroupResource(), object.Home(), object.Name) == nil
}
