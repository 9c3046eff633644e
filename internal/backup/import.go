package backup

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// importingAnnotation is on a LogicalCluster from before an import's first write until after its last. No controller
	// runs in the workspace meanwhile, so one that finds it has found an import that failed or was cut off.
	importingAnnotation = "backup.atoll.dev/importing"
	// youth is the age up to which a workspace may be imported into. A failure deletes it.
	youth = time.Hour
)

func anchorOf(workspace string) store.Key {
	return store.Key{Workspace: workspace, Name: corev1alpha1.LogicalClusterName}
}

// importInto writes an exported workspace's objects into the request's. They are not admitted again, which is why
// this is for the hub's administrators.
func (b *Backups) importInto(w http.ResponseWriter, r *http.Request) error {
	if !isHubAdmin(r) {
		return forbidden("only the hub's administrators may import a workspace")
	}
	header, entries, err := archive.Read(r.Body, archive.Export)
	if err == nil && header.Format > store.Format {
		err = fmt.Errorf("it has format %d, and this hub reads formats up to %d", header.Format, store.Format)
	}
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	ctx, workspace := r.Context(), store.WorkspaceFrom(r.Context())
	release := b.runtime.Hold(workspace)
	if release == nil {
		return apierrors.NewBadRequest("another import into this workspace is under way")
	}
	defer release()
	if err := b.mark(ctx, workspace, true); err != nil {
		return err
	}
	if err := b.write(ctx, workspace, entries); err != nil {
		return err
	}
	if err := b.mark(ctx, workspace, false); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(strconv.Itoa(header.Entries)))
	return nil
}

func (b *Backups) mark(ctx context.Context, workspace string, importing bool) error {
	view := b.runtime.View(ctx)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		anchor, exists := b.anchors.Get(view, anchorOf(workspace))
		if !exists || importing && (anchor.Spec.Owner == nil || time.Since(anchor.CreationTimestamp.Time) > youth) {
			return apierrors.NewBadRequest("an import needs a new workspace")
		}
		anchor = anchor.DeepCopy()
		if delete(anchor.Annotations, importingAnnotation); importing {
			anchor.Annotations[importingAnnotation] = "true"
		}
		_, err := b.anchors.Update(view, workspace, anchor)
		return err
	})
}

func (b *Backups) write(ctx context.Context, workspace string, entries iter.Seq2[archive.Entry, error]) error {
	s := b.runtime.Store()
	for entry, err := range entries {
		if err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		resource, key, ok := store.ParsePath(store.KeyPrefix + workspace + "/" + entry.Key)
		if !ok || key.Name == "" || slices.Contains(staying, resource) {
			return apierrors.NewBadRequest(fmt.Sprintf("%q is not the key of an exported object", entry.Key))
		}
		// What a new workspace has of its own gives way.
		for err = store.ErrChanged; errors.Is(err, store.ErrChanged); {
			var present int64
			if object := s.Get(resource, key); object != nil {
				present = object.Revision
			}
			_, err = s.Put(ctx, resource, key, entry.Value, present)
		}
		if err != nil {
			return err
		}
	}
	return s.CatchUp(ctx)
}

func isHalfFilled(anchor *corev1alpha1.LogicalCluster) bool {
	return anchor.Annotations[importingAnnotation] != "" && anchor.Spec.Owner != nil
}

func (b *Backups) undoImport(pass *reconcile.Pass, key store.Key) error {
	anchor, exists := b.anchors.Get(pass, key)
	if !exists || !isHalfFilled(anchor) {
		return nil
	}
	owner := anchor.Spec.Owner
	workspace, exists := b.workspaces.Get(pass, store.Key{Workspace: owner.Cluster, Name: owner.Name})
	if !exists || workspace.UID != owner.UID || workspace.DeletionTimestamp != nil {
		return nil
	}
	return b.workspaces.Delete(pass, owner.Cluster, workspace)
}
