package grants

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/store"
)

// allChildren ends a path that stands for the children of a workspace.
const allChildren = directory.Separator + "*"

// team is a workspace that may be granted something.
type team struct {
	id, path, name string
	// labels are those of its Workspace, which is in its parent.
	labels map[string]string
	// ancestors are IDs, the parent's first.
	ancestors []string
}

// grantee is a workspace that a grant selects.
type grantee struct {
	grant     store.Key
	workspace string
}

// team returns a workspace, and whether it has a parent and is not being deleted.
func (f *Feature) team(pass *reconcile.Pass, id string) (team, bool) {
	cluster, exists := f.directory.Describe(pass, id)
	if !exists || cluster.DeletionTimestamp != nil || cluster.Spec.Owner == nil {
		return team{}, false
	}
	workspace, exists := f.directory.Workspaces.Get(pass, store.Key{Workspace: cluster.Spec.Owner.Cluster, Name: cluster.Spec.Owner.Name})
	if !exists || workspace.DeletionTimestamp != nil || workspace.Spec.Cluster != id {
		return team{}, false
	}
	t := team{id: id, path: cluster.Annotations[corev1alpha1.PathAnnotation], name: workspace.Name, labels: workspace.Labels}
	for exists && cluster.Spec.Owner != nil {
		t.ancestors = append(t.ancestors, cluster.Spec.Owner.Cluster)
		cluster, exists = f.directory.Describe(pass, cluster.Spec.Owner.Cluster)
	}
	return t, true
}

// isSelectedBy reports whether all of a grant's terms hold for a team. An invalid selector matches none.
func (t team) isSelectedBy(terms fleetv1.WorkspaceTerms) bool {
	siblings := strings.TrimSuffix(t.path, directory.Separator+t.name) + allChildren
	if len(terms.Paths) > 0 && !slices.Contains(terms.Paths, t.path) && !slices.Contains(terms.Paths, siblings) {
		return false
	}
	if terms.LabelSelector == nil {
		return len(terms.Paths) > 0
	}
	selector, err := metav1.LabelSelectorAsSelector(terms.LabelSelector)
	return err == nil && selector.Matches(labels.Set(t.labels))
}

// deriveGrantees finds the workspaces whose loans are worth working out, so that all others cost nothing.
func (f *Feature) deriveGrantees(pass *reconcile.Pass, key store.Key) error {
	grant, exists := f.grants.Get(pass, key)
	if !exists || grant.DeletionTimestamp != nil {
		return nil
	}
	for _, id := range f.candidates(pass, key.Workspace, grant.Spec.Workspaces.Paths) {
		if t, ok := f.team(pass, id); ok && slices.Contains(t.ancestors, key.Workspace) && t.isSelectedBy(grant.Spec.Workspaces) {
			f.grantees.Put(pass, grantee{key, id}, struct{}{})
		}
	}
	return nil
}

// candidates returns the workspaces at some paths or, without any, all below the owner.
func (f *Feature) candidates(pass *reconcile.Pass, owner string, paths []string) []string {
	var ids []string
	if len(paths) == 0 {
		ids = f.children(pass, owner)
		for i := 0; i < len(ids); i++ {
			ids = append(ids, f.children(pass, ids[i])...)
		}
	}
	for _, path := range paths {
		path, children := strings.CutSuffix(path, allChildren)
		switch id, exists := f.directory.Resolve(pass, path); {
		case exists && children:
			ids = append(ids, f.children(pass, id)...)
		case exists:
			ids = append(ids, id)
		}
	}
	return ids
}

func (f *Feature) children(pass *reconcile.Pass, parent string) []string {
	var ids []string
	for _, child := range f.directory.Workspaces.List(pass, parent, "") {
		if child.Spec.Cluster != "" {
			ids = append(ids, child.Spec.Cluster)
		}
	}
	return ids
}
