package e2e

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// otherRelease is an agent that shares no code and no constant with this build. It spells out version 1 of the
// tunnel, as an earlier release speaks it, and adds what a later one may: a version, a header and a field.
// It must not change while that version is served.
type otherRelease struct {
	t      *testing.T
	url    string
	client *http.Client
}

// certificate asks for one with a new key. proof adds what entitles it, given the request.
func (o otherRelease) certificate(proof func(request []byte) map[string]string) tls.Certificate {
	o.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(o.t, err)
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
	must(o.t, err)
	fields := proof(request)
	fields["request"], fields["later"] = base64.StdEncoding.EncodeToString(request), "unknown"
	body, err := json.Marshal(fields)
	must(o.t, err)
	response, err := o.client.Post(o.url+"/certificate", "application/json", bytes.NewReader(body))
	must(o.t, err)
	defer response.Body.Close()
	equal(o.t, "the answer to a request for a certificate", response.StatusCode, http.StatusOK)
	var reply struct {
		DER []byte `json:"certificate"`
	}
	must(o.t, json.NewDecoder(response.Body).Decode(&reply))
	return tls.Certificate{Certificate: [][]byte{reply.DER}, PrivateKey: key}
}

// serve opens a tunnel, and answers the hub until the test ends.
func (o otherRelease) serve(certificate tls.Certificate, handler http.Handler) {
	o.t.Helper()
	var socket *websocket.Conn
	// The hub may not be ready for it yet.
	eventually(o.t, func() (err error) {
		socket, _, err = websocket.Dial(o.t.Context(), o.url+"/tunnel", &websocket.DialOptions{ //nolint:bodyclose // Dial does.
			HTTPClient: o.client, Subprotocols: []string{"v99.tunnel.atoll.dev", "v1.tunnel.atoll.dev"},
			HTTPHeader: http.Header{
				"Atoll-Agent-Certificate": {base64.StdEncoding.EncodeToString(certificate.Certificate[0])},
				"Atoll-Agent-Version":     {"v9.9.9"}, "Atoll-Agent-Later": {"unknown"},
			},
		})
		return err
	})
	o.t.Cleanup(func() { _ = socket.CloseNow() })
	equal(o.t, "the version that the hub chose", socket.Subprotocol(), "v1.tunnel.atoll.dev")
	inner := tls.Server(websocket.NetConn(context.Background(), socket, websocket.MessageBinary), &tls.Config{Certificates: []tls.Certificate{certificate}})
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	streams, err := yamux.Server(inner, config)
	must(o.t, err)
	go func() { _ = http.Serve(streams, handler) }()
}

func TestAnAgentOfAnotherReleaseEnrolsRenewsDeliversAndLeaves(t *testing.T) {
	t.Parallel()
	j := newJoining(t, usMember(t))
	j.tryJoin("--agent", "--no-wait").succeeds(t)
	name, settings := j.account()+"-agent", j.agentSecret().Data
	j.member.in("kube-system").has("deployment/"+name, ".spec.template.spec.containers[0].args[*]", "agent --secret kube-system/"+name)
	contains(t, string(settings["installed"]), "/apis/apps/v1/namespaces/kube-system/deployments/"+name+"\n")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(settings["ca.crt"])
	other := otherRelease{t, string(settings["url"]), &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}

	first := other.certificate(func([]byte) map[string]string { return map[string]string{"token": string(settings["token"])} })
	renewed := other.certificate(func(request []byte) map[string]string {
		digest := sha256.Sum256(request)
		signature, err := ecdsa.SignASN1(rand.Reader, first.PrivateKey.(*ecdsa.PrivateKey), digest[:])
		must(t, err)
		return map[string]string{"certificate": base64.StdEncoding.EncodeToString(first.Certificate[0]), "signature": base64.StdEncoding.EncodeToString(signature)}
	})
	server, err := url.Parse(usMember(t).URL)
	must(t, err)
	transport, err := rest.TransportFor(j.member.config())
	must(t, err)
	routes := http.NewServeMux()
	routes.Handle("member.invalid/", &httputil.ReverseProxy{Transport: transport, Rewrite: func(p *httputil.ProxyRequest) { p.SetURL(server) }})
	routes.HandleFunc("DELETE agent.invalid/installation", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	other.serve(renewed, routes)

	j.awaitReason(fleetv1.ReasonReachable)
	j.has("cluster/"+j.name, ".status.agentVersion", "v9.9.9")
	p := j.withNamespace(uniqueName("app"))
	p.deliver(everythingEverywhere(), configMapYAML("settings", "a: b"))
	p.us.has("configmap/settings", ".data.a", "b")
	contains(t, j.tryAtoll("cluster", "unjoin", j.name).stderr, "Removed the agent")

	// That agent only said so.
	j.atoll("cluster", "unjoin", j.name, "--member-kubeconfig", j.member.kubeconfig)
	equal(t, "what is left on the member", j.installed(), "")
}
