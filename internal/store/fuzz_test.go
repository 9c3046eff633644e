package store

import (
	"strings"
	"testing"
)

func FuzzAKeyIsReadBackAsItWasWritten(f *testing.F) {
	f.Add("root", "apps", "deployments", "", "shop", "web")
	f.Add("a1", "", "namespaces", "", "", "a:b")
	f.Add("a1", "example.com", "widgets", "crd", "shop", "")
	f.Fuzz(func(t *testing.T, workspace, group, plural, identity, namespace, name string) {
		ParsePath(workspace + name)
		// The server admits no slash in any of these, no colon in a plural, and no group without a dot.
		if strings.Contains(workspace+group+plural+identity+namespace+name, "/") || strings.Contains(plural, ":") || group == coreGroup {
			return
		}
		resource, key := Resource{Group: group, Name: plural, Identity: identity}, Key{Workspace: workspace, Namespace: namespace, Name: name}
		if gotResource, gotKey, ok := ParsePath(resource.path(key)); !ok || gotResource != resource || gotKey != key {
			t.Errorf("%q is read as %+v and %+v", resource.path(key), gotResource, gotKey)
		}
	})
}
