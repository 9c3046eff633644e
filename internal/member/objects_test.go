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

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

// scripted is a member with one ConfigMap, a, whose watch sends what a test tells it to, and a
// controller that reads it.
type scripted struct {
	t       *testing.T
	objects *member.Objects
	members *member.Table
	query   member.Query
	// refusal is the status code of lists and watches, unless it is 0.
	refusal atomic.Int32
	events  chan string
	// seen gets what each run of the controller read.
	seen chan string
}

func configMap(version string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "resourceVersion": %q}}`, version)
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case !strings.HasSuffix(r.URL.Path, "/configmaps"):
		cluster("id", "s3cret")(w, r)
	case s.refusal.Load() != 0:
		w.WriteHeader(int(s.refusal.Load()))
	case !r.URL.Query().Has("watch"):
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "ConfigMapList", "metadata": {"resourceVersion": "10"}, "items": [%s]}`, configMap("5"))
	default:
		for http.NewResponseController(w).Flush() == nil {
			select {
			case event := <-s.events:
				fmt.Fprintln(w, event)
				if strings.Contains(event, "ERROR") {
					return
				}
			case <-r.Context().Done():
				return
			}
		}
	}
}

func newScripted(t *testing.T) *scripted {
	r := reconcile.New(storetest.Open(t), nil)
	s := &scripted{t: t, members: member.NewTable(r), events: make(chan string), seen: make(chan string, 100)}
	s.objects = member.NewObjects(r, s.members)
	s.query = member.Query{
		Cluster: store.Key{Name: "eu"}, KeepDeleted: true,
		Kind: member.Kind{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}, Resource: "configmaps"},
	}
	connection := connect(t, newEndpoint(t, s.ServeHTTP).address(), loopback)
	<-connection.changes
	connection.Expect("id")
	s.members.Set(s.query.Cluster, member.Member{ID: "id", Connection: connection.Connection, Reachable: true})
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "reader", Run: s.read}, s.members)

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	s.await("version 5")
	return s
}

func (s *scripted) read(pass *reconcile.Pass, key store.Key) error {
	s.objects.Need(pass, s.query, key)
	a := member.ObjectKey{Query: s.query, Name: "a"}
	switch object, err := s.objects.Get(pass, a); {
	case apierrors.IsForbidden(err):
		s.seen <- "forbidden"
	case errors.Is(err, member.ErrNotServed):
		s.seen <- "not served"
	case err != nil:
		s.seen <- "unknown"
	case object != nil:
		s.seen <- "version " + object.ResourceVersion
	case s.objects.Deleted(pass, a) != nil:
		s.seen <- "deleted"
	default:
		s.seen <- "absent"
	}
	return nil
}

// await waits for a reading. On the way it accepts only those that claim nothing, or are given.
func (s *scripted) await(want string, allowed ...string) {
	s.t.Helper()
	for got := range s.seen {
		if got == want {
			return
		}
		if got != "unknown" && !slices.Contains(allowed, got) {
			s.t.Fatalf("read %q while waiting for %q", got, want)
		}
	}
}

func (s *scripted) send(event, version string) {
	s.events <- fmt.Sprintf(`{"type": %q, "object": %s}`, event, configMap(version))
}

func TestObjectsThatCannotBeWatchedAreUnknownAndNeverAbsent(t *testing.T) {
	s := newScripted(t)
	s.send("BOOKMARK", "11") // This returns once the watch is open.
	s.refusal.Store(http.StatusForbidden)
	s.events <- `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "code": 410}}`
	s.await("forbidden", "version 5")
	s.refusal.Store(http.StatusNotFound)
	s.await("not served", "forbidden")
	s.refusal.Store(0)
	s.await("version 5", "not served")

	s.members.Set(s.query.Cluster, member.Member{ID: "id"})
	s.await("unknown", "version 5")
}

func TestAWriteIsSeenBeforeTheWatchAndNotUndoneByIt(t *testing.T) {
	s := newScripted(t)
	written := func(version string) {
		s.objects.Written(s.query, &member.Object{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: version}})
	}
	written("12")
	s.await("version 12", "version 5")
	s.send("MODIFIED", "11")
	s.send("DELETED", "14")
	s.await("deleted", "version 12")

	// The answer to a write may also come after the news of the object's deletion.
	written("13")
	s.send("ADDED", "15")
	s.await("version 15", "deleted")
}
