package load

import (
	"context"
	"errors"
	"io"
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

// Churn has workspaces come and go in root, each with a definition and a member of its own, for as long as more says
// so. The members are workspaces in outside. It returns how many lives there were.
func Churn(ctx context.Context, root, outside *client.Workspace, more func(lives int64) bool) (int64, error) {
	var lives atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range churners {
		group.Go(func() error {
			for more(lives.Load()) {
				if err := live(ctx, "w"+rand.String(10), lives.Add(1)%2 == 0, root, outside); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return lives.Load(), err
}

// live takes a workspace and its member from their creation to their deletion. Unless it is tidy, the workspace takes
// its definition and its Cluster down with it.
func live(ctx context.Context, name string, tidy bool, parents ...*client.Workspace) error {
	var both [2]*client.Workspace
	var deletions []func() error
	for i, parent := range parents {
		made, err := workspace.Create(ctx, parent, name, "", patience)
		if err != nil {
			return err
		}
		deletions = append(deletions, func() error { return workspace.Delete(ctx, parent, made, patience) })
		if both[i], err = parent.At(parent.Path + ":" + name); err != nil {
			return err
		}
	}
	if err := useOnce(ctx, name, both[0], both[1]); err != nil {
		return err
	}
	if tidy {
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
