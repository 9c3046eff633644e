package robustness

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

// flood is what an endless answer stops at. A hub that takes it all has no bound.
const flood = 512 << 20

func joinMember(t *testing.T, w *client.Workspace, name string, member *client.Workspace) {
	t.Helper()
	_, err := join.Join(t.Context(), w, join.Options{Name: name, Member: member.Config, Timeout: patience}, io.Discard)
	must(t, err)
}

// joinByProxy joins a member through a proxy at which misbehave answers the requests for ConfigMaps that have a verb.
func joinByProxy(t *testing.T, w, member *client.Workspace, name, verb string, misbehave func(http.ResponseWriter, *http.Request) (answered bool)) {
	t.Helper()
	target, err := url.Parse(member.URL())
	must(t, err)
	proxy, quiet := httputil.NewSingleHostReverseProxy(target), log.New(io.Discard, "", 0)
	proxy.ErrorLog = quiet
	proxy.Transport, err = rest.TransportFor(member.Config)
	must(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Authorization")
		if !strings.Contains(r.URL.Path, "/configmaps") || verbOf(r) != verb || !misbehave(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()
	t.Cleanup(func() { _ = server.Config.Close() })

	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	create(t, w, "/api/v1/namespaces/kube-system/secrets", "{metadata: {name: "+name+"}, stringData: {token: any}}")
	create(t, w, fleetPath+"/clusters", `{apiVersion: fleet.atoll.dev/v1alpha1, kind: Cluster, metadata: {name: `+name+`},
		spec: {connection: {endpoint: "`+server.URL+`", caBundle: `+bundle+`, secretRef: {namespace: kube-system, name: `+name+`}}}}`)
}

func verbOf(r *http.Request) string {
	switch {
	case r.URL.Query().Has("watch"):
		return "watch"
	case strings.HasSuffix(r.URL.Path, "/configmaps") && r.Method == http.MethodGet:
		return "list"
	default:
		return strings.ToLower(r.Method)
	}
}

// pourer sends endless answers, and counts the bytes that the hub takes.
type pourer struct{ taken atomic.Int64 }

var megabyte = strings.Repeat("x", 1<<20)

func (p *pourer) pour(w io.Writer, next func(i int) []byte) {
	for i := 0; p.taken.Load() < flood; i++ {
		n, err := w.Write(next(i))
		if p.taken.Add(int64(n)); err != nil {
			return
		}
	}
}

// endlessText is JSON whose first string never ends.
func (p *pourer) endlessText(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_, _ = io.WriteString(w, `{"kind": "`)
	p.pour(w, func(int) []byte { return []byte(megabyte) })
}

// compressed is small on the wire, and larger than any answer may be.
func compressed(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Encoding", "gzip")
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	defer zipped.Close()
	for range 70 {
		_, _ = io.WriteString(zipped, megabyte)
	}
}

func heavy(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, ResourceVersion: "1"}, Data: map[string]string{"a": megabyte},
	}
}

func encode(object runtime.Object) []byte {
	return []byte(runtime.EncodeOrDie(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), object))
}

func (p *pourer) endlessPages(w http.ResponseWriter, _ *http.Request) {
	name := fmt.Sprint("c", p.taken.Add(1<<20))
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	if p.taken.Load() < flood {
		_, _ = w.Write(encode(&corev1.ConfigMapList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}, ListMeta: metav1.ListMeta{Continue: name}, Items: []corev1.ConfigMap{*heavy(name)},
		}))
	}
}

func (p *pourer) endlessEvents(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	p.pour(protobuf.LengthDelimitedFramer.NewFrameWriter(w), func(i int) []byte {
		event, _ := (&metav1.WatchEvent{Type: "ADDED", Object: runtime.RawExtension{Raw: encode(heavy(fmt.Sprint("c", i)))}}).Marshal()
		return event
	})
}

func garbage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_, _ = io.WriteString(w, `{"kind": "Status", "apiVersion": "v1", "type": "ADDED", "object": [null, 7]}`+"\x00\xff")
}

func otherKind(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_, _ = io.WriteString(w, `{"kind": "APIVersions", "apiVersion": "v1"}`)
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestAMemberThatHangsOrAnswersGarbageIsGivenUpOnAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	plain := func(handler http.HandlerFunc) func(*pourer, http.ResponseWriter, *http.Request) {
		return func(_ *pourer, w http.ResponseWriter, r *http.Request) { handler(w, r) }
	}
	const tooMuch = "the member sends more than the hub accepts"
	for name, test := range map[string]struct {
		verb   string
		answer func(*pourer, http.ResponseWriter, *http.Request)
		// says is what the status tells of a member that keeps this up. Without it, the member does it once,
		// and must then get its copy.
		says string
	}{
		"a write that hangs":           {"patch", plain(hang), ""},
		"an endless answer to a write": {"patch", (*pourer).endlessText, ""},
		"garbage for a write":          {"patch", plain(garbage), ""},
		"another kind for a write":     {"patch", plain(otherKind), ""},
		"garbage for a watch":          {"watch", plain(garbage), ""},
		"another kind for a list":      {"list", plain(otherKind), ""},
		"garbage for a list":           {"list", plain(garbage), "the member does not answer a list or a watch"},
		"a compressed list":            {"list", plain(compressed), tooMuch},
		"endless pages":                {"list", (*pourer).endlessPages, tooMuch},
		"an endless event":             {"watch", (*pourer).endlessText, tooMuch},
		"endless events":               {"watch", (*pourer).endlessEvents, tooMuch},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub := sharedHub(t)
			w, unruly, healthy := newWorkspace(t, hub), newWorkspace(t, hub), newWorkspace(t, hub)
			var p pourer
			var asked atomic.Int32
			joinByProxy(t, w, unruly, "unruly", test.verb, func(w http.ResponseWriter, r *http.Request) bool {
				misbehaves := asked.Add(1) == 1 || test.says != ""
				if misbehaves {
					test.answer(&p, w, r)
				}
				return misbehaves
			})
			joinByProxy(t, w, healthy, "healthy", "", nil)
			create(t, w, configMapsPath, "{metadata: {name: x}, data: {a: first}}")
			create(t, w, placementsPath, placeEverything("all"))
			awaitAnswer(t, healthy, configMapsPath+"/x", "first")
			if test.says != "" {
				awaitAnswer(t, w, report.StatusPath, test.says)
			} else {
				awaitAnswer(t, unruly, configMapsPath+"/x", "first")
				eventually(t, func() error {
					if asked.Load() < 2 {
						return fmt.Errorf("the hub has asked %d times", asked.Load())
					}
					return nil
				})
			}
			if p.taken.Load() >= flood {
				t.Errorf("the hub took all %d MiB", flood>>20)
			}
		})
	}
}
