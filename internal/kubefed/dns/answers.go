package dns

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/topology"
)

// defaultTTL is KubeFed's, in seconds.
const defaultTTL = 180

// site is one member, as it bears on the answers. One that does not count has only its place.
type site struct {
	topology.Place

	cluster  string
	balancer []corev1.LoadBalancerIngress
	targets  targets
}

// targets are the addresses of load balancers, and the host names of those that resolve to none.
type targets struct {
	addresses []netip.Addr
	hosts     []string
}

// naming makes a name at each level: before, the zone and the region where there are any, and after.
type naming struct {
	before, after string
	// globalOnly leaves out regions and zones.
	globalOnly bool
}

func (n naming) name(within ...string) string {
	labels := slices.DeleteFunc(slices.Concat([]string{n.before}, within, []string{n.after}), func(label string) bool { return label == "" })
	return strings.ToLower(strings.TrimSuffix(strings.Join(labels, "."), "."))
}

// answers returns the records of some namings. A zone without targets is an alias of its region, and such a region of
// the global name, which is then left out itself.
func answers(namings []naming, sites []site, ttl int64) []kinds.Endpoint {
	found, fallbacks := map[string]targets{}, map[string]string{}
	for _, n := range namings {
		for _, s := range sites {
			add := func(name, fallback string) {
				found[name], fallbacks[name] = targets{slices.Concat(found[name].addresses, s.targets.addresses), slices.Concat(found[name].hosts, s.targets.hosts)}, fallback
			}
			add(n.name(), "")
			// A label that cannot be part of a name costs only its own names.
			if n.globalOnly || s.Region == "" || !isName(n.name(s.Region)) {
				continue
			}
			add(n.name(s.Region), n.name())
			for _, zone := range s.Zones {
				if isName(n.name(zone, s.Region)) {
					add(n.name(zone, s.Region), n.name(s.Region))
				}
			}
		}
	}
	var endpoints []kinds.Endpoint
	for name, t := range found {
		for recordType, values := range t.records(fallbacks[name]) {
			endpoints = append(endpoints, kinds.Endpoint{
				DNSName: name, RecordType: recordType, Targets: slices.Compact(slices.Sorted(slices.Values(values))), RecordTTL: cmp.Or(ttl, defaultTTL),
			})
		}
	}
	return sorted(endpoints)
}

// records returns the values of one name by type. An alias has one value, and stands alone.
func (t targets) records(fallback string) map[string][]string {
	records := map[string][]string{}
	for _, address := range t.addresses {
		recordType := "AAAA"
		if address = address.Unmap(); address.Is4() {
			recordType = "A"
		}
		records[recordType] = append(records[recordType], address.String())
	}
	if alias := cmp.Or(append(slices.Sorted(slices.Values(t.hosts)), fallback)...); len(records) == 0 && alias != "" {
		records["CNAME"] = []string{alias}
	}
	return records
}

func sorted(endpoints []kinds.Endpoint) []kinds.Endpoint {
	slices.SortFunc(endpoints, func(a, b kinds.Endpoint) int {
		return cmp.Or(cmp.Compare(a.DNSName, b.DNSName), cmp.Compare(a.RecordType, b.RecordType))
	})
	return endpoints
}

// serviceAnswers returns those of a Service's record, for a federation in a domain.
func serviceAnswers(record *kinds.Record, federation, domain string, sites []site) []kinds.Endpoint {
	spec := record.Spec
	n := naming{before: strings.Join([]string{cmp.Or(spec.ExternalName, record.Name), record.Namespace, federation, "svc"}, "."), after: domain}
	endpoints := answers([]naming{n}, sites, spec.RecordTTL)
	for i := range endpoints {
		if spec.ExternalName != "" {
			endpoints[i].Labels = map[string]string{"serviceName": record.Name}
		}
	}
	if spec.DNSPrefix != "" {
		alias := naming{before: spec.DNSPrefix, after: domain}.name()
		endpoints = append(endpoints, kinds.Endpoint{DNSName: alias, RecordType: "CNAME", Targets: []string{n.name()}, RecordTTL: cmp.Or(spec.RecordTTL, defaultTTL)})
	}
	return sorted(endpoints)
}
