package version

import (
	"runtime/debug"
	"testing"
)

func TestEachWayToBuildTellsWhatItKnows(t *testing.T) {
	const pseudo = "v0.0.0-20260301093000-0123456789ab"
	checkout := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}}
	for _, c := range []struct {
		way, module, release, stamped string
		settings                      []debug.BuildSetting
		version, commit               string
	}{
		{way: "a release", module: pseudo, settings: checkout, release: "v1.2.3", stamped: "fedcba", version: "v1.2.3", commit: "fedcba"},
		{way: "go build in a checkout", module: pseudo + "+dirty", settings: checkout, version: pseudo + "+dirty", commit: "0123456789abcdef"},
		{way: "go install of a commit", module: pseudo, version: pseudo, commit: "0123456789ab"},
		{way: "go install of a tag", module: "v1.2.3", version: "v1.2.3"},
		{way: "go run", module: "(devel)", version: "devel"},
	} {
		got := describe(&debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings}, c.release, c.stamped)
		if got.Version != c.version || got.Commit != c.commit {
			t.Errorf("%s gives %q at %q, want %q at %q", c.way, got.Version, got.Commit, c.version, c.commit)
		}
	}
}
