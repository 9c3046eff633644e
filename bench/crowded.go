package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/test/rig"
)

const (
	crowdWatches       = 10_000
	newcomersPerRound  = 200
	firstWriteInterval = 500 * time.Microsecond
)

// measureCrowded compares a workspace among many, which are watched, with one that is alone.
func (b *bench) measureCrowded(ctx context.Context) ([]row, error) {
	c, err := b.fullCrowd(ctx)
	if err != nil {
		return nil, err
	}
	empty, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer empty.Kill()
	if err := defineWidgetsIn(ctx, c.workspace.Kube, empty.workspace.Kube); err != nil {
		return nil, err
	}
	ctx, stopWatches := context.WithCancel(ctx)
	defer stopWatches()
	watches := b.scaled(crowdWatches)
	ended, err := c.watch(ctx, watches)
	if err != nil {
		return nil, err
	}
	among := comparison{
		hub: c.hub, subject: c.direct.child(benchWorkspace), baseline: empty.direct.child(benchWorkspace),
		setting: fmt.Sprintf(" among %d workspaces and %d watches", c.size, watches), baselineName: "empty hub", share: 0.9,
	}
	var rows []row
	for _, k := range []kind{builtInKind, customKind} {
		found, err := b.compare(ctx, among, k, allVerbs)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	if lost := ended.Load(); lost > 0 {
		return nil, fmt.Errorf("%d of %d watches ended during the measurement", lost, watches)
	}
	return rows, nil
}

// watch keeps a watch on the ConfigMaps of each of some tenants until ctx ends, and counts those that end.
func (c *crowd) watch(ctx context.Context, tenants int) (*atomic.Int64, error) {
	// These are other clients than the measured ones, so they have connections of their own.
	config := rest.CopyConfig(c.root.Config)
	config.Dial = new(net.Dialer).DialContext
	others, err := newEndpoint(config)
	if err != nil {
		return nil, err
	}
	ended := &atomic.Int64{}
	return ended, inParallel(ctx, tenants, func(_ context.Context, i int) error {
		events, err := others.child(tenant(i)).open(ctx, http.MethodGet, "/api/v1/configmaps?watch=true&allowWatchBookmarks=true", builtInKind.format, nil)
		if err != nil {
			return err
		}
		go func() {
			_, _ = io.Copy(io.Discard, events)
			_ = events.Close()
			ended.Add(1)
		}()
		return nil
	})
}

// measureNewcomers times, one at a time, how long a user who creates a workspace waits for a write in it to be accepted.
func (b *bench) measureNewcomers(ctx context.Context) ([]row, error) {
	c, err := b.fullCrowd(ctx)
	if err != nil {
		return nil, err
	}
	root, err := c.creator(ctx)
	if err != nil {
		return nil, err
	}
	if err := createAndWrite(ctx, root, "settled"); err != nil {
		return nil, err
	}
	rounds, err := inTurns(ctx, b.rounds, b.oneByOne(func(ctx context.Context, name string) error {
		return createAndWrite(ctx, root, name)
	}), b.oneByOne(func(ctx context.Context, name string) error {
		return root.child("settled").create(ctx, builtInKind, metav1.NamespaceDefault, name)
	}))
	if err != nil {
		return nil, err
	}
	median := func(r burst) float64 { return percentile(r.delays, 50) }
	delay, usual, slow := spreadOf(rounds[0], burst.p99), spreadOf(rounds[1], median), spreadOf(rounds[1], burst.p99)
	return []row{{
		measure: fmt.Sprintf("Workspace create to first write among %d, p99", c.size), atoll: delay.format(1, " ms"), baseline: usual.format(2, " ms") + " a ConfigMap create, median",
		result: fmt.Sprintf("%.1fx", delay.median/usual.median), target: "<= 10x", met: delay.median <= 10*usual.median,
		notes: []string{
			fmt.Sprintf("p99 to p99: %.1fx of %s", delay.median/slow.median, slow.format(2, " ms")),
			fmt.Sprintf("median to median: %s, %.1fx", spreadOf(rounds[0], median).format(1, " ms"), spreadOf(rounds[0], median).median/usual.median),
			cpuNote(fmt.Sprint(newcomersPerRound, " workspaces"), costs(rounds[0])), cpuNote("as many ConfigMaps", costs(rounds[1])),
		},
	}}, nil
}

// oneByOne times each of a round's steps, with a pause after each in which the hub finishes what the step began.
func (b *bench) oneByOne(step func(ctx context.Context, name string) error) func(context.Context, string) (burst, error) {
	return func(ctx context.Context, prefix string) (burst, error) {
		delays := make([]time.Duration, newcomersPerRound)
		spent, err := b.costOf(func() (err error) {
			for i := 0; i < len(delays) && err == nil; i++ {
				delays[i], err = timed(func() error { return step(ctx, fmt.Sprint(prefix, "-", i)) })
				err = errors.Join(err, pause(ctx, 10*time.Millisecond))
			}
			return err
		})
		slices.Sort(delays)
		return burst{spent, delays}, err
	}
}

func createAndWrite(ctx context.Context, parent endpoint, name string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := createWorkspace(ctx, parent, name); err != nil {
		return err
	}
	for {
		err := parent.child(name).create(ctx, builtInKind, metav1.NamespaceDefault, "first")
		if refused, ok := errors.AsType[refusedError](err); !ok || refused.code != http.StatusForbidden {
			return err
		}
		if err := pause(ctx, firstWriteInterval); err != nil {
			return err
		}
	}
}

// creator returns the root for a user whose only right there is to create workspaces. Unlike the hub's
// administrator, such a user can write in a new one only once it has bound them.
func (c *crowd) creator(ctx context.Context) (endpoint, error) {
	named, rbac := metav1.ObjectMeta{Name: benchUser}, c.root.Kube.RbacV1()
	_, roleErr := rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: named, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{tenancyv1alpha1.Workspaces.Group}, Resources: []string{tenancyv1alpha1.Workspaces.Resource}, Verbs: []string{"create"},
	}}}, metav1.CreateOptions{})
	_, bindingErr := rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: named.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: benchUser}},
	}, metav1.CreateOptions{})
	config := rest.AnonymousClientConfig(c.root.Config)
	config.BearerToken = rig.Token(benchUser)
	root, err := newEndpoint(config)
	return root, errors.Join(roleErr, bindingErr, err)
}
