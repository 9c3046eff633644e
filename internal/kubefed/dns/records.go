package dns

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/topology"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// firstRecords begins the names of the kinds of record that came first.
const firstRecords = "MultiCluster"

// records is the controller of one kind of record, which is for the Services or the Ingresses of members.
type records struct {
	*controller

	kind    kinds.Resource
	exposed member.Kind
}

func (c *controller) manageRecords(kind kinds.Resource, exposed member.Kind) {
	reconcile.Manage(stored.Table[*kinds.Record](c.Runtime, kind), reconcile.Manager[*kinds.Record]{Name: "dns records", Reconcile: records{c, kind, exposed}.run})
}

func (r records) run(pass *reconcile.Pass, workspace string, record *kinds.Record) error {
	if !r.Workspaces.Has(pass, workspace) {
		return nil
	}
	report := func(reason, message string) {
		record.Status.Conditions = kinds.Timed(record.Status.Conditions, kinds.NewCondition(kinds.Ready, reason == "", reason, message))
	}
	federation, domain, err := r.domainOf(pass, workspace, record)
	if err != nil {
		report("InvalidDomain", err.Error())
		return nil
	}
	key := store.Key{Workspace: workspace, Namespace: record.Namespace, Name: record.Name}
	s := &survey{
		controller: r.controller, pass: pass, asker: reconcile.Address{Resource: stored.At(r.kind), Key: key}, kind: r.exposed,
		unready: record.Spec.AllowServiceWithoutEndpoints, lastPlaces: map[string]topology.Place{},
	}
	for _, last := range record.Status.DNS {
		s.lastPlaces[last.Cluster] = topology.Place{Region: last.Region, Zones: last.Zones}
	}
	sites := s.sites(clustersOf(pass, workspace))
	if s.looking {
		return nil
	}
	if !s.reached {
		report("NoClusterReached", "the hub can read no cluster, so the last answers stay")
		return nil
	}
	if s.doubting {
		return nil
	}

	endpoints := r.answersOf(record, federation, domain, sites)
	if i := slices.IndexFunc(endpoints, func(e kinds.Endpoint) bool { return !isName(e.DNSName) }); i >= 0 {
		report("InvalidName", fmt.Sprintf("%q is not a DNS name", endpoints[i].DNSName))
		return nil
	}
	for _, o := range r.outputs(pass, key, record) {
		if err := o.publish(pass, endpoints, nil); err != nil {
			report("NotPublished", err.Error())
			return reconcile.Quiet(err)
		}
	}
	record.Status.Domain, record.Status.DNS = domain, r.describe(sites)
	if slices.ContainsFunc(sites, func(s site) bool { return len(s.balancer) > 0 }) {
		report("", "")
	} else {
		report("NoAddresses", fmt.Sprintf("on no cluster has %s %s both a load balancer and a ready endpoint", strings.ToLower(r.exposed.Kind), key.Local()))
	}
	return nil
}

// domainOf returns the two parts that a Service's names take from its Domain. An Ingress has neither.
func (r records) domainOf(pass *reconcile.Pass, workspace string, record *kinds.Record) (federation, domain string, err error) {
	switch spec := record.Spec; {
	case r.exposed == ingresses:
		return "", "", nil
	case spec.DomainRef == "" && (spec.FederationName == "" || spec.DNSSuffix == ""):
		return "", "", errors.New("it needs spec.domainRef, or spec.federationName and spec.dnsSuffix")
	case spec.DomainRef == "":
		return spec.FederationName, spec.DNSSuffix, nil
	}
	for _, found := range stored.Table[*kinds.Domain](r.Runtime, kinds.DomainsOf(r.kind.GroupVersion())).List(pass, workspace, "") {
		if found.Name == record.Spec.DomainRef && (domain == "" || found.Namespace == kinds.SystemNamespace || found.Namespace == kinds.LegacySystemNamespace) {
			domain = found.Domain
		}
	}
	if domain == "" {
		return "", "", fmt.Errorf("there is no Domain named %s in %s", record.Spec.DomainRef, r.kind.Group)
	}
	return record.Spec.DomainRef, domain, nil
}

func (r records) answersOf(record *kinds.Record, federation, domain string, sites []site) []kinds.Endpoint {
	if r.exposed == services {
		return serviceAnswers(record, federation, domain, sites)
	}
	var namings []naming
	for _, host := range record.Spec.Hosts {
		namings = append(namings, naming{after: host, globalOnly: true})
	}
	return answers(namings, sites, record.Spec.RecordTTL)
}

// outputs returns the DNSEndpoint that KubeFed made, and one of external-dns's own kind, the only that it still reads.
func (r records) outputs(pass *reconcile.Pass, key store.Key, record *kinds.Record) []output {
	own, stock := key, key
	if r.kind.Kind != firstRecords+"ServiceDNSRecord" {
		own.Name = strings.ToLower(r.exposed.Kind) + "-" + key.Name
	}
	stock.Name = strings.ToLower(r.kind.Kind) + "-" + key.Name
	return []output{
		r.outputOf(pass, kinds.DNSEndpointsOf(r.kind.GroupVersion()), own, record, r.kind.GroupVersionKind),
		r.outputOf(pass, kinds.DNSEndpoints, stock, record, r.kind.GroupVersionKind),
	}
}

func (r records) describe(sites []site) (all []kinds.ClusterDNS) {
	for _, s := range sites {
		described := kinds.ClusterDNS{Cluster: s.cluster, Region: s.Region, Zones: s.Zones}
		if described.LoadBalancer.Ingress = s.balancer; r.kind.Group == kinds.LegacyDNS.Group {
			described.Zone = cmp.Or(s.Zones...)
		}
		all = append(all, described)
	}
	return all
}

func isName(name string) bool {
	return len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) == 0
}
