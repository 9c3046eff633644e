// Package robustness injects faults into real hubs, and checks what their clients and members saw.
//
//	go test ./test/robustness                              the short run
//	go test ./test/robustness -timeout 2h -long -seed 7    the long one
//
// A seed fixes the choice of writes and faults, though not how they interleave. Members are workspaces of a
// hub that is left in peace.
package robustness

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/test/rig"
)

// patience is how long a test waits for something that should take a moment. It is no speed limit.
const patience = 3 * time.Minute

const namespace = metav1.NamespaceDefault

var (
	seed = flag.Uint64("seed", 1, "the seed of the writes and faults")
	long = flag.Bool("long", false, "inject hundreds of faults instead of a few")

	theRig         *rig.Rig
	startSharedHub = sync.OnceValues(func() (*rig.Hub, error) {
		return theRig.StartHub(context.Background(), rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	})
)

func TestMain(m *testing.M) {
	// These tests mostly wait for time-outs, so all run at once unless the command line says otherwise.
	err := flag.Set("test.parallel", "16")
	if err == nil {
		theRig, err = rig.New(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if err := theRig.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// random returns one of the seed's streams of numbers.
func random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

func sharedHub(t *testing.T) *rig.Hub {
	t.Helper()
	hub, err := startSharedHub()
	must(t, err)
	showLogOnFailure(t, hub)
	return hub
}

// ownHub starts a hub that ends with the test.
func ownHub(t *testing.T, options rig.HubOptions) *rig.Hub {
	t.Helper()
	hub, err := theRig.StartHub(t.Context(), options)
	must(t, err)
	showLogOnFailure(t, hub)
	t.Cleanup(hub.Kill)
	return hub
}

func showLogOnFailure(t *testing.T, hub *rig.Hub) {
	must(t, theRig.Programs.TouchSources())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("with -seed %d, the log of %s ends:\n%s", *seed, hub.URL, hub.LogTail())
		}
	})
}

// connect returns the hub admin's clients for a workspace.
func connect(t *testing.T, hub *rig.Hub, path string) *client.Workspace {
	t.Helper()
	config, err := rig.Config(hub.Kubeconfig)
	must(t, err)
	config.Host = hub.URL + "/clusters/" + path
	w, err := client.Connect(t.Context(), config)
	must(t, err)
	return w
}

func newWorkspace(t *testing.T, hub *rig.Hub) *client.Workspace {
	t.Helper()
	name := "test-" + utilrand.String(8)
	_, err := workspace.Create(t.Context(), connect(t, hub, client.Root), name, "", patience)
	must(t, err)
	return connect(t, hub, client.Root+":"+name)
}

// send makes one request in a workspace, and returns the status code and the answer.
func send(t *testing.T, w *client.Workspace, method, path, contentType, body string) (int, string) {
	t.Helper()
	httpClient, err := rest.HTTPClientFor(w.Config)
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), method, w.URL()+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", contentType)
	response, err := httpClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(answer)
}

// create posts YAML to a collection, once that is served.
func create(t *testing.T, w *client.Workspace, path, manifest string) {
	t.Helper()
	eventually(t, func() error {
		code, answer := send(t, w, http.MethodPost, path, "application/yaml", manifest)
		if code == http.StatusNotFound {
			return fmt.Errorf("%s is not served", path)
		}
		if code != http.StatusCreated {
			t.Fatalf("posting to %s: %d %.2000s", path, code, answer)
		}
		return nil
	})
}

const (
	configMapsPath  = "/api/v1/namespaces/" + namespace + "/configmaps"
	secretsPath     = "/api/v1/namespaces/" + namespace + "/secrets"
	definitionsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	fleetPath       = "/apis/fleet.atoll.dev/v1alpha1"
	placementsPath  = fleetPath + "/namespaces/" + namespace + "/placements"
	widgetsPath     = "/apis/example.com/v1/namespaces/" + namespace + "/widgets"

	anySchema = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
)

func widgetsWith(schema string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {group: example.com,
		scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: ` + schema + `}}]}}`
}

func widget(name, spec string) string {
	return `{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "` + name + `"}, "spec": ` + spec + `}`
}

func placeEverything(name string) string {
	return "{apiVersion: fleet.atoll.dev/v1alpha1, kind: Placement, metadata: {name: " + name + "}, spec: {clusters: {}}}"
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until check returns nil, and fails with its last error if it never does.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.After(patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-deadline:
			t.Fatalf("still not so after %s: %v", patience, err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// awaitAnswer waits until a GET succeeds with a phrase in its answer, and returns that.
func awaitAnswer(t *testing.T, w *client.Workspace, path, phrase string) (answer string) {
	t.Helper()
	eventually(t, func() error {
		var code int
		if code, answer = send(t, w, http.MethodGet, path, "", ""); code != http.StatusOK || !strings.Contains(answer, phrase) {
			return fmt.Errorf("want %q from %s in %s, and got %d %.3000s", phrase, path, w.Path, code, answer)
		}
		return nil
	})
	return answer
}
