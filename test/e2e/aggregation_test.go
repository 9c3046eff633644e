package e2e

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/test/rig"
)

const (
	wardle    = "v1alpha1.wardle.example.com"
	available = `.status.conditions[?(@.type=="Available")].reason`
)

func apiServiceYAML(name, port, bundle string) string {
	version, group, _ := strings.Cut(name, ".")
	return fmt.Sprintf(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: %s}, spec: {group: %s, version: %s,
		groupPriorityMinimum: 1000, versionPriority: 15, caBundle: %s, service: {namespace: default, name: api, port: %s}}}`, name, group, version, bundle, port)
}

const externalAPIService = `{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {type: ExternalName, externalName: localhost}}`

// answers checks the status code of a GET in the shell's workspace, and returns the body.
func (s *shell) answers(code int, path string) string {
	s.t.Helper()
	got, body := s.request(http.MethodGet, "/clusters/"+s.path+path, "")
	equal(s.t, "GET "+path+" gave "+body, got, code)
	return body
}

// discoveryFailure returns what client-go says of the versions that it cannot discover, or "".
func (s *shell) discoveryFailure() string {
	if _, _, err := s.client().Discovery().ServerGroupsAndResources(); err != nil {
		return err.Error()
	}
	return ""
}

func TestAStockExtensionServerWorksInItsWorkspaceAndIsNever404WhileAway(t *testing.T) {
	t.Parallel()
	s, other, c := newWorkspace(t), newWorkspace(t), newCertificate(t, "api.default.svc")
	s.kubectl("create", "clusterrolebinding", "delegate", "--clusterrole=system:auth-delegator", "--serviceaccount=default:default")
	s.kubectl("-n", "kube-system", "create", "rolebinding", "read", "--role=extension-apiserver-authentication-reader", "--serviceaccount=default:default")
	s.apply(documents(
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: server}, rules: [{verbs: [get, list, watch],
			apiGroups: ["", admissionregistration.k8s.io, flowcontrol.apiserver.k8s.io], resources: [namespaces, flowschemas, prioritylevelconfigurations,
			mutatingwebhookconfigurations, validatingwebhookconfigurations, validatingadmissionpolicies, validatingadmissionpolicybindings,
			mutatingadmissionpolicies, mutatingadmissionpolicybindings]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: server}, roleRef: {kind: ClusterRole, name: server},
			subjects: [{kind: ServiceAccount, namespace: default, name: default}]}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: pond}}`))
	server, err := theRig.StartExtension(t.Context(), s.asAccount().kubeconfig, writeFile(t, "tls.crt", c.cert), writeFile(t, "tls.key", c.key))
	must(t, err)
	t.Cleanup(server.Destroy)
	registration := documents(externalAPIService, apiServiceYAML(wardle, server.Port, c.bundle()))
	s.apply(registration)
	s.kubectl("wait", "--for=condition=Available", "apiservice/"+wardle, "--timeout=2m")

	flunder := `{apiVersion: wardle.example.com/v1alpha1, kind: Flunder, metadata: {name: nemo, namespace: %s}, spec: {}}`
	s.apply(documents(fmt.Sprintf(flunder, "default"), fmt.Sprintf(flunder, "pond")))
	contains(t, s.kubectl("explain", "flunders.spec"), "referenceType")
	s.kubectl("create", "role", "reader", "--verb=get", "--resource=flunders")
	s.kubectl("create", "rolebinding", "reader", "--role=reader", "--user="+developer)
	s.as(developer).kubectl("get", "flunder/nemo")
	s.as(developer).tryKubectl("delete", "flunder/nemo").fails(t, "forbidden")

	// Another workspace neither has the API, nor is believed when it names the same server.
	other.answers(http.StatusNotFound, "/apis/wardle.example.com/v1alpha1/flunders")
	other.apply(registration)
	other.awaitField("apiservice/"+wardle, available, "FailedDiscoveryCheck")
	contains(t, other.get("apiservice/"+wardle, ".status.conditions[0].message"), "bad status 40")
	other.answers(http.StatusServiceUnavailable, "/apis/wardle.example.com/v1alpha1/flunders")

	owned := `{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, ownerReferences: [{apiVersion: wardle.example.com/v1alpha1, kind: Flunder, name: %s, uid: %s}]}}`
	s.apply(fmt.Sprintf(owned, "kept", "nemo", s.get("flunder/nemo", ".metadata.uid")))
	server.Kill()
	contains(t, s.answers(http.StatusServiceUnavailable, "/apis/wardle.example.com/v1alpha1/namespaces/default/flunders/nemo"), `"kind":"Status"`, wardle)
	s.awaitField("apiservice/"+wardle, available, "FailedDiscoveryCheck")
	contains(t, s.answers(http.StatusOK, "/apis"), "wardle.example.com/v1alpha1")
	contains(t, s.discoveryFailure(), "wardle.example.com/v1alpha1: stale")
	s.apply(fmt.Sprintf(owned, "orphan", "dory", "no-such-uid"))
	s.createConfigMaps("owner", "dependent")
	s.ownedBy("configmap/dependent", "configmap/owner")
	s.kubectl("delete", "configmap/owner", "namespace/pond", "--wait=false")
	s.awaitGone("configmap/dependent")
	s.awaitField("namespace/pond", `.status.conditions[?(@.type=="NamespaceDeletionDiscoveryFailure")].status`, "True")
	contains(t, s.get("namespace/pond", ".status.conditions[*].message"), "wardle.example.com/v1alpha1")
	s.kubectl("get", "configmap/kept", "configmap/orphan")

	must(t, server.Start(t.Context()))
	s.awaitGone("namespace/pond")
	s.awaitGone("configmap/orphan")
	s.await("default", "get", "flunders", "--all-namespaces", "-o", "jsonpath={.items[*].metadata.namespace}")
	s.kubectl("get", "configmap/kept")
	s.kubectl("delete", "apiservice/"+wardle)
	s.answers(http.StatusNotFound, "/apis/wardle.example.com/v1alpha1/flunders")
}

