package registry

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/store"
)

// Visit is how a request from outside a workspace meets one resource there. Each object that it reads says which
// workspace it is from, and it reads and writes only those that match.
type Visit struct {
	Resource store.Resource
	Labels   labels.Selector
}

type visitKey struct{}

// WithVisit returns the context of a request that makes a visit.
func WithVisit(ctx context.Context, visit Visit) context.Context {
	return context.WithValue(ctx, visitKey{}, visit)
}

func (v Visit) matches(object metav1.Object) bool {
	return v.Labels.Matches(labels.Set(object.GetLabels()))
}

func (v Visit) check(object metav1.Object) error {
	if v.matches(object) {
		return nil
	}
	return apierrors.NewForbidden(v.Resource.GroupResource(), object.GetName(), fmt.Errorf("only objects with the labels %q are open to this virtual workspace: access denied", v.Labels))
}

// stamp says in an object which workspace it is from, whatever it said.
func stamp(object runtime.Object, workspace string) {
	accessor := object.(metav1.Object)
	accessor.SetAnnotations(labels.Merge(accessor.GetAnnotations(), labels.Set{corev1alpha1.ClusterAnnotation: workspace}))
}

// visitedStorage holds the requests that make a visit to it, and passes all others on as they are. The checks are
// made on the very versions that are read and written, so no change of labels can slip between.
type visitedStorage struct{ *scopedStorage }

func (s visitedStorage) visit(ctx context.Context) (Visit, bool) {
	visit, ok := ctx.Value(visitKey{}).(Visit)
	return visit, ok && visit.Resource == s.resource
}

func (s visitedStorage) Get(ctx context.Context, key string, options storage.GetOptions, out runtime.Object) error {
	err := s.scopedStorage.Get(ctx, key, options, out)
	visit, visited := s.visit(ctx)
	if !visited || err != nil {
		return err
	}
	if !visit.matches(out.(metav1.Object)) {
		return storage.NewKeyNotFoundError(key, 0)
	}
	stamp(out, store.WorkspaceFrom(ctx))
	return nil
}

func (s visitedStorage) GetList(ctx context.Context, key string, options storage.ListOptions, out runtime.Object) error {
	visit, visited := s.visit(ctx)
	if !visited {
		return s.scopedStorage.GetList(ctx, key, options, out)
	}
	requirements, _ := visit.Labels.Requirements()
	options.Predicate.Label = options.Predicate.Label.Add(requirements...)
	if err := s.scopedStorage.GetList(ctx, key, options, out); err != nil {
		return err
	}
	return meta.EachListItem(out, func(item runtime.Object) error {
		if custom, ok := item.(*unstructured.Unstructured); ok {
			// The list's copy is shallow, which for these covers no field.
			*custom = *custom.DeepCopy()
		}
		stamp(item, store.WorkspaceFrom(ctx))
		return nil
	})
}

func (s visitedStorage) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	visit, visited := s.visit(ctx)
	if !visited {
		return s.scopedStorage.Create(ctx, key, object, out, ttl)
	}
	if err := visit.check(object.(metav1.Object)); err != nil {
		return err
	}
	return stamped(ctx, out, s.scopedStorage.Create(ctx, key, object, out, ttl))
}

func (s visitedStorage) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, cached runtime.Object, options storage.DeleteOptions,
) error {
	visit, visited := s.visit(ctx)
	if !visited {
		return s.scopedStorage.Delete(ctx, key, out, preconditions, validate, cached, options)
	}
	checked := func(ctx context.Context, object runtime.Object) error {
		if err := visit.check(object.(metav1.Object)); err != nil {
			return err
		}
		return validate(ctx, object)
	}
	return stamped(ctx, out, s.scopedStorage.Delete(ctx, key, out, preconditions, checked, nil, options))
}

func (s visitedStorage) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, cached runtime.Object,
) error {
	visit, visited := s.visit(ctx)
	if !visited {
		return s.scopedStorage.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, update, cached)
	}
	checked := func(current runtime.Object, about storage.ResponseMeta) (runtime.Object, *uint64, error) {
		old := current.(metav1.Object)
		_, keepsStamp := old.GetAnnotations()[corev1alpha1.ClusterAnnotation]
		exists := about.ResourceVersion != 0
		if exists {
			if err := visit.check(old); err != nil {
				return nil, nil, err
			}
			// The update starts from what the visitor read, so sending that back changes nothing.
			stamp(current, store.WorkspaceFrom(ctx))
		}
		updated, ttl, err := update(current, about)
		if err != nil {
			return nil, nil, err
		}
		result := updated.(metav1.Object)
		if exists && !keepsStamp {
			annotations := result.GetAnnotations()
			if delete(annotations, corev1alpha1.ClusterAnnotation); len(annotations) == 0 {
				annotations = nil
			}
			result.SetAnnotations(annotations)
		}
		return updated, ttl, visit.check(result)
	}
	return stamped(ctx, out, s.scopedStorage.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions, checked, nil))
}

func stamped(ctx context.Context, out runtime.Object, err error) error {
	if err == nil {
		stamp(out, store.WorkspaceFrom(ctx))
	}
	return err
}
