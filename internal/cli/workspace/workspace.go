// Package workspace does what the "atoll workspace" commands ask: it resolves paths, creates and deletes
// workspaces and waits for that, walks their tree, and points a kubeconfig at one.
package workspace

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

const pollInterval = 50 * time.Millisecond

// Create makes a workspace in parent, and waits until it is ready. kind may be empty, for the parent's default.
func Create(ctx context.Context, parent *client.Workspace, name, kind string, timeout time.Duration) (*tenancyv1.Workspace, error) {
	workspace := &tenancyv1.Workspace{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: tenancyv1.WorkspaceSpec{Type: TypeNamed(kind)}}
	if _, err := parent.Children().Create(ctx, workspace, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("in workspace %s: %w", parent.Path, err)
	}
	return AwaitReady(ctx, parent, name, timeout)
}

// AwaitReady waits until a workspace in parent accepts requests.
func AwaitReady(ctx context.Context, parent *client.Workspace, name string, timeout time.Duration) (*tenancyv1.Workspace, error) {
	var workspace *tenancyv1.Workspace
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (done bool, err error) {
		if workspace, err = parent.Children().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		if workspace.DeletionTimestamp != nil {
			return false, fmt.Errorf("workspace %s:%s is being deleted", parent.Path, name)
		}
		return workspace.Status.Phase == corev1alpha1.PhaseReady, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return nil, fmt.Errorf("workspace %s:%s exists, but is not ready after %s; \"kubectl describe workspace %[2]s\" in its parent tells why", parent.Path, name, timeout)
	}
	return workspace, err
}

// Delete deletes a workspace that was read from parent, with all that it holds, and waits until it is gone.
func Delete(ctx context.Context, parent *client.Workspace, workspace *tenancyv1.Workspace, timeout time.Duration) error {
	children := parent.Children()
	if err := children.Delete(ctx, workspace.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &workspace.UID}}); err != nil {
		return fmt.Errorf("in workspace %s: %w", parent.Path, err)
	}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		current, err := children.Get(ctx, workspace.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return err == nil && current.UID != workspace.UID, err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("workspace %s:%s is still being deleted after %s; \"kubectl describe workspace %[2]s\" in its parent tells why", parent.Path, workspace.Name, timeout)
	}
	return err
}
