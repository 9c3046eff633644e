package server

import (
	"runtime/debug"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	basecompatibility "k8s.io/component-base/compatibility"
)

// hubVersion reports the Kubernetes release that the hub is built from, which clients compare with
// their own, and marks it as Atoll's. Upstream learns its version only from linker flags.
type hubVersion struct {
	basecompatibility.EffectiveVersion

	release string
}

func newVersion() hubVersion {
	v := hubVersion{EffectiveVersion: compatibility.DefaultBuildEffectiveVersion()}
	v.release = "v" + v.BinaryVersion().WithPatch(0).String()
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "k8s.io/kubernetes" {
				v.release = module.Version
			}
		}
	}
	return v
}

func (v hubVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = v.release+"+atoll", ""
	return info
}
