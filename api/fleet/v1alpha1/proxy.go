package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterAnnotation names the member on each object that "atoll get" prints.
const ClusterAnnotation = "fleet.atoll.dev/cluster"

// CallerExtra is the extra of the impersonated user, on a member, that names who sent a request through
// the proxy. Its value is percent-encoded as a segment of a URL's path.
const CallerExtra = "fleet.atoll.dev/caller"

// CauseOutOfScope marks the proxy's refusal of what lies outside the namespaces that the workspace has on a member.
// After a list or watch across all namespaces, its message has those namespaces, separated by spaces.
const CauseOutOfScope metav1.CauseType = "OutOfScope"

// ClusterNamesPath serves the names of a workspace's Clusters, as a JSON array, to whoever may list
// Clusters, or Placements in the namespace of the parameter "namespace".
const ClusterNamesPath = "/atoll/clusters"

// ProxyPath returns the path, within its workspace, under which a Cluster serves its member's API.
func ProxyPath(cluster string) string {
	return "/apis/" + SchemeGroupVersion.String() + "/" + ClusterResource.Resource + "/" + cluster + "/proxy"
}
