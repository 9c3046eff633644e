package credentials

import (
	"fmt"
	"time"

	"k8s.io/klog/v2"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// teardownPatience is how long a deleted workspace waits for the next of its identities to be revoked.
	teardownPatience = 10 * time.Minute
	// workspaceEnding is why a seat gets no identity meanwhile.
	workspaceEnding = "its workspace is being deleted"
)

// ifEnding gives a workspace's ID once it is deleted and its terminators, which may need credentials, are done.
func ifEnding(key store.Key, cluster *corev1alpha1.LogicalCluster) []string {
	if cluster.DeletionTimestamp == nil || len(cluster.Status.Terminators) > 0 {
		return nil
	}
	return []string{key.Workspace}
}

// countdown is how many identities a deleted workspace has left, and when it stops waiting for them.
type countdown struct {
	left  int
	until time.Time
}

func (c countdown) next(left int, now time.Time) countdown {
	if c.until.IsZero() || left < c.left {
		return countdown{left, now.Add(teardownPatience)}
	}
	return c
}

// deriveTeardown keeps a deleted workspace's root Secrets and records until its identities have left the cloud.
func (f *Feature) deriveTeardown(pass *reconcile.Pass, workspace string) error {
	var left []string
	for _, r := range f.records.List(pass, workspace, "") {
		if r.Method.makesIdentity() && !r.Revoked {
			left = append(left, r.Identity.Name)
		}
	}
	if len(left) == 0 {
		return nil
	}
	now := time.Now()
	last, _ := f.countdowns.Peek(workspace)
	c := last.next(len(left), now)
	f.countdowns.Put(pass, workspace, c)
	if !now.Before(c.until) {
		klog.ErrorS(nil, "Leaving identities in the cloud, since their workspace is deleted and they cannot be revoked", "workspace", workspace, "identities", left)
		return nil
	}
	f.teardown.Put(pass, workspace, fmt.Sprintf(`its cloud identities to be revoked (%d left); "atoll credentials list" in it shows them`, len(left)))
	pass.RunAgainAt(c.until)
	return nil
}
