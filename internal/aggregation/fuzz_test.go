package aggregation

import (
	"io"
	"strings"
	"testing"

	"k8s.io/apiserver/pkg/endpoints"
)

func FuzzAServersResourcesCanBeListedAndStayUnderTheirPath(f *testing.F) {
	for _, seed := range []string{
		`{"kind": "APIResourceList", "resources": [{"name": "a", "kind": "A", "verbs": ["get"]}, {"name": "a/status", "kind": "A"}]}`,
		`{"resources": [{"name": "../a"}]}`, `{"resources": [null]}`, `{"resources": [{"name": "a/"}, {"name": "a"}, {"name": "a"}]}`, `{"kind": "Status"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		resources, err := readResources(io.NopCloser(strings.NewReader(answer)))
		if err != nil {
			return
		}
		listed, err := endpoints.ConvertGroupVersionIntoToDiscovery(resources)
		if err != nil {
			t.Errorf("%s cannot be listed: %v", answer, err)
		}
		for _, r := range listed {
			if r.Resource == "" || r.Resource == ".." || strings.ContainsAny(r.Resource, "/%") {
				t.Errorf("%s has the resource %q", answer, r.Resource)
			}
		}
	})
}
