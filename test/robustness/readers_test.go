package robustness

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

// No other test touches this resource, so the hub's count of finished requests tells when it lets a client go.
const templatesPath = "/api/v1/namespaces/" + namespace + "/podtemplates"

// leaveUnread makes a request on a connection of its own, and returns its body.
func leaveUnread(t *testing.T, w *client.Workspace, url string, http2 *http.HTTP2Config) io.Reader {
	t.Helper()
	tlsConfig, err := rest.TLSConfigFor(w.Config)
	must(t, err)
	transport := &http.Transport{TLSClientConfig: tlsConfig, DisableCompression: true, ForceAttemptHTTP2: http2 != nil, HTTP2: http2}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	response, err := transport.RoundTrip(request)
	must(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK || (response.ProtoMajor == 2) != (http2 != nil) {
		t.Fatalf("got %s over %s", response.Status, response.Proto)
	}
	return response.Body
}

func TestTheHubLetsGoOfClientsThatNeverReadAndKeepsAnIdleWatch(t *testing.T) {
	t.Parallel()
	hub := sharedHub(t)
	w := newWorkspace(t, hub)
	list, watch := w.URL()+templatesPath, w.URL()+templatesPath+"?watch=true"
	idle := leaveUnread(t, w, watch+"&fieldSelector=metadata.name=last", &http.HTTP2Config{})

	relay, err := theRig.StartRelay(t.Context(), strings.TrimPrefix(hub.URL, "https://"))
	must(t, err)
	t.Cleanup(relay.Close)
	// This one gives leave to send everything, and then stops reading its socket.
	generous := &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 30, MaxReceiveBufferPerConnection: 1 << 30}
	leaveUnread(t, w, strings.Replace(watch, hub.URL, "https://"+relay.Address, 1), generous)
	relay.Cut()

	template := func(name string, size int) string {
		return fmt.Sprintf(`{"metadata": {"name": %q}, "template": {"spec": {"containers": [{"name": "a", "image": "a", "args": [%q]}]}}}`, name, strings.Repeat("x", size))
	}
	// These are more than the buffers of both sides can take.
	for i := range 16 {
		create(t, w, templatesPath, template(fmt.Sprint("t", i), 1<<20))
	}
	var unread []io.Reader
	for _, url := range []string{list, watch} {
		unread = append(unread, leaveUnread(t, w, url, nil), leaveUnread(t, w, url, &http.HTTP2Config{}))
	}

	eventually(t, func() error {
		metrics, err := hub.Metrics(t.Context())
		must(t, err)
		ended := func(verb string) float64 {
			return metrics.Sum("apiserver_request_total", "resource=podtemplates", "verb="+verb)
		}
		if ended("LIST") != 2 || ended("WATCH") != 3 {
			return fmt.Errorf("%v of 2 lists and %v of 3 watches have ended", ended("LIST"), ended("WATCH"))
		}
		return nil
	})
	for i, body := range unread {
		if _, err := io.Copy(io.Discard, body); err == nil {
			t.Errorf("answer %d was cut, and looks whole", i)
		}
	}
	create(t, w, templatesPath, template("last", 1))
	if _, err := idle.Read(make([]byte, 1)); err != nil {
		t.Errorf("a watch that had nothing to read was ended: %v", err)
	}
}
