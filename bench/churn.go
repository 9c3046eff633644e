package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

const churners = 2

// churn is a hub whose workspaces come and go, and another whose workspaces are their members.
type churn struct {
	*hub
	outside *hub
	lives   atomic.Int64
}

// remains are what a hub still holds after a collection.
type remains struct{ heapMiB, goroutines float64 }

// measureChurn compares a hub after a long churn with the same hub after a short one.
func (b *bench) measureChurn(ctx context.Context) (_ []row, err error) {
	c := &churn{}
	if c.hub, err = b.startHub(ctx); err != nil {
		return nil, err
	}
	defer c.Kill()
	if c.outside, err = b.startHub(ctx); err != nil {
		return nil, err
	}
	defer c.outside.Kill()
	var readings [2]remains
	for i, length := range []time.Duration{b.churn / 10, b.churn} {
		c.lives.Store(0)
		if err := c.run(ctx, length); err != nil {
			return nil, err
		}
		log.Printf("%d workspaces have come and gone; waiting for what is kept for a while to expire", c.lives.Load())
		if err := pause(ctx, b.unused+b.rest); err != nil {
			return nil, err
		}
		if readings[i], err = c.remains(ctx, b.profiles, []string{"before", "after"}[i]); err != nil {
			return nil, err
		}
	}
	compare := func(what, format string, before, after float64) row {
		return row{
			measure:  fmt.Sprintf("%s after %s of churn, %d workspaces", what, b.churn, c.lives.Load()),
			atoll:    fmt.Sprintf(format, after),
			baseline: fmt.Sprintf(format+" warmed up", before),
			result:   fmt.Sprintf("%.2fx", after/before),
			target:   "<= 1.1x",
			met:      after <= 1.1*before,
		}
	}
	return []row{
		compare("Live heap", "%.1f MiB", readings[0].heapMiB, readings[1].heapMiB),
		compare("Goroutines", "%.0f", readings[0].goroutines, readings[1].goroutines),
	}, nil
}

// remains forces collections by asking for profiles, which it keeps if there is a folder for them.
func (c *churn) remains(ctx context.Context, folder, moment string) (remains, error) {
	// The second collection empties the pools.
	for _, name := range []string{"heap", "heap", "goroutine"} {
		profile, err := c.top.Discovery().RESTClient().Get().AbsPath("/debug/pprof", name).Param("gc", "1").DoRaw(ctx)
		if err == nil && folder != "" {
			err = os.WriteFile(filepath.Join(folder, name+"-"+moment+".pprof"), profile, 0o600)
		}
		if err != nil {
			return remains{}, err
		}
	}
	metrics, err := c.Metrics(ctx)
	found := remains{metrics.Sum("go_gc_heap_live_bytes") / (1 << 20), metrics.Sum("go_goroutines")}
	if err == nil && (found.heapMiB == 0 || found.goroutines == 0) {
		err = errors.New("/metrics does not tell the heap and the goroutines")
	}
	return found, err
}

func (c *churn) run(ctx context.Context, length time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(length)
	for range churners {
		group.Go(func() error {
			for time.Now().Before(end) {
				if err := c.live(ctx, "w"+rand.String(10)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// live takes a workspace and its member from their creation to their deletion.
func (c *churn) live(ctx context.Context, name string) error {
	var both [2]*client.Workspace
	var deletions []func() error
	for i, h := range []*hub{c.hub, c.outside} {
		made, err := workspace.Create(ctx, h.root, name, "", patience)
		if err != nil {
			return err
		}
		deletions = append(deletions, func() error { return workspace.Delete(ctx, h.root, made, patience) })
		if both[i], err = h.root.At("root:" + name); err != nil {
			return err
		}
	}
	if err := useOnce(ctx, name, both[0], both[1]); err != nil {
		return err
	}
	// Every other workspace takes its definition and its member down with it.
	if c.lives.Add(1)%2 == 0 {
		for _, path := range []string{churnedClusters + "/" + name, churnedDefinitions + "/things." + name + ".example.com"} {
			if err := both[0].Kube.CoreV1().RESTClient().Delete().AbsPath(path).Do(ctx).Error(); err != nil {
				return err
			}
		}
	}
	return errors.Join(deletions[0](), deletions[1]())
}

const (
	churnedClusters    = "/apis/fleet.atoll.dev/v1alpha1/clusters"
	churnedDefinitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	// Each life has a group and a schema of its own, so that nothing is shared by content.
	churnedDefinition = `{metadata: {name: things.NAME.example.com}, spec: {group: NAME.example.com, scope: Namespaced, names: {kind: Thing, plural: things},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {NAME: {type: string, maxLength: 9,
		x-kubernetes-validations: [{rule: "self != 'NAME'"}]}}}}}]}}`
)

// useOnce defines a kind, joins a member, and delivers an object of that kind there.
func useOnce(ctx context.Context, name string, w, member *client.Workspace) error {
	things := "/apis/" + name + ".example.com/v1/namespaces/default/things"
	post := func(to *client.Workspace, path, manifest string) error {
		return keepTrying(ctx, func() error {
			return to.Kube.CoreV1().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", runtime.ContentTypeYAML).
				Body([]byte(strings.ReplaceAll(manifest, "NAME", name))).Do(ctx).Error()
		})
	}
	if _, err := join.Join(ctx, w, join.Options{Name: name, Member: member.Config, Timeout: patience}, io.Discard); err != nil {
		return err
	}
	watch, err := w.Kube.CoreV1().ConfigMaps("").Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	defer watch.Stop()
	return errors.Join(
		post(member, churnedDefinitions, churnedDefinition),
		post(w, churnedDefinitions, churnedDefinition),
		post(w, things, "{apiVersion: NAME.example.com/v1, kind: Thing, metadata: {name: x}, NAME: x}"),
		post(w, "/api/v1/namespaces/default/configmaps", "{metadata: {name: NAME}, data: {a: NAME}}"),
		post(w, "/apis/fleet.atoll.dev/v1alpha1/namespaces/default/placements", "{apiVersion: fleet.atoll.dev/v1alpha1, kind: Placement, metadata: {name: all}, spec: {clusters: {}}}"),
		w.Get(ctx, "/openapi/v3/apis/"+name+".example.com/v1", &struct{}{}),
		keepTrying(ctx, func() error { return member.Get(ctx, things+"/x", &struct{}{}) }),
	)
}

// keepTrying waits for a request to succeed, and returns its last error if it never does.
func keepTrying(ctx context.Context, request func() error) (last error) {
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = request()
		return last == nil, nil
	})
	return errors.Join(err, last)
}
