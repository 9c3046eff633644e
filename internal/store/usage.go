package store

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/limits"
)

// usage is what one workspace has stored, or how a write changes that.
type usage struct{ objects, bytes, children, definitions int64 }

func usageOf(resource Resource, value []byte) usage {
	u := usage{objects: 1, bytes: int64(len(value))}
	switch resource {
	case ResourceOf(tenancyv1alpha1.Workspaces.GroupResource()):
		u.children = 1
	case Resource{Group: "apiextensions.k8s.io", Name: "customresourcedefinitions"}:
		u.definitions = 1
	}
	return u
}

// with returns the usage with an object added, or taken away if sign is -1. The object may be nil.
func (u usage) with(sign int64, object *Object) usage {
	if object == nil {
		return u
	}
	o := usageOf(object.Resource, object.value)
	return usage{u.objects + sign*o.objects, u.bytes + sign*o.bytes, u.children + sign*o.children, u.definitions + sign*o.definitions}
}

// set stores an object in the cache or removes it, and counts that. It needs the lock held for writing.
func (c *cache) set(object *Object, deleted bool) {
	workspace := object.Key.Workspace
	used := c.usage[workspace]
	if deleted {
		old, _ := c.objects.Delete(object)
		used = used.with(-1, old)
	} else {
		old, _ := c.objects.ReplaceOrInsert(object)
		used = used.with(-1, old).with(1, object)
	}
	if c.usage[workspace] = used; used.objects == 0 {
		delete(c.usage, workspace)
	}
}

// Limit returns the value of a limit in a workspace.
func (s *Store) Limit(workspace string, limit limits.Limit) int64 {
	var annotations map[string]string
	if anchor := s.Get(logicalClusters, anchorKey(workspace)); anchor != nil {
		if meta, err := anchor.Meta(); err == nil {
			annotations = meta.GetAnnotations()
		}
	}
	return s.options.Limits.Of(limit, annotations)
}

// checkRoom refuses a write for which the workspace or etcd has no room. Writes that are under way are not counted.
// The steps of a deletion always pass, since that is how room is made.
func (s *Store) checkRoom(ctx context.Context, resource Resource, key Key, value []byte) error {
	refuse := s.refusal(resource, key, value)
	if refuse == nil {
		return nil
	}
	if old := s.Get(resource, key); old != nil {
		growth := len(value) - len(old.value)
		own := s.options.IsOwn != nil && s.options.IsOwn(ctx)
		if own && growth <= bookkeeping || isDeleted(value) && (own || growth <= 0 || !isDeleted(old.value)) {
			return nil
		}
	}
	return refuse()
}

// bookkeeping is how far the hub may grow an object without room, as to note that a step of a deletion is done.
const bookkeeping = 1 << 10

func isDeleted(value []byte) bool {
	meta := &metav1.PartialObjectMetadata{}
	return unmarshal(value, meta) == nil && meta.DeletionTimestamp != nil
}

func (s *Store) refusal(resource Resource, key Key, value []byte) func() error {
	if s.options.Shortage != nil {
		if shortage := s.options.Shortage(); shortage != "" {
			return func() error { return noRoom(shortage) }
		}
	}
	if isAnchor(resource, key) {
		// That is where a limit is raised.
		return nil
	}
	s.cache.mu.RLock()
	used, growth := s.cache.usage[key.Workspace], usageOf(resource, value).with(-1, s.cache.stored(resource.path(key)))
	s.cache.mu.RUnlock()
	for _, count := range []struct {
		limit        limits.Limit
		used, growth int64
	}{
		{limits.Children, used.children, growth.children},
		{limits.Definitions, used.definitions, growth.definitions},
		{limits.Objects, used.objects, growth.objects},
		{limits.Bytes, used.bytes, growth.bytes},
	} {
		if count.growth <= 0 {
			continue
		}
		if most := s.Limit(key.Workspace, count.limit); count.used+count.growth > most {
			return func() error { return limits.Refusal(count.limit, most) }
		}
	}
	return nil
}

func noRoom(shortage string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusInsufficientStorage, Reason: "InsufficientStorage",
		Message: "the hub is out of space: " + shortage + "; it serves reads and deletions, and takes writes again once there is room",
	}}
}
