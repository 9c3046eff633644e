package store_test

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

var (
	configMaps = store.Resource{Name: "configmaps"}
	secrets    = store.Resource{Name: "secrets"}
	namespaces = store.Resource{Name: "namespaces"}
)

func configMap(namespace, name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Data:       map[string]string{"value": value},
	}
}

// values returns what some ConfigMaps hold, by namespace and name.
func values(t storetest.T, objects []*store.Object) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, object := range objects {
		decoded, err := store.Decode[*corev1.ConfigMap](object)
		if err != nil {
			t.Fatalf("%v", err)
		}
		found[object.Key.Local()] = decoded.Data["value"]
	}
	return found
}

func reopen(t *testing.T, s *store.Store, defaults ...store.Default) *store.Store {
	t.Helper()
	again, err := store.Open(t.Context(), s.Etcd(), store.Options{Defaults: defaults})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(again.Close)
	return again
}

func TestEqualNamesStayApartAfterAReload(t *testing.T) {
	s := storetest.Open(t)
	workspaces := []string{storetest.Workspace(t, s), storetest.Workspace(t, s), storetest.Workspace(t, s)}
	for _, workspace := range workspaces {
		storetest.Put(t, s, configMaps, workspace, configMap("shop", "same", workspace))
	}
	again := reopen(t, s)
	for _, workspace := range workspaces {
		if got := values(t, again.List(configMaps, workspace, "")); !maps.Equal(got, map[string]string{"shop/same": workspace}) {
			t.Errorf("workspace %s holds %v", workspace, got)
		}
	}
	if again.ID() != s.ID() {
		t.Errorf("the hub's ID changed from %s to %s", s.ID(), again.ID())
	}
}

func TestSyncShowsAnotherProcessesWriteDespiteForeignKeys(t *testing.T) {
	writer := storetest.Open(t)
	reader := reopen(t, writer)
	workspace := storetest.Workspace(t, writer)
	storetest.Put(t, writer, configMaps, workspace, configMap("shop", "a", "new"))
	if _, err := writer.Etcd().Put(t.Context(), "/somebody/else", "x"); err != nil {
		t.Fatal(err)
	}
	if err := reader.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := values(t, reader.List(configMaps, workspace, "shop")); got["shop/a"] != "new" {
		t.Errorf("after Sync the reader holds %v", got)
	}
}

func TestDataOfAnotherFormatIsRefused(t *testing.T) {
	s := storetest.Open(t)
	if _, err := s.Etcd().Put(t.Context(), "/atoll/hub", `{"id":"x","format":99}`); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(t.Context(), s.Etcd(), store.Options{}); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("got %v, want a refusal that names the format", err)
	}
}

func TestAWorkspaceBeginsInOneRevisionAndOnlyOnce(t *testing.T) {
	s := storetest.Open(t)
	roles, key := store.Resource{Name: "roles"}, store.Key{Workspace: "new", Name: "admin"}
	before := s.Revision()
	if err := s.Begin(t.Context(), key.Workspace, []byte("{}"), store.Seed{Resource: roles, Name: key.Name, Value: []byte(`"first"`)}); err != nil {
		t.Fatal(err)
	}
	if err := s.Begin(t.Context(), key.Workspace, []byte("{}"), store.Seed{Resource: roles, Name: key.Name, Value: []byte(`"second"`)}); !errors.Is(err, store.ErrChanged) {
		t.Fatalf("beginning it again: got %v, want ErrChanged", err)
	}
	value, err := s.Get(roles, key).Value()
	if err != nil || string(value) != `"first"` || !s.HasWorkspace(key.Workspace) || s.Revision() != before+1 {
		t.Errorf("the seed is %s (%v), the workspace exists: %t, after %d revisions", value, err, s.HasWorkspace(key.Workspace), s.Revision()-before)
	}
}

func TestNothingOutlivesAPurgedWorkspace(t *testing.T) {
	s := storetest.Open(t)
	doomed, other := storetest.Workspace(t, s), storetest.Workspace(t, s)
	storetest.Put(t, s, configMaps, doomed, configMap("shop", "a", "1"))
	storetest.Put(t, s, configMaps, other, configMap("shop", "a", "1"))
	cursor := s.Follow(configMaps, doomed, s.Revision())
	defer cursor.Close()

	if err := errors.Join(s.Purge(t.Context(), doomed), s.CatchUp(t.Context())); err != nil {
		t.Fatal(err)
	}
	if left := s.Resources(doomed, ""); len(left) > 0 {
		t.Errorf("the workspace still has %v", left)
	}
	if changes, _, err := cursor.Next(); len(changes) != 1 || changes[0].New != nil || !errors.Is(err, io.EOF) {
		t.Errorf("the cursor got %v and %v, want one deletion and its end", changes, err)
	}
	if _, err := s.Put(t.Context(), namespaces, store.Key{Workspace: doomed, Name: "late"}, []byte("{}"), 0); !apierrors.IsForbidden(err) {
		t.Errorf("a late write got %v, want Forbidden", err)
	}
	if len(s.List(configMaps, other, "")) != 1 {
		t.Error("the other workspace lost its object")
	}
}

