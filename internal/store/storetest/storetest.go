// Package storetest gives tests a real store, on an embedded etcd, without the server.
package storetest

import (
	"context"
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/etcd"
)

// T is the part of a test that the writing helpers need. Property tests have it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Open returns an empty store that is closed when the test ends.
func Open(t testing.TB, defaults ...store.Default) *store.Store {
	t.Helper()
	backend, err := etcd.Embed(t.Context(), t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(backend.Close)
	s, err := store.Open(t.Context(), backend.Client, store.Options{Exclusive: true, Defaults: defaults})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Workspace creates an empty workspace and returns its ID.
func Workspace(t T, s *store.Store) string {
	t.Helper()
	id := string(uuid.NewUUID())
	anchor := &corev1alpha1.LogicalCluster{ObjectMeta: metav1.ObjectMeta{Name: corev1alpha1.LogicalClusterName, UID: uuid.NewUUID()}}
	Put(t, s, store.ResourceOf(corev1alpha1.LogicalClusters.GroupResource()), id, anchor)
	return id
}

// Put creates or replaces an object as it is given, and its namespace if that is missing. It waits until
// the cache has them.
func Put(t T, s *store.Store, resource store.Resource, workspace string, object store.Typed) {
	t.Helper()
	namespaces := store.Resource{Name: "namespaces"}
	if name := object.GetNamespace(); name != "" && s.Get(namespaces, store.Key{Workspace: workspace, Name: name}) == nil {
		Put(t, s, namespaces, workspace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, UID: uuid.NewUUID()}})
	}
	value, err := json.Marshal(object)
	if err != nil {
		t.Fatalf("encoding %s: %v", object.GetName(), err)
	}
	key := store.Key{Workspace: workspace, Namespace: object.GetNamespace(), Name: object.GetName()}
	var expected int64
	if current := s.Get(resource, key); current != nil {
		expected = current.Revision
	}
	_, err = s.Put(context.Background(), resource, key, value, expected)
	finish(t, s, key, err)
}

// Delete removes an object if it exists, and waits until the cache has lost it.
func Delete(t T, s *store.Store, resource store.Resource, key store.Key) {
	t.Helper()
	if current := s.Get(resource, key); current != nil {
		_, err := s.Delete(context.Background(), resource, key, current.Revision)
		finish(t, s, key, err)
	}
}

func finish(t T, s *store.Store, key store.Key, err error) {
	t.Helper()
	if err == nil {
		err = s.CatchUp(context.Background())
	}
	if err != nil {
		t.Fatalf("writing %s: %v", key, err)
	}
}
