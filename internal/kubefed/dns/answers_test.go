package dns

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/topology"
)

func at(region, zone string, balancers ...string) site {
	s := site{Place: topology.Place{Region: region, Zones: strings.Fields(zone)}}
	for _, balancer := range balancers {
		if address, err := netip.ParseAddr(balancer); err == nil {
			s.targets.addresses = append(s.targets.addresses, address)
		} else {
			s.targets.hosts = append(s.targets.hosts, balancer)
		}
	}
	return s
}

func TestAServiceHasNamesAtEachLevelThatFallBackUpwards(t *testing.T) {
	for name, c := range map[string]struct {
		names kinds.ServiceNames
		sites []site
		// In want, P stands for the names' common beginning.
		want []string
	}{
		"an empty zone leads to its region, and an empty region to all": {
			sites: []site{at("eu", "a", "192.0.2.2", "2001:db8::1"), at("eu", "b"), at("us", "c"), at("", "", "192.0.2.1", "192.0.2.2")},
			want: []string{
				"P.a.eu.example.com A [192.0.2.2]", "P.a.eu.example.com AAAA [2001:db8::1]", "P.b.eu.example.com CNAME [P.eu.example.com]",
				"P.c.us.example.com CNAME [P.us.example.com]", "P.eu.example.com A [192.0.2.2]", "P.eu.example.com AAAA [2001:db8::1]",
				"P.example.com A [192.0.2.1 192.0.2.2]", "P.example.com AAAA [2001:db8::1]", "P.us.example.com CNAME [P.example.com]",
			},
		},
		"an empty global name is left out": {sites: []site{at("eu", "")}, want: []string{"P.eu.example.com CNAME [P.example.com]"}},
		"a region or a zone that is no DNS label gets no name": {
			sites: []site{at("eu_1", "a", "192.0.2.1"), at("us", "a_1", "192.0.2.2")},
			want:  []string{"P.example.com A [192.0.2.1 192.0.2.2]", "P.us.example.com A [192.0.2.2]"},
		},
		"a host without addresses is an alias only where it stands alone": {
			sites: []site{at("eu", "", "lb.example.net"), at("", "", "192.0.2.1")},
			want:  []string{"P.eu.example.com CNAME [lb.example.net]", "P.example.com A [192.0.2.1]"},
		},
		"an external name and a prefix": {
			names: kinds.ServiceNames{ExternalName: "store", DNSPrefix: "www"}, sites: []site{at("", "", "192.0.2.1")},
			want: []string{"store.shop.fed.svc.example.com A [192.0.2.1] web", "www.example.com CNAME [store.shop.fed.svc.example.com]"},
		},
	} {
		record := &kinds.Record{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: kinds.RecordSpec{ServiceNames: c.names}}
		var got []string
		for _, e := range serviceAnswers(record, "fed", "example.com.", c.sites) {
			line := fmt.Sprintln(e.DNSName, e.RecordType, e.Targets, e.Labels["serviceName"])
			if got = append(got, strings.ReplaceAll(strings.TrimSpace(line), "web.shop.fed.svc", "P")); e.RecordTTL != 180 {
				t.Errorf("%s: %s has the TTL %d", name, e.DNSName, e.RecordTTL)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAnnotationsAreReadAsExternalDNSReadsThem(t *testing.T) {
	read := func(prefix, hostname, ttl string) string {
		namings, seconds, err := readAnnotations(&metav1.ObjectMeta{Annotations: map[string]string{prefix + "/hostname": hostname, prefix + "/ttl": ttl}})
		var names []string
		for _, e := range answers(namings, []site{at("eu", "", "192.0.2.1")}, seconds) {
			names = append(names, fmt.Sprint(e.DNSName, " ", e.RecordTTL))
		}
		return fmt.Sprint(names, err)
	}
	for got, want := range map[string]string{
		read("external-dns.kubernetes.io", "Shop.example.com., *.example.org", "1m"): "[*.example.org 60 eu.shop.example.com 60 shop.example.com 60] <nil>",
		read("external-dns.alpha.kubernetes.io", "example.com", "30"):                "[eu.example.com 30 example.com 30] <nil>",
		read("external-dns.kubernetes.io", "https://example.com", ""):                `[] "https://example.com" in its hostname annotation is not a DNS name`,
		read("external-dns.kubernetes.io", "example.com", "soon"):                    "[] its ttl annotation must be a number of seconds, or a duration such as 5m",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
