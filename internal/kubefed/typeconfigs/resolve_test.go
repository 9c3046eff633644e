package typeconfigs

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

func TestAWrongTargetIsToldWithItsRightSpelling(t *testing.T) {
	kind := func(group, name, plural string, namespaced bool) catalog.Kind {
		return catalog.Kind{
			GroupVersionKind: schema.GroupVersionKind{Group: group, Version: "v1", Kind: name}, Versions: []string{"v1"},
			Resource: store.Resource{Group: group, Name: plural}, Namespaced: namespaced,
		}
	}
	served := []catalog.Kind{
		kind("", "Service", "services", true), kind("rbac.authorization.k8s.io", "ClusterRole", "clusterroles", false),
		kind("networking.k8s.io", "Ingress", "ingresses", true), kind("networking.k8s.io", "NetworkPolicy", "networkpolicies", true),
	}
	for _, c := range []struct {
		name, version, kind string
		namespaced          bool
		want                string
		unchecked           bool
	}{
		{name: "services", version: "v1", kind: "Service", namespaced: true},
		{name: "services.serving.knative.dev", version: "v1", kind: "Service", namespaced: true, unchecked: true},
		{name: "clusterroles.rbac", version: "v1", kind: "ClusterRole", want: `the target's group is "rbac.authorization.k8s.io", not "rbac"`},
		{name: "clusterroles.rbac.k8s.io", version: "v1", kind: "ClusterRole", want: `the target's group is "rbac.authorization.k8s.io", not "rbac.k8s.io"`},
		{name: "networkpolicys.networking.k8s.io", version: "v1", kind: "NetworkPolicy", namespaced: true, want: `the target's pluralName is "networkpolicies", not "networkpolicys"`},
		{name: "services", version: "v2", kind: "service", want: `the target's version is "v1", not "v2"; the target's kind is "Service", not "service"; the target's scope is "Namespaced", not "Cluster"`},
		{name: "ingresses.extensions", version: "v1beta1", kind: "Ingress", namespaced: true, want: `extensions/v1beta1 Ingress is gone from Kubernetes; write the group "networking.k8s.io" and the version "v1"`},
		{name: "things.apps", version: "v1", kind: "Thing", want: `there is no kind Thing in group "apps" and version "v1"; see "kubectl api-resources"`},
	} {
		spec := kinds.LegacyTypeConfigSpec{Target: kinds.APIResource{Version: c.version, Kind: c.kind}, Namespaced: c.namespaced}
		if got, unchecked := checkTarget(spec.Type(c.name).Target, served); got != c.want || unchecked != c.unchecked {
			t.Errorf("%s: got %q, unchecked %v; want %q, %v", c.name, got, unchecked, c.want, c.unchecked)
		}
	}
}
