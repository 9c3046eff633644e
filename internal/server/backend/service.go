package backend

import (
	"fmt"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Missing is why a Service leads nowhere.
type Missing struct {
	// Reason is the one that Kubernetes gives in an APIService's status.
	Reason  string
	message string
}

func (m *Missing) Error() string { return m.message }

// Addresses returns the hosts and ports behind a Service: its external name, or its ready endpoints.
// A workspace has no network, so a cluster IP leads nowhere.
func (b *Backends) Addresses(pass *reconcile.Pass, key store.Key, port int32) ([]string, *Missing) {
	service, ok := b.services.Get(pass, key)
	if !ok {
		return nil, &Missing{"ServiceNotFound", fmt.Sprintf("service %q not found in namespace %s", key.Name, key.Namespace)}
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return []string{net.JoinHostPort(service.Spec.ExternalName, strconv.Itoa(int(port)))}, nil
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if i < 0 {
		return nil, &Missing{"ServicePortError", fmt.Sprintf("no service port %d found for service %q", port, key.Name)}
	}
	all := b.slicesOf(pass, key)
	if len(all) == 0 {
		return nil, &Missing{"EndpointsNotFound", fmt.Sprintf("no endpoints available for service %q; in a workspace it needs an EndpointSlice, or the type ExternalName", key.Name)}
	}
	var addresses []string
	for _, slice := range all {
		addresses = append(addresses, readyAddresses(slice, service.Spec.Ports[i].Name)...)
	}
	if len(addresses) == 0 {
		return nil, &Missing{"MissingEndpoints", fmt.Sprintf("no endpoints available for service %q: none is ready with the port name %q", key.Name, service.Spec.Ports[i].Name)}
	}
	return addresses, nil
}

// IsInert reports whether a Service stands for pods, which run only on members: it has a selector, and the
// workspace has no EndpointSlice for it. What it serves is for the members, and has no effect on the hub.
func (b *Backends) IsInert(pass *reconcile.Pass, key store.Key) bool {
	return b.SelectsPods(pass, key) && len(b.slicesOf(pass, key)) == 0
}

// SelectsPods reports whether a Service has a selector that counts.
func (b *Backends) SelectsPods(pass *reconcile.Pass, key store.Key) bool {
	service, ok := b.services.Get(pass, key)
	return ok && service.Spec.Type != corev1.ServiceTypeExternalName && len(service.Spec.Selector) > 0
}

// WhyInert says so to a user.
func WhyInert(service store.Key) string {
	return fmt.Sprintf("inert in this workspace, and acts only on the clusters that it is delivered to: service %s selects pods, and has no endpoints here", service.Local())
}

func (b *Backends) slicesOf(pass *reconcile.Pass, service store.Key) []*discoveryv1.EndpointSlice {
	return slices.DeleteFunc(b.slices.List(pass, service.Workspace, service.Namespace), func(slice *discoveryv1.EndpointSlice) bool {
		return slice.Labels[discoveryv1.LabelServiceName] != service.Name
	})
}

func readyAddresses(slice *discoveryv1.EndpointSlice, portName string) []string {
	var addresses []string
	for _, port := range slice.Ports {
		if ptr.Deref(port.Name, "") != portName || port.Port == nil {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				addresses = append(addresses, net.JoinHostPort(endpoint.Addresses[0], strconv.Itoa(int(*port.Port))))
			}
		}
	}
	return addresses
}
