package catalog

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

// Remote is a group version that another server serves in a workspace. The hub stores none of its objects.
type Remote struct {
	schema.GroupVersion
	GroupPriority, VersionPriority int32
	// Problem says why the server's resources are not known now. It is empty if they are.
	Problem   string
	Resources []metav1.APIResource
	// OpenAPI changes with the server's OpenAPI v3 document of the version, and is empty if it has none.
	OpenAPI string
}

// AddRemotes says how to find a workspace's remote group versions. It must be called before the controllers run.
func (c *Catalog) AddRemotes(list func(pass *reconcile.Pass, workspace string) []Remote) {
	c.remotes = list
}

// Remotes returns the group versions that other servers serve in a workspace, reachable or not.
func (c *Catalog) Remotes(pass *reconcile.Pass, workspace string) []Remote {
	return c.remotes(pass, workspace)
}
