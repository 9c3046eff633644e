package dns

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/atoll-dev/atoll/internal/kubefed/topology"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// The kinds that are read on members.
var (
	services       = member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Service"), Resource: "services"}
	ingresses      = member.Kind{GroupVersionKind: networkingv1.SchemeGroupVersion.WithKind("Ingress"), Resource: "ingresses"}
	endpointSlices = member.Kind{GroupVersionKind: discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"), Resource: "endpointslices"}
)

// survey is one look at the objects of a kind that have the asker's namespace and name.
type survey struct {
	*controller

	pass  *reconcile.Pass
	asker reconcile.Address
	kind  member.Kind
	// unready counts a member whatever its endpoints are.
	unready bool
	// lastPlaces are for the members that cannot be reached.
	lastPlaces map[string]topology.Place

	// looking is set once a read is found to be under way, and reached once a member has answered.
	looking, reached bool
	// doubting is set if a member was lost so lately that the others may be about to be.
	doubting bool
}

// sites returns one for each of some clusters.
func (s *survey) sites(clusters []store.Key) []site {
	var sites []site
	for _, cluster := range clusters {
		found := site{cluster: cluster.Name, Place: s.lastPlaces[cluster.Name]}
		m, _ := s.Members.Get(s.pass, cluster)
		place, looked := s.Places.Of(s.pass, cluster, s.asker)
		if place != nil {
			found.Place = *place
		}
		read := false
		if m.Problem == "" {
			s.looking = s.looking || !looked
			found.balancer, read = s.balancerOn(cluster)
			found.targets = s.resolve(found.balancer)
		}
		s.note(sighting{cluster.Name, s.asker}, read)
		sites = append(sites, found)
	}
	return sites
}

// lossPatience is how long the answers keep a member that can no longer be read. When the hub is cut off from all
// members, it notices that of each within this time of the first.
const lossPatience = 10 * time.Second

// sighting is one member, as one asker reads it.
type sighting struct {
	cluster string
	asker   reconcile.Address
}

// note records whether a member could be read.
func (s *survey) note(key sighting, read bool) {
	lost, wasRead := s.lost.Peek(key)
	switch {
	case read:
		s.reached, lost = true, time.Time{}
	case !wasRead:
		return
	case lost.IsZero():
		lost = time.Now()
	}
	s.lost.Put(s.pass, key, lost)
	if due := lost.Add(lossPatience); time.Now().Before(due) {
		s.doubting = true
		s.pass.RunAgainAt(due)
	}
}

// exposed is what matters of a Service or an Ingress.
type exposed struct {
	Spec   networkingv1.IngressSpec `json:"spec"`
	Status struct {
		LoadBalancer corev1.LoadBalancerStatus `json:"loadBalancer"`
	} `json:"status"`
}

// balancerOn returns the addresses of the object on a member, if it can serve there, and whether the member could be read.
func (s *survey) balancerOn(cluster store.Key) (balancer []corev1.LoadBalancerIngress, read bool) {
	objects := s.Delivery.Objects()
	own := member.Query{Cluster: cluster, Kind: s.kind, Namespace: s.asker.Namespace}
	backends := member.Query{Cluster: cluster, Kind: endpointSlices, Namespace: s.asker.Namespace}
	objects.Need(s.pass, own, s.asker)
	objects.Need(s.pass, backends, s.asker)
	live, ownErr := objects.Get(s.pass, member.ObjectKey{Query: own, Namespace: s.asker.Namespace, Name: s.asker.Name})
	all, backendsErr := objects.List(s.pass, backends, s.asker.Namespace)
	if err := errors.Join(ownErr, backendsErr); err != nil {
		s.looking = s.looking || errors.Is(err, member.ErrUnsynced)
		return nil, false
	}
	var object exposed
	if live == nil || live.DeletionTimestamp != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(live.Content, &object) != nil {
		return nil, true
	}
	names := []string{s.asker.Name}
	if s.kind == ingresses {
		names = backendsOf(object.Spec)
	}
	// An Ingress may lead to something other than Services with endpoints.
	if listed, ready := readiness(all, names); !ready && !s.unready && (listed || s.kind == services) {
		return nil, true
	}
	return object.Status.LoadBalancer.Ingress, true
}

func backendsOf(spec networkingv1.IngressSpec) (names []string) {
	backends := []networkingv1.IngressBackend{ptr.Deref(spec.DefaultBackend, networkingv1.IngressBackend{})}
	for _, rule := range spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			backends = append(backends, path.Backend)
		}
	}
	for _, backend := range backends {
		if backend.Service != nil {
			names = append(names, backend.Service.Name)
		}
	}
	return names
}

// readiness reports whether any of the named Services has a slice, and whether any has a ready endpoint.
func readiness(all []*member.Object, names []string) (listed, ready bool) {
	for _, object := range all {
		var slice discoveryv1.EndpointSlice
		if !slices.Contains(names, object.Labels[discoveryv1.LabelServiceName]) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Content, &slice) != nil {
			continue
		}
		listed = true
		ready = ready || slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
	}
	return listed, ready
}

func (s *survey) resolve(balancer []corev1.LoadBalancerIngress) (t targets) {
	for _, entry := range balancer {
		if address, err := netip.ParseAddr(entry.IP); err == nil {
			t.addresses = append(t.addresses, address)
		} else if name := strings.TrimSuffix(entry.Hostname, "."); name != "" {
			addresses, known := s.hosts.addresses(s.pass, s.asker, name)
			if t.addresses, s.looking = append(t.addresses, addresses...), s.looking || !known; len(addresses) == 0 {
				t.hosts = append(t.hosts, name)
			}
		}
	}
	return t
}
