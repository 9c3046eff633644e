package rig

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Programs are the paths of the built programs.
type Programs struct {
	Atoll, Etcd, APIServer, ControllerManager, Kubectl string
	// Module is the directory of Atoll's go.mod.
	Module string
}

// build leaves the tools in Go's build cache and atoll in the module's bin directory. Either is linked
// again only when its sources have changed.
func build(ctx context.Context) (Programs, error) {
	module, err := goCommand(ctx, "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return Programs{}, err
	}
	p := Programs{Module: module, Atoll: filepath.Join(module, "bin", "atoll")}
	for tool, path := range map[string]*string{
		"go.etcd.io/etcd/server/v3":                     &p.Etcd,
		"k8s.io/kubernetes/cmd/kube-apiserver":          &p.APIServer,
		"k8s.io/kubernetes/cmd/kube-controller-manager": &p.ControllerManager,
		"k8s.io/kubernetes/cmd/kubectl":                 &p.Kubectl,
	} {
		if *path, err = goCommand(ctx, "tool", "-n", tool); err != nil {
			return Programs{}, err
		}
	}
	// A release is built without cgo, and so without Go's plugins, for which the linker would keep every symbol.
	_, err = goCommand(ctx, "build", "-buildvcs=false", "-tags=kustomize_disable_go_plugin_support", "-ldflags=-s -w", "-o", p.Atoll, filepath.Join(module, "cmd", "atoll"))
	return p, err
}

// Helm builds Helm from the module that pins it, and returns its path.
func (p Programs) Helm(ctx context.Context) (string, error) {
	return goCommand(ctx, "-C", filepath.Join(p.Module, "tools", "helm"), "tool", "-n", "helm")
}

// PrepareConformance builds Kubernetes' own e2e tests from the module that pins them, and returns their
// path. They need to know their version, and that of kube-apiserver and kubectl. "go tool" cannot pass
// one to the linker, so those two are replaced.
func (p *Programs) PrepareConformance(ctx context.Context) (string, error) {
	version, err := goCommand(ctx, "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	if err != nil {
		return "", err
	}
	bin, link := filepath.Join(p.Module, "bin"), "-ldflags=-s -w -X k8s.io/component-base/version.gitVersion="+version
	if _, err := goCommand(ctx, "build", "-buildvcs=false", link, "-o", bin, "k8s.io/kubernetes/cmd/kube-apiserver", "k8s.io/kubernetes/cmd/kubectl"); err != nil {
		return "", err
	}
	p.APIServer, p.Kubectl = filepath.Join(bin, "kube-apiserver"), filepath.Join(bin, "kubectl")
	suite := filepath.Join(bin, "e2e.test")
	_, err = goCommand(ctx, "-C", filepath.Join(p.Module, "tools", "conformance"), "test", "-c", "-vet=off", link, "-o", suite, "k8s.io/kubernetes/test/e2e")
	return suite, err
}

func goCommand(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// TouchSources looks at every source file of atoll. "go test" reuses a result until a file that a test
// looked at changes, and does not know that the test runs a program built from these.
func (p Programs) TouchSources() error {
	for _, dir := range []string{"api", "cmd", "internal"} {
		err := filepath.WalkDir(filepath.Join(p.Module, dir), func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				_, err = os.Stat(path)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
