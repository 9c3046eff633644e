package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/test/rig"
)

// areas are the tags that start the names of the specs to run.
var areas = []string{"[sig-api-machinery]", "[sig-auth]", "[sig-cli]"}

// spec is one test on upstream's list of Conformance tests.
type spec struct {
	// Name is the full text, with its tags.
	Name string `json:"codename"`
}

func (s spec) has(tag string) bool { return strings.Contains(s.Name, tag) }

// suite runs upstream's test binary once for each spec, which is the only way to limit a spec's time.
type suite struct {
	options

	rig     *rig.Rig
	program string
	specs   []spec
	logs    string
}

func newSuite(ctx context.Context, r *rig.Rig, o options) (*suite, error) {
	program, err := r.Programs.PrepareConformance(ctx)
	if err != nil {
		return nil, err
	}
	s := &suite{options: o, rig: r, program: program, logs: filepath.Join(filepath.Dir(program), "conformance")}
	list, err := r.Command(ctx, program, "", "--list-conformance-tests").Output()
	if err != nil {
		return nil, fmt.Errorf("listing upstream's Conformance tests: %w", err)
	}
	if err := yaml.Unmarshal(list, &s.specs); err != nil {
		return nil, fmt.Errorf("reading upstream's list of Conformance tests: %w", err)
	}
	s.specs = slices.DeleteFunc(s.specs, func(one spec) bool { return !slices.ContainsFunc(areas, one.has) || !o.focus.MatchString(one.Name) })
	if len(s.specs) == 0 {
		return nil, fmt.Errorf("no spec matches -focus %q", o.focus)
	}
	return s, errors.Join(os.RemoveAll(s.logs), os.MkdirAll(s.logs, 0o750))
}

// run runs one spec and keeps its output. A spec that fails is an outcome, and no error.
func (s *suite) run(ctx context.Context, side, kubeconfig string, one spec, loaded func()) (outcome, error) {
	cmd := s.rig.Command(ctx, s.program, kubeconfig, s.arguments(kubeconfig, one)...)
	// Most of a short run goes into building the tree of all specs, and a third of that into collection.
	cmd.Env = append(cmd.Env, "GOGC=300")
	output := &transcript{loaded: sync.OnceFunc(loaded)}
	cmd.Stdout, cmd.Stderr = output, output
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || ctx.Err() != nil {
		return "", errors.Join(err, ctx.Err())
	}
	file := filepath.Join(s.logs, fmt.Sprintf("%03d-%s.log", slices.Index(s.specs, one), side))
	if err := os.WriteFile(file, output.text, 0o600); err != nil {
		return "", err
	}
	ended := output.outcome()
	log.Printf("%-24s %-9s %s", filepath.Base(file), ended, one.Name)
	return ended, nil
}

func (s *suite) arguments(kubeconfig string, one spec) []string {
	timeout := s.timeout
	if one.has("[Slow]") {
		timeout *= 5
	}
	return []string{
		"--kubeconfig=" + kubeconfig,
		"--kubectl-path=" + s.rig.Programs.Kubectl,
		"--provider=skeleton",
		// Without these two, the suite waits for a node before it starts.
		"--num-nodes=0",
		"--allowed-not-ready-nodes=-1",
		"--dump-logs-on-failure=false",
		"--ginkgo.focus=" + regexp.QuoteMeta(one.Name) + "$",
		"--ginkgo.timeout=" + timeout.String(),
		"--ginkgo.no-color",
		"--ginkgo.silence-skips",
	}
}
