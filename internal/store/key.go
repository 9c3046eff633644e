package store

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
)

const (
	// KeyPrefix starts every key that a hub keeps in etcd.
	KeyPrefix = "/atoll/"
	// coreGroup stands in keys for the API group whose name is empty.
	coreGroup = "core"
)

// Resource names a collection of stored objects.
type Resource struct {
	Group string
	Name  string
	// Identity keeps apart resources that share a group and a name. It is empty for built-in kinds.
	Identity string
}

// ResourceOf returns where the objects of a built-in resource are stored.
func ResourceOf(resource schema.GroupResource) Resource {
	return Resource{Group: resource.Group, Name: resource.Resource}
}

// GroupResource returns the resource's name in the API.
func (r Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Name}
}

var (
	logicalClusters = ResourceOf(corev1alpha1.LogicalClusters.GroupResource())
	namespaces      = Resource{Name: "namespaces"}
)

// Key names one object of a resource.
type Key struct {
	// Workspace is the workspace's ID, never its path.
	Workspace string
	Namespace string
	Name      string
}

// String returns the key as workspace/namespace/name.
func (k Key) String() string { return k.Workspace + "/" + k.Local() }

// Local returns the key within its workspace: namespace/name, or the name alone.
func (k Key) Local() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// anchorKey names the LogicalCluster by which a workspace exists.
func anchorKey(workspace string) Key {
	return Key{Workspace: workspace, Name: corev1alpha1.LogicalClusterName}
}

func workspacePrefix(workspace string) string { return KeyPrefix + workspace + "/" }

// Prefix returns what the etcd keys of the resource start with in a workspace, or in one namespace of it.
func (r Resource) Prefix(workspace, namespace string) string {
	return r.path(Key{Workspace: workspace, Namespace: namespace})
}

func (r Resource) path(key Key) string {
	group, name := r.Group, r.Name
	if group == "" {
		group = coreGroup
	}
	if r.Identity != "" {
		name += ":" + r.Identity
	}
	return workspacePrefix(key.Workspace) + group + "/" + name + "/" + key.Local()
}

// ParsePath splits an etcd key, or a prefix that Resource.Prefix returned, into its parts.
func ParsePath(path string) (Resource, Key, bool) {
	parts := strings.SplitN(strings.TrimPrefix(path, KeyPrefix), "/", 5)
	if len(parts) < 4 {
		return Resource{}, Key{}, false
	}
	var resource Resource
	if parts[1] != coreGroup {
		resource.Group = parts[1]
	}
	resource.Name, resource.Identity, _ = strings.Cut(parts[2], ":")
	key := Key{Workspace: parts[0], Name: parts[len(parts)-1]}
	if len(parts) == 5 {
		key.Namespace = parts[3]
	}
	return resource, key, true
}

type workspaceKey struct{}

// WithWorkspace returns a context for requests to the workspace with this ID.
func WithWorkspace(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, workspaceKey{}, id)
}

// WorkspaceFrom returns the ID of the workspace that a request is for, or "" if there is none.
func WorkspaceFrom(ctx context.Context) string {
	id, _ := ctx.Value(workspaceKey{}).(string)
	return id
}
