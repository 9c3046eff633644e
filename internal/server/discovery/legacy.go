package discovery

import (
	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientdiscovery "k8s.io/client-go/discovery"
)

// legacyRoot returns /api or /apis in the form that is not aggregated.
func legacyRoot(root string, groups []apidiscoveryv2.APIGroupDiscovery) runtime.Object {
	if root == "api" {
		versions := &metav1.APIVersions{Versions: []string{}}
		if len(groups) > 0 {
			versions.Versions = []string{groups[0].Versions[0].Version}
		}
		return versions
	}
	list := &metav1.APIGroupList{Groups: make([]metav1.APIGroup, len(groups))}
	for i, group := range groups {
		list.Groups[i] = legacyGroup(group)
	}
	return list
}

// legacyGroup lists stale versions too, which client-go's conversion leaves out.
func legacyGroup(group apidiscoveryv2.APIGroupDiscovery) metav1.APIGroup {
	legacy := metav1.APIGroup{Name: group.Name}
	for _, v := range group.Versions {
		legacy.Versions = append(legacy.Versions, metav1.GroupVersionForDiscovery{GroupVersion: group.Name + "/" + v.Version, Version: v.Version})
	}
	legacy.PreferredVersion = legacy.Versions[0]
	return legacy
}

func legacyResources(groups []apidiscoveryv2.APIGroupDiscovery, version schema.GroupVersion) ([]metav1.APIResource, bool) {
	for _, group := range groups {
		if group.Name != version.Group {
			continue
		}
		_, lists, _ := clientdiscovery.SplitGroupsAndResources(apidiscoveryv2.APIGroupDiscoveryList{Items: []apidiscoveryv2.APIGroupDiscovery{group}})
		if list := lists[version]; list != nil {
			return list.APIResources, true
		}
	}
	return nil, false
}
