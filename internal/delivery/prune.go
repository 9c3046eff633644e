package delivery

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// prune deletes or orphans a leftover. Its going from the watch is what marks the work as done.
func (e *Engine) prune(pass *reconcile.Pass, c Copy) error {
	l, _ := e.leftovers.rows.Get(pass, c)
	m, _ := e.members.Get(pass, c.Cluster)
	if due := l.fate == Orphan || l.fate == Delete && l.live.DeletionTimestamp == nil; !due || !m.Reachable {
		return nil
	}
	if why, unknown := e.heldBecause(pass, c, l.live); why != "" || unknown != nil {
		return nil
	}
	if err := pass.Confirm(c.Cluster.Workspace); err != nil {
		return err
	}
	var err error
	api := client{ctx: pass, member: m, kind: l.kind, namespace: c.Object.Namespace}
	if l.fate == Delete {
		err = api.delete(l.live)
	} else {
		_, err = api.patchMetadata(l.live, map[string]any{"labels": map[string]any{stamp.HubLabel: nil, stamp.WorkspaceLabel: nil, stamp.FederatedLabel: nil}})
	}
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	if failure := explain(c.Object.GroupKind, err); failure.state == Refused {
		e.leftovers.refusals.Put(pass, c, "is no longer wanted, but its removal "+failure.message)
	}
	return reconcile.Quiet(err)
}
