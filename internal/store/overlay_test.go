package store_test

import (
	"errors"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

func testDefaults() []store.Default {
	return []store.Default{
		{Resource: namespaces, Object: &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: "default"}}},
		{Resource: configMaps, Object: configMap(store.EveryNamespace, "everywhere", "default")},
	}
}

func uidOf(t *testing.T, object *store.Object) types.UID {
	t.Helper()
	meta, err := object.Meta()
	if err != nil {
		t.Fatal(err)
	}
	return meta.GetUID()
}

func TestDefaultsAreSeenButNotStored(t *testing.T) {
	s := storetest.Open(t, testDefaults()...)
	workspace := storetest.Workspace(t, s)
	storetest.Put(t, s, namespaces, workspace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	storetest.Put(t, s, namespaces, workspace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "going", DeletionTimestamp: new(metav1.Now())}})

	want := map[string]string{"default/everywhere": "default", "shop/everywhere": "default"}
	if got := values(t, s.List(configMaps, workspace, "")); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if stored := s.Resources(workspace, "shop"); len(stored) > 0 {
		t.Errorf("the namespace stores %v", stored)
	}
	if objects := s.List(configMaps, "no-such-workspace", ""); len(objects) > 0 {
		t.Errorf("a workspace that does not exist has %d defaults", len(objects))
	}
}

func TestADefaultsIdentityIsStableAndItsOwn(t *testing.T) {
	s := storetest.Open(t, testDefaults()...)
	key := store.Key{Workspace: storetest.Workspace(t, s), Namespace: "default", Name: "everywhere"}
	elsewhere := store.Key{Workspace: storetest.Workspace(t, s), Namespace: "default", Name: "everywhere"}
	first := s.Get(configMaps, key)

	namespace, err := store.Decode[*corev1.Namespace](s.Get(namespaces, store.Key{Workspace: key.Workspace, Name: "default"}))
	if err != nil {
		t.Fatal(err)
	}
	storetest.Put(t, s, namespaces, key.Workspace, namespace)

	if later := reopen(t, s, testDefaults()...).Get(configMaps, key); uidOf(t, later) != uidOf(t, first) || later.Revision != first.Revision {
		t.Errorf("after an edit of its namespace and a reload it is %s at %d, and was %s at %d", uidOf(t, later), later.Revision, uidOf(t, first), first.Revision)
	}
	if uidOf(t, s.Get(configMaps, elsewhere)) == uidOf(t, first) {
		t.Error("two workspaces' defaults share a UID")
	}
}

func TestADefaultIsWrittenLikeAnyObject(t *testing.T) {
	s := storetest.Open(t, testDefaults()...)
	key := store.Key{Workspace: storetest.Workspace(t, s), Namespace: "default", Name: "everywhere"}
	computed := s.Get(configMaps, key)
	for reason, expected := range map[string]int64{"a creation": 0, "a stale update": computed.Revision - 1} {
		if _, err := s.Put(t.Context(), configMaps, key, []byte("{}"), expected); !errors.Is(err, store.ErrChanged) {
			t.Errorf("%s got %v", reason, err)
		}
	}
	storetest.Put(t, s, configMaps, key.Workspace, configMap("default", "everywhere", "edited"))
	if got := values(t, s.List(configMaps, key.Workspace, "")); !maps.Equal(got, map[string]string{"default/everywhere": "edited"}) {
		t.Errorf("after an edit: %v", got)
	}
	if _, err := s.Put(t.Context(), configMaps, key, []byte("{}"), computed.Revision); !errors.Is(err, store.ErrChanged) {
		t.Errorf("a second update of the same version got %v", err)
	}
}

func TestADeletedDefaultIsMadeAnew(t *testing.T) {
	s := storetest.Open(t, testDefaults()...)
	key := store.Key{Workspace: storetest.Workspace(t, s), Namespace: "default", Name: "everywhere"}
	cursor := s.Follow(configMaps, key.Workspace, s.Revision())
	defer cursor.Close()
	storetest.Delete(t, s, configMaps, key)

	changes, _, err := cursor.Next()
	if err != nil || len(changes) != 1 || !s.Replaced(changes[0]) {
		t.Fatalf("got %v, %v; want one replacement", changes, err)
	}
	if got := values(t, s.List(configMaps, key.Workspace, "")); got["default/everywhere"] != "default" {
		t.Errorf("the new one holds %v", got)
	}
}
