// Package backend reaches the servers that a tenant registers in its workspace, such as webhooks.
// Every connection goes through egress and carries none of the hub's credentials.
package backend

import (
	"context"
	"math/rand/v2"
	"net/http"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"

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
	members  func(*reconcile.Pass, store.Key) []Member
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

// Services returns upstream's view of one workspace's Services.
func (b *Backends) Services(workspace string) webhook.ServiceResolver {
	return resolver{backends: b, workspace: workspace}
}

// onMembers stands for the address of a Service that only members can reach.
const onMembers = "members.invalid"

type resolver struct {
	backends       *Backends
	workspace      string
	throughMembers bool
}

func (r resolver) ResolveEndpoint(namespace, name string, port int32) (*url.URL, error) {
	view, key := r.backends.runtime.View(context.Background()), store.Key{Workspace: r.workspace, Namespace: namespace, Name: name}
	if r.throughMembers && r.backends.IsInert(view, key) {
		return &url.URL{Scheme: "https", Host: onMembers}, nil
	}
	addresses, missing := r.backends.Addresses(view, key, port)
	if missing != nil {
		return nil, missing
	}
	return &url.URL{Scheme: "https", Host: addresses[rand.IntN(len(addresses))]}, nil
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
		WrapTransport: guardAnswers,
	}
}

// longestReview bounds a webhook's answer, which for a conversion holds a whole list.
const longestReview = 64 << 20

func guardAnswers(next http.RoundTripper) http.RoundTripper {
	return egress.LimitAnswers(egress.RefuseRedirects(next), longestReview)
}
