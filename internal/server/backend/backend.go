// Package backend reaches the servers that a tenant registers in its workspace, such as webhooks.
// Every connection goes through egress and carries none of the hub's credentials.
package backend

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Backends finds and dials tenants' servers.
type Backends struct {
	runtime  *reconcile.Runtime
	dialer   *egress.Dialer
	services *reconcile.Stored[*corev1.Service]
	slices   *reconcile.Stored[*discoveryv1.EndpointSlice]
}

// New returns the backends of all workspaces.
func New(runtime *reconcile.Runtime, dialer *egress.Dialer) *Backends {
	return &Backends{
		runtime:  runtime,
		dialer:   dialer,
		services: reconcile.NewStored[*corev1.Service](runtime, corev1.SchemeGroupVersion.WithResource("services")),
		slices:   reconcile.NewStored[*discoveryv1.EndpointSlice](runtime, discoveryv1.SchemeGroupVersion.WithResource("endpointslices")),
	}
}

// Resolve returns a host and port behind a Service: its external name, or one of its ready endpoints.
// A workspace has no network, so a cluster IP leads nowhere.
func (b *Backends) Resolve(pass *reconcile.Pass, key store.Key, port int32) (string, error) {
	service, ok := b.services.Get(pass, key)
	if !ok {
		return "", fmt.Errorf("service %q not found", key.Name)
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return net.JoinHostPort(service.Spec.ExternalName, strconv.Itoa(int(port))), nil
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if i < 0 {
		return "", fmt.Errorf("no service port %d found for service %q", port, key.Name)
	}
	var addresses []string
	for _, slice := range b.slices.List(pass, key.Workspace, key.Namespace) {
		if slice.Labels[discoveryv1.LabelServiceName] == key.Name {
			addresses = append(addresses, readyAddresses(slice, service.Spec.Ports[i].Name)...)
		}
	}
	if len(addresses) == 0 {
		return "", fmt.Errorf("no endpoints available for service %q; in a workspace it needs an EndpointSlice, or the type ExternalName", key.Name)
	}
	return addresses[rand.IntN(len(addresses))], nil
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

// Services returns upstream's view of one workspace's Services.
func (b *Backends) Services(workspace string) webhook.ServiceResolver { return resolver{b, workspace} }

type resolver struct {
	backends  *Backends
	workspace string
}

func (r resolver) ResolveEndpoint(namespace, name string, port int32) (*url.URL, error) {
	view := r.backends.runtime.View(context.Background())
	host, err := r.backends.Resolve(view, store.Key{Workspace: r.workspace, Namespace: namespace, Name: name}, port)
	return &url.URL{Scheme: "https", Host: host}, err
}

// Clients replaces upstream's way to configure a webhook's client.
func (b *Backends) Clients(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
	return &webhook.AuthenticationInfoResolverDelegator{
		ClientConfigForFunc:        func(string) (*rest.Config, error) { return b.config(), nil },
		ClientConfigForServiceFunc: func(string, string, int) (*rest.Config, error) { return b.config(), nil },
	}
}

func (b *Backends) config() *rest.Config {
	return &rest.Config{
		UserAgent:     "atoll",
		Dial:          b.dialer.DialContext,
		Proxy:         func(*http.Request) (*url.URL, error) { return nil, nil },
		WrapTransport: egress.RefuseRedirects,
	}
}