func TestNothingIsCreatedInANamespaceThatIsGoingOrGone(t *testing.T) {
	s := storetest.Open(t)
	workspace := storetest.Workspace(t, s)
	storetest.Put(t, s, namespaces, workspace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "going", DeletionTimestamp: new(metav1.Now())}})
	create := func(namespace string) error {
		_, err := s.Put(t.Context(), configMaps, store.Key{Workspace: workspace, Namespace: namespace, Name: "a"}, []byte("{}"), 0)
		return err
	}
	if err := create("going"); !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		t.Errorf("in a terminating namespace: %v", err)
	}
	if err := create("gone"); !apierrors.IsNotFound(err) {
		t.Errorf("in a missing namespace: %v", err)
	}
}

func TestResourcesAreThoseWithObjectsInTheNamespace(t *testing.T) {
	s := storetest.Open(t)
	workspace := storetest.Workspace(t, s)
	storetest.Put(t, s, configMaps, workspace, configMap("shop", "a", ""))
	storetest.Put(t, s, secrets, workspace, configMap("shop-2", "a", ""))
	if got := s.Resources(workspace, "shop"); !slices.Equal(got, []store.Resource{configMaps}) {
		t.Errorf("got %v", got)
	}
}

func TestARevisionFromBeforeTheLoadOrTheWorkspaceHasExpired(t *testing.T) {
	s := storetest.Open(t)
	early := s.Revision()
	workspace := storetest.Workspace(t, s)
	storetest.Put(t, s, configMaps, workspace, configMap("shop", "a", "1"))
	beforeLoad := s.Revision()
	storetest.Put(t, s, configMaps, workspace, configMap("shop", "a", "2"))

	for reason, cursor := range map[string]*store.Cursor{
		"before the workspace": s.Follow(configMaps, workspace, early),
		"before the load":      reopen(t, s).Follow(configMaps, workspace, beforeLoad),
	} {
		if _, _, err := cursor.Next(); !errors.Is(err, store.ErrExpired) {
			t.Errorf("%s: got %v", reason, err)
		}
		cursor.Close()
	}
}

// Whatever happens to objects, defaults and namespaces, a list at an earlier revision is what a list
// gave then, and that list plus the changes since is what a list gives now.
func TestSnapshotsAndChangesAgreeWithLists(t *testing.T) {
	s := storetest.Open(t, testDefaults()...)
	rapid.Check(t, func(t *rapid.T) {
		workspace := storetest.Workspace(t, s)
		lists := map[int64]map[string]string{}
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			lists[s.Revision()] = values(t, s.List(configMaps, workspace, ""))
			randomWrite(t, s, workspace)
		}
		now := values(t, s.List(configMaps, workspace, ""))
		for revision, then := range lists {
			snapshot, _, err := s.Snapshot(configMaps, store.Key{Workspace: workspace}, revision)
			if got := values(t, snapshot); err != nil || !maps.Equal(got, then) {
				t.Fatalf("at %d: got %v, %v; want %v", revision, got, err, then)
			}
			if got := replay(t, s, workspace, revision, then); !maps.Equal(got, now) {
				t.Fatalf("from %d: got %v, want %v", revision, got, now)
			}
		}
	})
}

func randomWrite(t *rapid.T, s *store.Store, workspace string) {
	key := store.Key{
		Workspace: workspace,
		Namespace: rapid.SampledFrom([]string{"default", "shop"}).Draw(t, "namespace"),
		Name:      rapid.SampledFrom([]string{"a", "everywhere"}).Draw(t, "name"),
	}
	switch rapid.IntRange(0, 2).Draw(t, "write") {
	case 0:
		storetest.Put(t, s, configMaps, workspace, configMap(key.Namespace, key.Name, rapid.StringMatching("[a-z]").Draw(t, "value")))
	case 1:
		storetest.Delete(t, s, configMaps, key)
	case 2:
		if len(s.Resources(workspace, "shop")) == 0 {
			storetest.Delete(t, s, namespaces, store.Key{Workspace: workspace, Name: "shop"})
		}
	}
}

func replay(t *rapid.T, s *store.Store, workspace string, after int64, state map[string]string) map[string]string {
	cursor := s.Follow(configMaps, workspace, after)
	defer cursor.Close()
	changes, _, err := cursor.Next()
	if err != nil {
		t.Fatal(err)
	}
	state = maps.Clone(state)
	for _, change := range changes {
		if change.New == nil {
			delete(state, change.Old.Key.Local())
		} else {
			maps.Copy(state, values(t, []*store.Object{change.New}))
		}
	}
	return state
}
