// Package directory finds workspaces by path or by ID. Whatever crosses workspaces starts here.
package directory

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Separator joins the names in a path.
const Separator = ":"

var validPath = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(:[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$`)

// IsPath reports whether text has the form of a path: DNS labels joined by colons.
func IsPath(text string) bool { return validPath.MatchString(text) }

// HomePrefix starts the path of a user's home workspace, which has no parent.
const HomePrefix = "user"

// HomeID returns the ID of the workspace at user:NAME. The name alone does not tell it.
func (d *Directory) HomeID(name string) string {
	sum := sha256.Sum256([]byte(d.hubID + name))
	return "home" + hex.EncodeToString(sum[:16])
}

// Directory looks up workspaces.
type Directory struct {
	Workspaces      *reconcile.Stored[*tenancyv1alpha1.Workspace]
	LogicalClusters *reconcile.Stored[*corev1alpha1.LogicalCluster]

	hubID string
}

// New returns the directory of a runtime's store.
func New(runtime *reconcile.Runtime) *Directory {
	return &Directory{
		Workspaces:      reconcile.NewStored[*tenancyv1alpha1.Workspace](runtime, tenancyv1alpha1.Workspaces),
		LogicalClusters: reconcile.NewStored[*corev1alpha1.LogicalCluster](runtime, corev1alpha1.LogicalClusters),
		hubID:           runtime.Store().ID(),
	}
}

// Resolve returns the ID of the workspace at a path, and whether it exists. The path starts with an ID,
// which is usually root, or with user:NAME for a home. The cost depends on its depth alone.
func (d *Directory) Resolve(pass *reconcile.Pass, path string) (string, bool) {
	names := strings.Split(path, Separator)
	id, names := names[0], names[1:]
	if id == HomePrefix && len(names) > 0 {
		id, names = d.HomeID(names[0]), names[1:]
	}
	for _, name := range names {
		child, ok := d.Workspaces.Get(pass, store.Key{Workspace: id, Name: name})
		if !ok {
			return "", false
		}
		id = child.Spec.Cluster
	}
	if _, exists := d.Describe(pass, id); !exists {
		return "", false
	}
	return id, true
}

// Describe returns the LogicalCluster of a workspace, and whether the workspace exists.
func (d *Directory) Describe(pass *reconcile.Pass, id string) (*corev1alpha1.LogicalCluster, bool) {
	return d.LogicalClusters.Get(pass, store.Key{Workspace: id, Name: corev1alpha1.LogicalClusterName})
}

// PathOf returns the full path of a workspace, or "" if it does not exist.
func (d *Directory) PathOf(pass *reconcile.Pass, id string) string {
	if cluster, ok := d.Describe(pass, id); ok {
		return cluster.Annotations[corev1alpha1.PathAnnotation]
	}
	return ""
}
