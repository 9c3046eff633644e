package server

import (
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/server/virtual"
)

func FuzzAURLNamesOneWorkspaceAndLosesNothing(f *testing.F) {
	for _, seed := range []string{
		"/readyz", "/clusters/root:a/api/v1", "/clusters/root", "/clusters/*/api", "/clusters/a/../b/api", "/clusters//api",
		"/services/door/a/b/clusters/*/apis", "/services/other/a/clusters/b", "/clusters/a/clusters/b",
	} {
		f.Add(seed)
	}
	s := &Server{services: map[string]virtual.Service{"door": {}}}
	f.Fuzz(func(t *testing.T, path string) {
		found, err := s.parseTarget(path)
		if err != nil {
			return
		}
		again := found.path
		if found.workspace != "" {
			again = workspacePrefix + found.workspace + again
		}
		if found.service != nil {
			again = servicePrefix + found.serviceName + "/" + found.argument + again
		}
		named := found.workspace == "" || directory.IsPath(found.workspace) || found.workspace == virtual.Wildcard && found.service != nil
		if !named || again != path && again != path+"/" || strings.Contains(again+"/", "/../") {
			t.Errorf("%q is read as %+v", path, found)
		}
	})
}
