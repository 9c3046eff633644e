// Command conformance runs Kubernetes' own Conformance tests for api-machinery, auth and cli against a
// workspace, and against kube-apiserver with kube-controller-manager and no nodes.
//
//	go run ./test/conformance                    every spec
//	go run ./test/conformance -focus 'Watchers'  some of them
//
// It fails if a spec passes on kube-apiserver and not in the workspace, unless docs/conformance.md names it.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/atoll-dev/atoll/test/rig"
)

type options struct {
	focus   *regexp.Regexp
	busy    int
	timeout time.Duration
}

func main() {
	log.SetFlags(log.Ltime)
	o := options{focus: regexp.MustCompile("")}
	flag.TextVar(o.focus, "focus", o.focus, "run only the specs whose names match this `expression`")
	flag.IntVar(&o.busy, "busy", runtime.NumCPU(), "how many specs may be starting at once, on each side")
	flag.DurationVar(&o.timeout, "timeout", 3*time.Minute, "how long a spec may take; five times that if upstream marks it as slow")
	flag.Parse()
	if o.busy < 1 || o.timeout <= 0 {
		log.Fatal("-busy and -timeout must be above 0")
	}
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	log.Print("building the servers and upstream's suite")
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	manual, err := os.ReadFile(filepath.Join(r.Programs.Module, manualPath))
	if err != nil {
		return err
	}
	s, err := newSuite(ctx, r, o)
	if err != nil {
		return err
	}
	log.Printf("running %d specs against each server; their output is in %s", len(s.specs), s.logs)
	c := comparison{specs: s.specs, manual: string(manual)}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { c.there, err = s.runOn(ctx, "kube-apiserver", startCluster); return err })
	group.Go(func() (err error) { c.here, err = s.runOn(ctx, "workspace", startWorkspace); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	return c.report(os.Stdout)
}
