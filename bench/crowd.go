package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
)

const (
	crowdWorkspaces = 100_000
	// crowdBatch is how many workspaces are created before the first of them is waited for.
	crowdBatch     = 1000
	workspacesPath = "/apis/tenancy.kcp.io/v1alpha1/workspaces"
)

// crowd is a hub with many idle workspaces, all children of the root.
type crowd struct {
	*hub
	size int
}

func tenant(i int) string { return fmt.Sprint("tenant-", i) }

func (b *bench) startCrowd(ctx context.Context, size int) (*crowd, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	c := &crowd{hub: hub}
	return c, c.grow(ctx, size)
}

// fullCrowd returns the hub that the run's measures of a crowd share.
func (b *bench) fullCrowd(ctx context.Context) (_ *crowd, err error) {
	if b.crowd == nil {
		b.crowd, err = b.startCrowd(ctx, b.scaled(crowdWorkspaces))
	}
	return b.crowd, err
}

// grow adds workspaces until there are size. Each is ready, and has been used once.
func (c *crowd) grow(ctx context.Context, size int) error {
	if c.size < size {
		log.Printf("creating %d workspaces", size-c.size)
	}
	for c.size < size {
		count := min(crowdBatch, size-c.size)
		for _, step := range []func(context.Context, endpoint, string) error{createWorkspace, useWorkspace} {
			if err := inParallel(ctx, count, func(ctx context.Context, i int) error { return step(ctx, c.direct, tenant(c.size+i)) }); err != nil {
				return err
			}
		}
		c.size += count
	}
	return nil
}

func createWorkspace(ctx context.Context, parent endpoint, name string) error {
	body := fmt.Appendf(nil, `{"apiVersion": "tenancy.kcp.io/v1alpha1", "kind": "Workspace", "metadata": {"name": %q}}`, name)
	return parent.call(ctx, http.MethodPost, workspacesPath, runtime.ContentTypeJSON, body, 0)
}

// useWorkspace waits until a workspace is ready, and lists its ConfigMaps.
func useWorkspace(ctx context.Context, parent endpoint, name string) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		answer, err := parent.open(ctx, http.MethodGet, workspacesPath+"/"+name, runtime.ContentTypeJSON, nil)
		if err != nil {
			return false, err
		}
		var workspace tenancyv1alpha1.Workspace
		err = errors.Join(json.NewDecoder(answer).Decode(&workspace), answer.Close())
		return workspace.Status.Phase == corev1alpha1.PhaseReady, err
	})
	if err != nil {
		return err
	}
	return parent.child(name).call(ctx, http.MethodGet, "/api/v1/configmaps", builtInKind.format, nil, 0)
}
