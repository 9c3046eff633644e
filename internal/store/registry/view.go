package registry

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
)

// listView lists a view as it is now, in one page.
func (s *scopedStorage) listView(ctx context.Context, key string, options storage.ListOptions, out runtime.Object) error {
	within, err := s.rangeOf(ctx, key, options)
	if err != nil {
		return err
	}
	requested, err := s.Versioner().ParseResourceVersion(options.ResourceVersion)
	if err != nil {
		return err
	}
	stored, revision, err := s.snapshot(ctx, within, requested)
	if err != nil {
		return err
	}
	if options.ResourceVersionMatch == metav1.ResourceVersionMatchExact && requested != uint64(revision) {
		return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", requested, revision))
	}
	from := selection{storage: s, within: within, predicate: options.Predicate}
	var items []runtime.Object
	for _, object := range stored {
		item, err := from.selected(object, object.Revision)
		if err != nil {
			return err
		}
		if item != nil {
			items = append(items, item.object)
		}
	}
	if err := meta.SetList(out, items); err != nil {
		return err
	}
	return s.Versioner().UpdateList(out, uint64(revision), "", nil)
}