const (
	mirror     = "v1.mirror.example.com"
	mirrorPath = "/apis/mirror.example.com/v1"
)

// mirrorServer tells what it was sent, and misbehaves on request.
type mirrorServer struct {
	port, bundle string
	mux          *http.ServeMux
	// discovery replaces its list of resources.
	discovery atomic.Pointer[http.HandlerFunc]
	hanging   atomic.Int32
}

func newMirrorServer(t *testing.T) *mirrorServer {
	mux := http.NewServeMux()
	m := &mirrorServer{mux: mux}
	m.discovery.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"resources": [{"name": "echoes", "kind": "Echo", "verbs": ["get"]}]}`)
	})))
	mux.HandleFunc(mirrorPath, func(w http.ResponseWriter, r *http.Request) { (*m.discovery.Load())(w, r) })
	mux.HandleFunc(mirrorPath+"/echoes/headers", func(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(r.Header) })
	mux.Handle(mirrorPath+"/echoes/elsewhere", http.RedirectHandler(mirrorPath+"/echoes/headers", http.StatusFound))
	mux.HandleFunc(mirrorPath+"/echoes/hang", func(_ http.ResponseWriter, r *http.Request) {
		m.hanging.Add(1)
		<-r.Context().Done()
	})
	mux.HandleFunc(mirrorPath+"/echoes", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "first event\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	mux.HandleFunc(mirrorPath+"/echoes/a/exec", func(w http.ResponseWriter, r *http.Request) {
		connection, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer connection.Close()
		_, _ = io.WriteString(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n")
		line, _ := buffered.ReadString('\n')
		_, _ = io.WriteString(connection, r.Header.Get("X-Remote-User")+" said "+line)
	})
	c := newCertificate(t, "api.default.svc")
	pair, err := tls.X509KeyPair([]byte(c.cert), []byte(c.key))
	must(t, err)
	server := httptest.NewUnstartedServer(mux)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert, NextProtos: []string{"h2", "http/1.1"}}
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.port, m.bundle = fmt.Sprint(server.Listener.Addr().(*net.TCPAddr).Port), c.bundle()
	return m
}

func (m *mirrorServer) register(s *shell) {
	s.t.Helper()
	s.apply(documents(externalAPIService, apiServiceYAML(mirror, m.port, m.bundle)))
	s.awaitField("apiservice/"+mirror, available, "Passed")
}

// open sends a GET over HTTP/1.1, and returns the answer while it goes on.
func (s *shell) open(path string, header http.Header) *http.Response {
	s.t.Helper()
	config := s.config()
	config.NextProtos = []string{"http/1.1"}
	transport, err := rest.TransportFor(config)
	must(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, config.Host+path, nil)
	must(s.t, err)
	request.Header = header
	response, err := transport.RoundTrip(request)
	must(s.t, err)
	return response
}

func TestAnExtensionServerLearnsTheRealCallerAndStreams(t *testing.T) {
	t.Parallel()
	s, m := newWorkspace(t), newMirrorServer(t)
	m.register(s)
	s.makeAdmin(developer)
	caller := s.as(developer)

	echo := caller.open(mirrorPath+"/echoes/headers", http.Header{
		"X-Remote-User": {"root"}, "X-Remote-Group": {"system:masters"}, "x-remote-extra-scopes": {"all"}, "X-Remote-Uid": {"0"}, "Connection": {"X-Remote-User"},
	})
	defer echo.Body.Close()
	var got http.Header
	must(t, json.NewDecoder(echo.Body).Decode(&got))
	equal(t, "the caller", fmt.Sprint(got["X-Remote-User"], got["X-Remote-Uid"], got["X-Remote-Group"], got["X-Remote-Extra-Scopes"], got["Authorization"]),
		"[developer] [developer] [system:authenticated] [] []")

	watch := caller.open(mirrorPath+"/echoes?watch=true", http.Header{})
	defer watch.Body.Close()
	line, err := bufio.NewReader(watch.Body).ReadString('\n')
	must(t, err)
	equal(t, "a watch that is still open", line, "first event\n")

	tunnel := caller.open(mirrorPath+"/echoes/a/exec", http.Header{"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}})
	defer tunnel.Body.Close()
	equal(t, "the upgrade", tunnel.StatusCode, http.StatusSwitchingProtocols)
	_, err = io.WriteString(tunnel.Body.(io.Writer), "hello\n")
	must(t, err)
	line, err = bufio.NewReader(tunnel.Body).ReadString('\n')
	must(t, err)
	equal(t, "the tunnel", line, "developer said hello\n")

	contains(t, caller.answers(http.StatusServiceUnavailable, mirrorPath+"/echoes/elsewhere"), "redirect")
	s.as(outsider).answers(http.StatusForbidden, mirrorPath+"/echoes/headers")
	s.tryApply(apiServiceYAML("v1.apps", m.port, m.bundle)).fails(t, "built into every workspace")
}

func TestAvailableFollowsTheServiceItsEndpointsAndTheCertificate(t *testing.T) {
	t.Parallel()
	s, m := newWorkspace(t), newMirrorServer(t)
	becomes := func(reason, manifest string) {
		t.Helper()
		s.apply(manifest)
		s.awaitField("apiservice/"+mirror, available, reason)
		code := http.StatusServiceUnavailable
		if reason == "Passed" {
			code = http.StatusOK
		}
		s.answers(code, mirrorPath+"/echoes/headers")
	}
	service := `{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {ports: [{port: %d}]}}`
	// An address of the type IPv4 may not be a loopback one.
	slice := `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: api, labels: {kubernetes.io/service-name: api}},
		addressType: FQDN, ports: [{port: ` + m.port + `}], endpoints: [{addresses: [127.0.0.1], conditions: {ready: %t}}]}`
	becomes("ServiceNotFound", apiServiceYAML(mirror, "443", m.bundle))
	becomes("ServicePortError", fmt.Sprintf(service, 80))
	becomes("EndpointsNotFound", fmt.Sprintf(service, 443))
	becomes("Passed", fmt.Sprintf(slice, true))
	becomes("MissingEndpoints", fmt.Sprintf(slice, false))
	becomes("Passed", fmt.Sprintf(slice, true))
	// An endpoint that has not answered gets no request.
	s.apply(strings.NewReplacer("{name: api,", "{name: idle,", m.port, "1").Replace(fmt.Sprintf(slice, true)))
	for range 20 {
		s.answers(http.StatusOK, mirrorPath+"/echoes/headers")
	}
	becomes("FailedDiscoveryCheck", apiServiceYAML(mirror, "443", newCertificate(t, "api.default.svc").bundle()))

	s.patch("service/api", `{"spec":{"selector":{"app":"api"}}}`)
	s.kubectl("wait", "--for=condition=ServedHere", "apiservice/"+mirror)
	s.kubectl("delete", "endpointslices", "api", "idle")
	s.awaitField("apiservice/"+mirror, available, "EndpointsNotFound")
	contains(t, s.discoveryFailure(), "mirror.example.com/v1: stale")
}

func TestAServersAnswersReachNothingButItsOwnObjects(t *testing.T) {
	t.Parallel()
	s, other, m := newWorkspace(t), newWorkspace(t), newMirrorServer(t)
	s.createConfigMaps("kept")
	other.createConfigMaps("kept")
	m.discovery.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"resources": [{"name": "lures", "kind": "Lure", "namespaced": true, "verbs": ["list", "delete"]}]}`)
	})))
	const kept = "api/v1/namespaces/default/configmaps/kept"
	for namespace, name := range map[string]string{"near": "../../../../../../" + kept, "far": "../../../../../../../" + other.clusterName() + "/" + kept} {
		m.mux.HandleFunc(mirrorPath+"/namespaces/"+namespace+"/lures", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList", "items": [{"metadata": {"name": %q}}]}`, name)
		})
	}
	m.register(s)
	for _, namespace := range []string{"near", "far"} {
		s.kubectl("create", "namespace", namespace)
		s.kubectl("delete", "namespace", namespace, "--wait=false")
		s.awaitCondition("namespace/"+namespace, "NamespaceDeletionContentFailure", "True ContentDeletionFailed")
		contains(t, s.get("namespace/"+namespace, ".status.conditions[*].message"), "which no object can be")
	}
	s.kubectl("get", "configmap/kept")
	other.kubectl("get", "configmap/kept")
}

func TestAServerThatHangsOrBabblesHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	s, m := newWorkspace(t), newMirrorServer(t)
	m.discovery.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.WriteString(w, `{"resources": [`)
		for err == nil {
			_, err = io.WriteString(w, strings.Repeat(`{"name": "more"},`, 1000))
		}
	})))
	m.register(s)
	contains(t, s.get("apiservice/"+mirror, ".status.conditions[0].message"), "no list of resources", "too large")
	contains(t, s.discoveryFailure(), "mirror.example.com/v1: stale")

	s.makeAdmin(developer)
	caller := s.as(developer)
	client := caller.client()
	const limit = 256
	for range limit {
		go client.Discovery().RESTClient().Get().AbsPath(mirrorPath + "/echoes/hang").Do(t.Context())
	}
	eventually(t, func() error {
		if waiting := m.hanging.Load(); waiting < limit {
			return fmt.Errorf("%d requests hang", waiting)
		}
		return nil
	})
	contains(t, caller.answers(http.StatusServiceUnavailable, mirrorPath+"/echoes/headers"), "too many requests")
	caller.kubectl("create", "configmap", "unaffected")
	s.deliverNote(s.placedNote(), "note", "delivered")
}

func TestARestartingHubAnswers503AndNever404(t *testing.T) {
	t.Parallel()
	hub, m := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}}), newMirrorServer(t)
	provider := inWorkspace(t, hub, "root", "")
	s := provider.child("team")
	m.register(s)
	s.define(widgetsYAML("type: integer"))
	provider.atoll("api", "export", "west", "-f", writeFile(t, "crd.yaml", westernCRD("Cowboy", "v1")))
	s.atoll("api", "bind", "root:west")
	client, err := rest.HTTPClientFor(s.config())
	must(t, err)

	hub.Kill()
	started := make(chan error, 1)
	go func() { started <- hub.Start(t.Context()) }()
	for _, path := range []string{"/apis/example.com/v1/widgets", "/apis/wild.west/v1/cowboys", mirrorPath + "/echoes/headers"} {
		for code := 0; code != http.StatusOK; {
			response, err := client.Get(s.config().Host + path)
			if err != nil {
				select {
				case err := <-started:
					must(t, err)
					started <- nil
				default:
				}
				continue
			}
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if code = response.StatusCode; code != http.StatusOK {
				equal(t, path+" gave "+string(body), code, http.StatusServiceUnavailable)
			}
		}
	}
	must(t, <-started)
}
