package catalog

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// DeleteAll deletes the objects of a resource whose definition or binding is going. It does so through the API, so
// that finalizers hold, unless nothing serves them.
func (c *Catalog) DeleteAll(pass *reconcile.Pass, workspace string, resource store.Resource, objects []*store.Object) error {
	kind, served := c.KindAt(pass, workspace, resource)
	if !served {
		return pass.Discard(objects)
	}
	namespaces := sets.New[string]()
	for _, object := range objects {
		meta, err := object.Meta()
		if err != nil {
			return err
		}
		if meta.GetDeletionTimestamp() == nil {
			namespaces.Insert(object.Key.Namespace)
		}
	}
	for _, namespace := range sets.List(namespaces) {
		if err := pass.Delete(kind.GroupVersionResource(), store.Key{Workspace: workspace, Namespace: namespace}, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}
