// Package version tells which build of Atoll this is.
package version

import (
	"cmp"
	"regexp"
	"runtime"
	"runtime/debug"
)

// A release sets these with the linker's -X. Any other build has only what the go command recorded.
var release, commit string

// pseudoVersion is what "go install" names an untagged commit, the start of whose hash it ends with.
var pseudoVersion = regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`)

// Info describes a build.
type Info struct {
	// Version is a tag such as v1.2.3, Go's pseudo-version of a commit, or "devel".
	Version string `json:"version"`
	// Commit is empty if the build did not record it.
	Commit string `json:"commit,omitempty"`
	// Kubernetes is the version of the libraries in it.
	Kubernetes string `json:"kubernetes,omitempty"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
}

// Get returns this program's.
func Get() Info {
	build, _ := debug.ReadBuildInfo()
	return describe(cmp.Or(build, &debug.BuildInfo{}), release, commit)
}

func describe(build *debug.BuildInfo, release, commit string) Info {
	info := Info{Version: cmp.Or(release, build.Main.Version), Commit: commit, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info.Version == "" || info.Version == "(devel)" {
		info.Version = "devel"
	}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			info.Commit = cmp.Or(info.Commit, setting.Value)
		}
	}
	if match := pseudoVersion.FindStringSubmatch(info.Version); match != nil {
		info.Commit = cmp.Or(info.Commit, match[1])
	}
	for _, module := range build.Deps {
		if module.Path == "k8s.io/kubernetes" {
			info.Kubernetes = module.Version
		}
	}
	return info
}
