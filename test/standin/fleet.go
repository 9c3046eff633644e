// Package standin is many members in one process, for fleets too large to run on real API servers.
//
// A member speaks HTTP/2 over TLS and holds namespaces and ConfigMaps in memory. It lists, watches and applies
// them as kube-apiserver does, with preconditions, field managers and protobuf. It validates nothing, merges
// nothing and deletes nothing, so what it shows is the hub's cost and the number of its requests.
package standin

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

// Fleet is some members behind one loopback port.
type Fleet struct {
	Members Members
	server  *httptest.Server
}

// Members are some of a fleet's.
type Members []*Member

// Start starts a fleet of empty members.
func Start(size int) *Fleet {
	f := &Fleet{}
	for range size {
		f.Members = append(f.Members, newMember())
	}
	routes := http.NewServeMux()
	for pattern, serve := range map[string]func(*Member, http.ResponseWriter, *http.Request){
		"GET /{member}/version":                                           (*Member).version,
		"GET /{member}/api/v1/{resource}":                                 (*Member).listOrWatch,
		"GET /{member}/api/v1/namespaces/{namespace}/{resource}":          (*Member).listOrWatch,
		"GET /{member}/api/v1/{resource}/{name}":                          (*Member).get,
		"GET /{member}/api/v1/namespaces/{namespace}/{resource}/{name}":   (*Member).get,
		"PATCH /{member}/api/v1/{resource}/{name}":                        (*Member).apply,
		"PATCH /{member}/api/v1/namespaces/{namespace}/{resource}/{name}": (*Member).apply,
		"/{member}/": (*Member).refuse,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if i, err := strconv.Atoi(r.PathValue("member")); err != nil || i < 0 || i >= size {
				http.NotFound(w, r)
			} else if f.Members[i].answers(r) {
				serve(f.Members[i], w, r)
			}
		})
	}
	f.server = httptest.NewUnstartedServer(routes)
	f.server.EnableHTTP2, f.server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	f.server.StartTLS()
	return f
}

// Close ends the fleet, and every request to it.
func (f *Fleet) Close() {
	_ = f.server.Config.Close() // fails only if the listener is closed already
	f.server.Close()
}

// Endpoint returns the URL of the member with an index. That of one past the last answers 404.
func (f *Fleet) Endpoint(i int) string { return fmt.Sprint(f.server.URL, "/", i) }

// Name returns that of a member's Cluster. The names sort as the indexes do.
func Name(i int) string { return fmt.Sprintf("member-%04d", i) }

// Join makes every member a Cluster of a workspace, and waits until the hub has reached them all.
func (f *Fleet) Join(ctx context.Context, workspace *client.Workspace) error {
	token := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "standin"}, StringData: map[string]string{fleetv1.MemberTokenKey: "any"}}
	if _, err := workspace.Kube.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, token, metav1.CreateOptions{}); err != nil {
		return err
	}
	clusters := client.Typed[fleetv1.Cluster, fleetv1.ClusterList](workspace, fleetv1.ClusterResource, "")
	var joins errgroup.Group
	joins.SetLimit(16)
	for i := range f.Members {
		joins.Go(func() error {
			cluster := &fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: Name(i)}}
			cluster.Spec.Connection = fleetv1.ClusterConnection{
				Endpoint:  f.Endpoint(i),
				CABundle:  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.server.Certificate().Raw}),
				SecretRef: fleetv1.SecretReference{Namespace: metav1.NamespaceSystem, Name: token.Name},
			}
			if _, err := clusters.Create(ctx, cluster, metav1.CreateOptions{}); err != nil {
				return err
			}
			return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, false, func(ctx context.Context) (bool, error) {
				stored, err := clusters.Get(ctx, cluster.Name, metav1.GetOptions{})
				return err == nil && stored.Status.ID != "", err
			})
		})
	}
	return joins.Wait()
}

// Counts are of all that some members have been asked.
type Counts struct {
	// Writes counts every request but a GET, and Applied those that stored a ConfigMap.
	Writes, Applied int
	// Reads counts gets and lists, but for those of the hub's probes. Watches counts those that were opened.
	Reads, Watches int
}

// Minus returns the counts since earlier ones.
func (c Counts) Minus(earlier Counts) Counts {
	return Counts{c.Writes - earlier.Writes, c.Applied - earlier.Applied, c.Reads - earlier.Reads, c.Watches - earlier.Watches}
}

// Counts returns the sum over the members.
func (members Members) Counts() (sum Counts) {
	for _, m := range members {
		sum.Writes += int(m.writes.Load())
		sum.Applied += int(m.applied.Load())
		sum.Reads += int(m.reads.Load())
		sum.Watches += int(m.watches.Load())
	}
	return sum
}

// AwaitApplied waits until the members have stored that many ConfigMaps in all, each version counted.
func (members Members) AwaitApplied(ctx context.Context, count int) error {
	err := wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, func(context.Context) (bool, error) {
		return members.Counts().Applied >= count, nil
	})
	if err != nil {
		return fmt.Errorf("the members stored %d of %d ConfigMaps: %w", members.Counts().Applied, count, err)
	}
	return nil
}
