// Package plugins runs upstream's admission plugins for each workspace. They are written for one cluster
// and its informers, so each gets informers that only pretend to run, over what its workspace holds.
//
// The cheap plugins are made for one request. Webhooks and policies are made for one version of a
// workspace's configuration, on first use, and dropped when idle: a change applies to the very next
// request, and a workspace without any pays one look-up.
package plugins

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/atoll-dev/atoll/internal/store"
)

// stillInformer is synced from the start, and sends no events.
type stillInformer struct {
	cache.SharedIndexInformer

	indexer cache.Indexer
}

func (i stillInformer) GetIndexer() cache.Indexer            { return i.indexer }
func (i stillInformer) GetStore() cache.Store                { return i.indexer }
func (stillInformer) HasSynced() bool                        { return true }
func (stillInformer) Run(<-chan struct{})                    {}
func (stillInformer) RunWithContext(context.Context)         {}
func (stillInformer) SetTransform(cache.TransformFunc) error { return nil }

func (stillInformer) AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return stillRegistration{}, nil
}

func (stillInformer) RemoveEventHandler(cache.ResourceEventHandlerRegistration) error { return nil }

type stillRegistration struct {
	cache.ResourceEventHandlerRegistration
}

func (stillRegistration) HasSynced() bool { return true }

// provide makes a factory answer for a kind from an indexer.
func provide(factory informers.SharedInformerFactory, kind runtime.Object, indexer cache.Indexer) {
	factory.InformerFor(kind, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		return stillInformer{indexer: indexer}
	})
}

func newIndexer() cache.Indexer {
	return cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
}

// provideObjects makes a factory answer for a kind with these objects.
func provideObjects[T store.Typed](factory informers.SharedInformerFactory, objects []*store.Object) error {
	indexer := newIndexer()
	for _, object := range objects {
		typed, err := store.Decode[T](object)
		if err == nil {
			err = indexer.Add(typed)
		}
		if err != nil {
			return err
		}
	}
	provide(factory, store.New[T](), indexer)
	return nil
}

// liveNamespaces finds a workspace's namespaces in the store.
type liveNamespaces struct {
	cache.Indexer

	store     *store.Store
	workspace string
}

func (l liveNamespaces) GetByKey(name string) (any, bool, error) {
	object := l.store.Get(store.Resource{Name: "namespaces"}, store.Key{Workspace: l.workspace, Name: name})
	if object == nil {
		return nil, false, nil
	}
	namespace, err := store.Decode[*corev1.Namespace](object)
	return namespace, true, err
}

func (l liveNamespaces) List() []any {
	var namespaces []any
	for _, object := range l.store.List(store.Resource{Name: "namespaces"}, l.workspace, "") {
		if namespace, err := store.Decode[*corev1.Namespace](object); err == nil {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}
