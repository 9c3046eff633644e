package e2e

import (
	"encoding/base64"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const podsService = `{apiVersion: v1, kind: Service, metadata: {name: NAME}, spec: {selector: {app: server}, ports: [{port: 443}]}}`

func TestAWebhookOrAPIServiceThatNeedsPodsIsInertAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	applied := s.tryApply(documents(
		strings.Replace(podsService, "NAME", "api", 1),
		webhookYAML("Validating", "{service: {namespace: default, name: api}}", "configmaps", ""),
		apiServiceYAML(mirror, "443", `""`),
		`{apiVersion: v1, kind: Namespace, metadata: {name: brief}}`,
		configMapYAML("admitted", "a: b"),
	))
	applied.succeeds(t)
	contains(t, applied.stderr, "a webhook of hook is inert", "apiservice "+mirror+" is inert")
	s.await("Inert", "get", "events", "-o", "jsonpath={.items[*].reason}")
	s.awaitField("apiservice/"+mirror, available, "EndpointsNotFound")
	contains(t, s.get("apiservice/"+mirror, ".status.conditions[0].message"), "inert")
	equal(t, "what discovery lacks", s.discoveryFailure(), "")
	s.kubectl("delete", "namespace/brief")
	s.answers(http.StatusServiceUnavailable, mirrorPath)

	s.apply(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: api, labels: {kubernetes.io/service-name: api}}, addressType: IPv4, endpoints: []}`)
	s.tryKubectl("create", "configmap", "refused").fails(t, "no endpoints available")
}

// Test members run no pods, so a server in front of one stands in for its proxy to the webhook's Service.
func TestAPlacedConversionWebhookIsReachedThroughAMember(t *testing.T) {
	t.Parallel()
	h, member, workspace := newHooks(t), euMember(t), newWorkspace(t)
	p := workspace.withNamespace(uniqueName("convert"))
	proxyTo := func(address string, config *rest.Config) http.Handler {
		target, err := url.Parse(address)
		must(t, err)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.Transport, err = rest.TransportFor(config)
		must(t, err)
		return proxy
	}
	hooksCA, err := base64.StdEncoding.DecodeString(h.bundle)
	must(t, err)
	mux, serviceProxy := http.NewServeMux(), "/api/v1/namespaces/"+p.namespace+"/services/https:hooks:443/proxy"
	mux.Handle("/", proxyTo(member.URL, rest.AnonymousClientConfig(p.eu.config())))
	mux.Handle(serviceProxy+"/", http.StripPrefix(serviceProxy, proxyTo(h.url, &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: hooksCA}})))
	c := newCertificate(t)
	front := c.serve(t, mux)
	t.Cleanup(front.CloseClientConnections)
	through := p.eu.withKubeconfig(func(_ string, cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.Server, cluster.CertificateAuthorityData = front.URL, []byte(c.cert)
	})
	workspace.atoll("cluster", "join", "eu-1", "--member-kubeconfig", through.kubeconfig)
	t.Cleanup(func() { _ = front.Listener.Close() })

	p.apply(strings.Replace(podsService, "NAME", "hooks", 1))
	p.define(widgetsYAML("type: string") + "  - {name: v2, served: true, storage: false, schema: *schema}\n" +
		"  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: " + p.namespace + ", name: hooks, path: /convert}}}}\n")
	workspace.apply(widgetYAML("w", "large"), "--server-side")
	workspace.tryKubectl("get", "widgets.v2.example.com/w").fails(t, "runs only on members")
	p.deliver(placementYAML("hooks", "clusters: {}, resources: [{kind: Service}]"))
	workspace.has("widgets.v2.example.com/w", ".spec.size", "L")
}
