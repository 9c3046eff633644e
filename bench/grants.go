package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/test/rig"
)

const (
	grantedTeams = 500
	teamRole     = "team"
)

// lender is a hub whose workspace grants two members to all its children.
type lender struct {
	*hub
	members []*member
}

// measureGrants has each member count its open watches when one team has delivered to it, and when all have.
func (b *bench) measureGrants(ctx context.Context) ([]row, error) {
	l, err := b.startLender(ctx)
	if l != nil {
		defer l.stop()
	}
	if err != nil {
		return nil, err
	}
	teams := max(b.scaled(grantedTeams), 2)
	own, err := watchesOn(ctx, l.members)
	if err := errors.Join(err, l.grant(ctx), l.addTeam(ctx, 0)); err != nil {
		return nil, err
	}
	one, err := watchesOn(ctx, l.members)
	if err := errors.Join(err, inParallel(ctx, teams-1, func(ctx context.Context, i int) error { return l.addTeam(ctx, i+1) })); err != nil {
		return nil, err
	}
	all, err := watchesOn(ctx, l.members)
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, member := range l.members {
		many, few := all[i]-own[i], one[i]-own[i]
		rows = append(rows, row{
			measure:  fmt.Sprintf("the hub's watches on %s, granted to %d workspaces", member.Name, teams),
			atoll:    fmt.Sprint(many),
			baseline: fmt.Sprintf("%v with one", few),
			result:   fmt.Sprintf("%.2fx", many/few),
			target:   "1x",
			met:      few > 0 && many == few,
		})
	}
	return rows, nil
}

// startLender starts members of its own, since other measures leave watches on theirs.
func (b *bench) startLender(ctx context.Context) (*lender, error) {
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	l := &lender{hub: hub}
	for _, name := range []string{"eu-1", "us-1"} {
		member, err := b.startMember(ctx, name)
		if err != nil {
			return l, err
		}
		l.members = append(l.members, member)
		config, err := rig.Config(member.Kubeconfig)
		if err != nil {
			return l, err
		}
		// Without a controller manager, the role admin has no rules.
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: teamRole}, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"configmaps", "secrets"}, Verbs: []string{rbacv1.VerbAll}},
		}}
		if _, err := member.api.RbacV1().ClusterRoles().Create(ctx, role, metav1.CreateOptions{}); err != nil {
			return l, err
		}
		if _, err := join.Join(ctx, hub.workspace, join.Options{Name: name, Member: config}, io.Discard); err != nil {
			return l, err
		}
	}
	return l, nil
}

func (l *lender) stop() {
	l.Kill()
	for _, member := range l.members {
		member.Destroy()
	}
}

func (l *lender) grant(ctx context.Context) error {
	grant := &fleetv1.ClusterGrant{ObjectMeta: metav1.ObjectMeta{Name: "teams"}, Spec: fleetv1.ClusterGrantSpec{
		Workspaces: fleetv1.WorkspaceTerms{Paths: []string{l.workspace.Path + ":*"}}, Namespaces: []string{fleetv1.WorkspaceVariable}, NamespaceRole: teamRole,
	}}
	_, err := client.Typed[fleetv1.ClusterGrant, fleetv1.ClusterGrantList](l.workspace, fleetv1.ClusterGrantResource, "").Create(ctx, grant, metav1.CreateOptions{})
	return err
}

// addTeam makes a workspace, and returns once its ConfigMap and its Secret are on every member.
func (l *lender) addTeam(ctx context.Context, i int) error {
	name := fmt.Sprint("team-", i)
	if _, err := workspace.Create(ctx, l.workspace, name, "", patience); err != nil {
		return err
	}
	team, err := l.workspace.At(l.workspace.Path + ":" + name)
	if err != nil {
		return err
	}
	if err := createNamespace(ctx, team.Kube, name); err != nil {
		return err
	}
	meta, errs := metav1.ObjectMeta{Name: "app"}, make([]error, 3)
	_, errs[0] = team.Kube.CoreV1().ConfigMaps(name).Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: payload}, metav1.CreateOptions{})
	_, errs[1] = team.Kube.CoreV1().Secrets(name).Create(ctx, &corev1.Secret{ObjectMeta: meta}, metav1.CreateOptions{})
	_, errs[2] = client.Typed[fleetv1.Placement, fleetv1.PlacementList](team, fleetv1.PlacementResource, name).Create(ctx, &fleetv1.Placement{ObjectMeta: meta}, metav1.CreateOptions{})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if _, err := status.Await(ctx, team, status.Scope{}, fleetv1.PlacementDelivered, patience, io.Discard); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, member := range l.members {
		if _, err := member.api.CoreV1().Secrets(name).Get(ctx, meta.Name, metav1.GetOptions{}); err != nil {
			return fmt.Errorf("%s on %s: %w", name, member.Name, err)
		}
	}
	return nil
}

// watchesOn returns how many watches each member has open, its own included, once two readings agree.
func watchesOn(ctx context.Context, members []*member) (counts []float64, err error) {
	for {
		earlier := counts
		counts = nil
		for _, member := range members {
			metrics, err := rig.ReadMetrics(ctx, member.api)
			if err != nil {
				return nil, err
			}
			counts = append(counts, metrics.Sum("apiserver_longrunning_requests", "verb=WATCH"))
		}
		if slices.Equal(counts, earlier) {
			return counts, nil
		}
		if err := pause(ctx, 3*time.Second); err != nil {
			return nil, err
		}
	}
}
