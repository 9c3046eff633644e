package member_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

func labelled(namespace, name, team string, version int) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": %q, "name": %q, "labels": {"team": %q}, "resourceVersion": "%d"}}`,
		namespace, name, team, version)
}

func TestTeamsShareOneWatchAndEachReadsOnlyItsOwnObjectsInItsScope(t *testing.T) {
	var lists atomic.Int32
	events := make(chan string)
	owner := connect(t, newEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path != "/api/v1/configmaps":
			cluster("id", "s3cret")(w, r)
		case !r.URL.Query().Has("watch"):
			lists.Add(1)
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "ConfigMapList", "metadata": {"resourceVersion": "10"}, "items": [%s, %s, %s, %s]}`,
				labelled("a1", "x", "a", 1), labelled("a2", "y", "a", 2), labelled("a1", "forged", "b", 3), labelled("b1", "z", "b", 4))
		default:
			for http.NewResponseController(w).Flush() == nil {
				select {
				case event := <-events:
					fmt.Fprintln(w, event)
				case <-r.Context().Done():
					return
				}
			}
		}
	}).address(), loopback)
	<-owner.changes
	owner.Expect("id")

	r := reconcile.New(storetest.Open(t), nil)
	members := member.NewTable(r)
	objects := member.NewObjects(r, members)
	queryOf := func(team string) member.Query {
		kind := member.Kind{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}, Resource: "configmaps"}
		return member.Query{Cluster: store.Key{Workspace: team, Name: "eu"}, Kind: kind, Own: "team=" + team}
	}
	grant := func(team string, namespaces ...string) {
		scope := &member.Scope{Lender: store.Key{Workspace: "org", Name: "eu"}, Namespaces: namespaces}
		members.Set(queryOf(team).Cluster, member.Member{ID: "id", Connection: owner.As(team), Reachable: true, Scope: scope})
	}
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "reader", Run: func(pass *reconcile.Pass, key store.Key) error {
		objects.Need(pass, queryOf(key.Workspace), key)
		return nil
	}}, members)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	defer running.Wait()
	defer cancel()
	sees := func(team, want string) {
		t.Helper()
		var names []string
		var listErr error
		if err := wait.PollUntilContextTimeout(ctx, time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			listed, err := objects.List(r.View(ctx), queryOf(team), "")
			names, listErr = nil, err
			for _, object := range listed {
				names = append(names, object.Name)
			}
			slices.Sort(names)
			return err == nil && strings.Join(names, " ") == want, nil
		}); err != nil {
			t.Fatalf("team %s sees %v (%v), want %s", team, names, listErr, want)
		}
	}

	grant("a", "a1")
	grant("b", "b1")
	sees("a", "x")
	sees("b", "z")
	if _, err := objects.Get(r.View(ctx), member.ObjectKey{Query: queryOf("b"), Namespace: "a1", Name: "forged"}); !errors.Is(err, member.ErrOutOfScope) {
		t.Errorf("a read in another team's namespace gave %v", err)
	}
	grant("a", "a1", "a2")
	if _, err := objects.Get(r.View(ctx), member.ObjectKey{Query: queryOf("a"), Namespace: "a2", Name: "y"}); errors.Is(err, member.ErrOutOfScope) {
		t.Errorf("a read in a namespace that the team has just got gave %v", err)
	}
	sees("a", "x y")
	events <- fmt.Sprintf(`{"type": "MODIFIED", "object": %s}`, labelled("a1", "x", "b", 11))
	sees("a", "y")
	grant("a", "a1")
	sees("a", "")
	members.Delete(queryOf("a").Cluster)
	events <- fmt.Sprintf(`{"type": "ADDED", "object": %s}`, labelled("b1", "new", "b", 12))
	sees("b", "new z")
	if lists.Load() != 1 {
		t.Errorf("the member was asked for %d lists", lists.Load())
	}
}
