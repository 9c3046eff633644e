package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/atoll-dev/atoll/test/rig"
)

// Neither server dials out. The specs register a webhook or an APIService only once its pod is ready,
// which none ever is. Both servers also reach a Service only at its endpoints, and there are none.

// startCluster starts a control plane without nodes, and returns its administrator's kubeconfig.
func startCluster(ctx context.Context, r *rig.Rig) (string, error) {
	// One spec waits for the periodic recount of quotas, which would outlast its time.
	options := rig.MemberOptions{Controllers: true, ControllerFlags: []string{"--resource-quota-sync-period=30s"}}
	member, err := r.StartMember(ctx, "stock", options)
	if err != nil {
		return "", err
	}
	return member.Kubeconfig, nil
}

// startWorkspace starts a hub, and returns its administrator's kubeconfig for a new workspace.
func startWorkspace(ctx context.Context, r *rig.Rig) (string, error) {
	hub, err := r.StartHub(ctx, rig.HubOptions{})
	if err != nil {
		return "", err
	}
	if out, err := r.Atoll(ctx, hub.Kubeconfig, "workspace", "create", "conformance").CombinedOutput(); err != nil {
		return "", fmt.Errorf("atoll workspace create: %w\n%s", err, out)
	}
	kubeconfig := filepath.Join(hub.DataDir, "workspace.kubeconfig")
	return kubeconfig, hub.WriteKubeconfig(kubeconfig, "root:conformance", "")
}
