package e2e

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/test/differential"
	"github.com/atoll-dev/atoll/test/rig"
)

var (
	walkSeed  = flag.Uint64("differential.seed", 1, "decides the requests of the differential test")
	walkSteps = flag.Int("differential.steps", 80, "how many steps the differential test takes with each kind")
)

// rivals are a kube-apiserver and a workspace with the same content.
type rivals struct {
	cluster, workspace *rest.Config
}

func TestAWorkspaceAnswersAsKubeAPIServerDoes(t *testing.T) {
	t.Parallel()
	// The shared members run controllers, which would change the objects between two requests.
	r := rivals{cluster: onMember(t, ownMember(t, "reference", rig.MemberOptions{})).config(), workspace: newWorkspace(t).config()}
	kinds := differentialData[[]differential.Kind](t, "builtin.yaml")
	for _, kind := range kinds {
		r.compare(t, kind.Resource, func(t *testing.T, pair *differential.Pair) { walk(t, pair, kind, *walkSteps) })
	}
	r.compare(t, "custom resources", compareCustomResources)
	r.compare(t, "definitions, valid and not", compareDefinitions)
	r.compare(t, "a definition's life", compareDefinitionChanges)
	t.Run("discovery", r.compareDiscovery)
	t.Run("and the test notices if it does not", func(t *testing.T) { r.tamper(t, kinds[0]) })
}

// compare runs requests in a subtest, which fails at the first difference.
func (r rivals) compare(t *testing.T, name string, requests func(*testing.T, *differential.Pair)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		pair := r.pair(t)
		requests(t, pair)
		must(t, pair.Err())
		t.Logf("answers by code: %v", pair.Codes)
	})
}

func (r rivals) pair(t *testing.T) *differential.Pair {
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
	t.Cleanup(cancel)
	return differential.NewPair(ctx, r.cluster, r.workspace)
}

// walk also checks that the requests were of all sorts, since two servers that refuse everything agree too.
func walk(t *testing.T, pair *differential.Pair, kind differential.Kind, steps int) {
	pair.Walk(kind, kind.Resource, *walkSeed, steps)
	must(t, pair.Err())
	for _, code := range []int{http.StatusOK, http.StatusCreated, http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity} {
		if pair.Codes[code] == 0 {
			t.Errorf("no request was answered with %d; the counts are %v", code, pair.Codes)
		}
	}
}

// compareDiscovery expects a workspace to describe each of kube-apiserver's resources alike, or not at all.
func (r rivals) compareDiscovery(t *testing.T) {
	here := discovered(t, r.workspace)
	var missing []string
	for name, there := range discovered(t, r.cluster) {
		if _, served := here[name]; !served {
			missing = append(missing, name)
		} else if diff := cmp.Diff(there, here[name]); diff != "" {
			t.Errorf("%s (- kube-apiserver, + workspace):\n%s", name, diff)
		}
	}
	slices.Sort(missing)
	if diff := cmp.Diff(notServed, missing); diff != "" {
		t.Errorf("what a workspace does not serve (- expected, + found):\n%s", diff)
	}
}

// notServed is what docs/kubernetes.md lists as such.
var notServed = []string{
	"networking.k8s.io/v1 ipaddresses", "networking.k8s.io/v1 servicecidrs", "networking.k8s.io/v1 servicecidrs/status",
	"v1 componentstatuses", "v1 nodes/proxy",
	"v1 pods/attach", "v1 pods/exec", "v1 pods/log", "v1 pods/portforward", "v1 pods/proxy", "v1 services/proxy",
}

// discovered returns a server's resources and subresources, by version and name.
func discovered(t *testing.T, config *rest.Config) map[string]metav1.APIResource {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	must(t, err)
	_, lists, err := client.ServerGroupsAndResources()
	must(t, err)
	resources := map[string]metav1.APIResource{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			resources[list.GroupVersion+" "+resource.Name] = resource
		}
	}
	return resources
}

// tamper falsifies the workspace's answers in one way after another, and expects a difference each time.
func (r rivals) tamper(t *testing.T, configMaps differential.Kind) {
	for name, lie := range map[string]tampering{
		"code":    {head: func(response *http.Response) { response.StatusCode = min(response.StatusCode, http.StatusConflict) }},
		"warning": {head: func(response *http.Response) { response.Header.Del("Warning") }},
		"reason":  {text: `"reason":"AlreadyExists"`, replacement: `"reason":"Conflict"`},
		"cause":   {text: `"FieldValueInvalid"`, replacement: `"FieldValueTooLong"`},
		"object":  {text: `"color":"blue"`, replacement: `"color":"navy"`},
		"manager": {text: `"manager":"bob"`, replacement: `"manager":"ann"`},
		"event":   {text: `"type":"MODIFIED"`, replacement: `"type":"ADDED"`},
	} {
		lying := rivals{cluster: r.cluster, workspace: rest.CopyConfig(r.workspace)}
		lying.workspace.Wrap(lie.around)
		pair := lying.pair(t)
		pair.Walk(configMaps, "false-"+name, 1, 200)
		if _, differs := errors.AsType[*differential.Difference](pair.Err()); !differs {
			t.Errorf("a false %s went unnoticed; the walk ended with: %v", name, pair.Err())
		}
	}
}

// tampering changes a response's head, or a text in its body. The replacement may not be the longer.
type tampering struct {
	head              func(*http.Response)
	text, replacement string
	next              http.RoundTripper
}

func (t tampering) around(next http.RoundTripper) http.RoundTripper {
	t.next = next
	return t
}

func (t tampering) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	switch {
	case err != nil:
	case t.head != nil:
		t.head(response)
	default:
		response.Body = tamperedBody{response.Body, t}
	}
	return response, err
}

type tamperedBody struct {
	io.ReadCloser

	lie tampering
}

func (b tamperedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	return copy(buffer, bytes.ReplaceAll(buffer[:n], []byte(b.lie.text), []byte(b.lie.replacement))), err
}

func differentialData[T any](t *testing.T, file string) T {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "differential", file))
	must(t, err)
	var data T
	must(t, yaml.UnmarshalStrict(text, &data))
	return data
}
