package discovery

import (
	"cmp"
	"slices"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/endpoints"

	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// The priorities that Kubernetes gives to the groups and versions of definitions.
const (
	definedGroupPriority   = 1000
	definedVersionPriority = 100
)

// addedVersion is a group version that definitions or another server add to the built-in ones.
type addedVersion struct {
	schema.GroupVersion

	groupPriority, priority int32
	resources               []metav1.APIResource
	stale                   bool
}

// addedVersions returns them in the order in which clients should prefer them.
func addedVersions(api API) []addedVersion {
	var added []addedVersion
	served := servedVersions(api.Definitions)
	for _, remote := range api.Remotes {
		delete(served, remote.GroupVersion)
		added = append(added, addedVersion{remote.GroupVersion, remote.GroupPriority, remote.VersionPriority, remote.Resources, remote.Problem != ""})
	}
	for v, definitions := range served {
		priority := int32(definedGroupPriority)
		if slices.ContainsFunc(definitions, func(d *definition) bool { return d.Annotations[catalog.SecondaryAnnotation] == "true" }) {
			priority--
		}
		added = append(added, addedVersion{v, priority, definedVersionPriority, resourcesOf(definitions, v.Version), false})
	}
	highest := map[string]int32{}
	for _, v := range added {
		highest[v.Group] = max(highest[v.Group], v.groupPriority)
	}
	slices.SortFunc(added, func(a, b addedVersion) int {
		return cmp.Or(cmp.Compare(highest[b.Group], highest[a.Group]), cmp.Compare(a.Group, b.Group),
			cmp.Compare(b.priority, a.priority), version.CompareKubeAwareVersionStrings(b.Version, a.Version))
	})
	return added
}

// groupsOf returns the aggregated form of versions that are in order.
func groupsOf(added []addedVersion) []apidiscoveryv2.APIGroupDiscovery {
	var groups []apidiscoveryv2.APIGroupDiscovery
	for _, v := range added {
		if len(groups) == 0 || groups[len(groups)-1].Name != v.Group {
			groups = append(groups, apidiscoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: v.Group}})
		}
		last := &groups[len(groups)-1]
		last.Versions = append(last.Versions, v.aggregated())
	}
	return groups
}

func (v addedVersion) aggregated() apidiscoveryv2.APIVersionDiscovery {
	resources := slices.Clone(v.resources)
	for i := range resources {
		if resources[i].Version == "" {
			resources[i].Group, resources[i].Version = v.Group, v.Version
		}
	}
	converted, err := endpoints.ConvertGroupVersionIntoToDiscovery(resources)
	if v.stale || err != nil {
		return apidiscoveryv2.APIVersionDiscovery{Version: v.Version, Freshness: apidiscoveryv2.DiscoveryFreshnessStale}
	}
	return apidiscoveryv2.APIVersionDiscovery{Version: v.Version, Resources: converted, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent}
}

// only drops the built-in resources that an API does not show, and their subresources but for status and scale.
func only(groups []apidiscoveryv2.APIGroupDiscovery, api API) []apidiscoveryv2.APIGroupDiscovery {
	if api.Only == nil {
		return groups
	}
	shown := slices.Clone(api.Only)
	for _, d := range api.Definitions {
		shown = append(shown, schema.GroupResource{Group: d.Spec.Group, Resource: d.Spec.Names.Plural})
	}
	var kept []apidiscoveryv2.APIGroupDiscovery
	for _, group := range groups {
		versions := group.Versions
		group.Versions = nil
		for _, v := range versions {
			v.Resources = slices.DeleteFunc(slices.Clone(v.Resources), func(r apidiscoveryv2.APIResourceDiscovery) bool {
				return !slices.Contains(shown, schema.GroupResource{Group: group.Name, Resource: r.Resource})
			})
			for i, r := range v.Resources {
				v.Resources[i].Subresources = slices.DeleteFunc(slices.Clone(r.Subresources), func(s apidiscoveryv2.APISubresourceDiscovery) bool {
					return s.Subresource != "status" && s.Subresource != "scale"
				})
			}
			if len(v.Resources) > 0 {
				group.Versions = append(group.Versions, v)
			}
		}
		if len(group.Versions) > 0 {
			kept = append(kept, group)
		}
	}
	return kept
}
