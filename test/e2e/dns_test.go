package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// awaitAnswers waits until a DNSEndpoint holds these records, each as a name, a type and its targets.
func (s *shell) awaitAnswers(object string, want ...string) {
	s.t.Helper()
	s.await(strings.Join(want, "\n"), "get", object, "-o", `jsonpath={range .spec.endpoints[*]}{.dnsName} {.recordType} {.targets[*]}{"\n"}{end}`)
}

// balance gives an object on a member the address of a load balancer.
func (s *shell) balance(object, address string) {
	s.t.Helper()
	s.awaitField(object, ".metadata.name", "web")
	s.patch(object, `{"status": {"loadBalancer": {"ingress": [{"ip": "`+address+`"}]}}}`, "--subresource=status", "--type=merge")
}

// setReady gives the Service web on a member one endpoint.
func (s *shell) setReady(ready bool) {
	s.t.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: web, labels: {kubernetes.io/service-name: web}},
  addressType: IPv4, endpoints: [{addresses: [10.1.0.1], conditions: {ready: %v}}]}`, ready))
}

func TestNamesLeadToTheMembersThatCanServeAndStayWhenNoneIsReached(t *testing.T) {
	t.Parallel()
	workspace := newFederation(t)
	eu, us := workspace.joinThrough(euMember(t)), workspace.joinThrough(usMember(t))
	workspace.kubectl("label", "cluster/eu-1", "topology.kubernetes.io/region=eu", "topology.kubernetes.io/zone=a")
	workspace.kubectl("label", "cluster/us-1", "topology.kubernetes.io/region=us")
	p := workspace.withNamespace(uniqueName("app"))
	p.in("kube-federation-system").apply(`{apiVersion: multiclusterdns.kubefed.io/v1alpha1, kind: Domain, metadata: {name: fed}, domain: example.com}`)
	p.deliver(everythingEverywhere(),
		`{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {external-dns.alpha.kubernetes.io/hostname: shop.example.org}}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`,
		`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, annotations: {external-dns.kubernetes.io/hostname: "*.example.org"}},
  spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`,
		objectYAML("multiclusterdns.kubefed.io/v1alpha1", "ServiceDNSRecord", "web", "domainRef: fed"),
		objectYAML("multiclusterdns.federation.k8s.io/v1alpha1", "MultiClusterIngressDNSRecord", "web", "hosts: [in.example.com]"))
	for i, member := range []*shell{p.eu, p.us} {
		member.balance("service/web", fmt.Sprint("192.0.2.", i+1))
		member.balance("ingress/web", fmt.Sprint("198.51.100.", i+1))
		member.setReady(true)
	}
	const plain, ingress = "dnsendpoints.externaldns.k8s.io/service-web", "dnsendpoints.multiclusterdns.federation.k8s.io/ingress-web"
	prefix := "web." + p.namespace + ".fed.svc."
	for _, object := range []string{"dnsendpoints.multiclusterdns.kubefed.io/service-web", "dnsendpoints.externaldns.k8s.io/servicednsrecord-web"} {
		p.awaitAnswers(object, prefix+"a.eu.example.com A 192.0.2.1", prefix+"eu.example.com A 192.0.2.1", prefix+"example.com A 192.0.2.1 192.0.2.2", prefix+"us.example.com A 192.0.2.2")
	}
	p.awaitAnswers(ingress, "in.example.com A 198.51.100.1 198.51.100.2")
	p.awaitAnswers("dnsendpoint/ingress-web", "*.example.org A 198.51.100.1 198.51.100.2")

	onlyUS := []string{"a.eu.shop.example.org CNAME eu.shop.example.org", "eu.shop.example.org CNAME shop.example.org", "shop.example.org A 192.0.2.2", "us.shop.example.org A 192.0.2.2"}
	p.eu.setReady(false)
	p.awaitAnswers(plain, onlyUS...)
	p.awaitAnswers(ingress, "in.example.com A 198.51.100.2")
	p.eu.setReady(true)
	p.awaitAnswers(ingress, "in.example.com A 198.51.100.1 198.51.100.2")
	p.awaitField(plain, ".spec.endpoints[2].targets[*]", "192.0.2.1 192.0.2.2")

	// The hub notices an outage of all one member at a time.
	eu.fail()
	us.fail()
	p.awaitField("multiclusteringressdnsrecord/web", ".status.conditions[0].reason", "NoClusterReached")
	p.has(ingress, ".spec.endpoints[0].targets[*]", "198.51.100.1 198.51.100.2")
	p.has(plain, ".spec.endpoints[2].targets[*]", "192.0.2.1 192.0.2.2")
	us.recover()
	p.awaitAnswers(ingress, "in.example.com A 198.51.100.2")
	p.awaitAnswers(plain, onlyUS...)

	// What a suspended placement no longer selects is still there, and so keeps its names.
	p.patch("placement/all", `{"spec": {"suspend": true, "resources": [{"kind": "Ingress"}]}}`, "--type=merge")
	p.kubectl("annotate", "service/web", "external-dns.kubernetes.io/ttl=60")
	p.awaitField(plain, ".spec.endpoints[2].recordTTL} {.spec.endpoints[2].targets[*]", "60 192.0.2.2")

	p.kubectl("annotate", "service/web", "external-dns.alpha.kubernetes.io/hostname-")
	p.kubectl("delete", "multiclusteringressdnsrecord/web")
	p.awaitGone(plain, ingress)
}
