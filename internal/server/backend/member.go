package backend

import (
	"fmt"
	"net/http"
	"net/url"
	"path"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Member is the API server of a cluster that has a copy of a Service.
type Member struct {
	Name      string
	URL       string
	Transport http.RoundTripper
}

// FindMembers says how to find the reachable members that have a Service, best first. It must be called before the
// first request.
func (b *Backends) FindMembers(find func(*reconcile.Pass, store.Key) []Member) { b.members = find }

// ConversionClients is Clients for a workspace's conversion webhooks. Unlike an admission webhook, one of these
// cannot be left out, so behind an inert Service it is reached through a member.
func (b *Backends) ConversionClients(workspace string) webhook.AuthenticationInfoResolverWrapper {
	return func(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
		return &webhook.AuthenticationInfoResolverDelegator{
			ClientConfigForFunc: func(string) (*rest.Config, error) { return b.config(), nil },
			ClientConfigForServiceFunc: func(name, namespace string, port int) (*rest.Config, error) {
				config := b.config()
				config.Wrap(func(direct http.RoundTripper) http.RoundTripper {
					return throughMember{b, store.Key{Workspace: workspace, Namespace: namespace, Name: name}, port, direct}
				})
				return config, nil
			},
		}
	}
}

// ConversionServices is Services for the same.
func (b *Backends) ConversionServices(workspace string) webhook.ServiceResolver {
	return resolver{backends: b, workspace: workspace, throughMembers: true}
}

type throughMember struct {
	backends *Backends
	service  store.Key
	port     int
	direct   http.RoundTripper
}

func (t throughMember) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != onMembers {
		return t.direct.RoundTrip(r)
	}
	err := fmt.Errorf("service %s runs only on members, and none that can be reached has it; place it on one", t.service.Local())
	for _, member := range t.backends.members(t.backends.runtime.View(r.Context()), t.service) {
		var response *http.Response
		if response, err = t.send(r, member); err == nil {
			return response, nil
		}
		err = fmt.Errorf("through cluster %s: %w", member.Name, err)
	}
	return nil, err
}

func (t throughMember) send(r *http.Request, member Member) (*http.Response, error) {
	// Cleaned on its own, the webhook's path cannot lead out of the proxy into the member's API.
	hook := url.URL{Path: path.Clean("/" + r.URL.Path)}
	address, err := url.Parse(fmt.Sprintf("%s/api/v1/namespaces/%s/services/https:%s:%d/proxy%s", member.URL, t.service.Namespace, t.service.Name, t.port, hook.EscapedPath()))
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.URL, r.Host = address, ""
	if r.Body, err = r.GetBody(); err != nil {
		return nil, err
	}
	response, err := member.Transport.RoundTrip(r)
	if err == nil && response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("service %s answers %s", t.service.Local(), response.Status)
	}
	return response, err
}

// ConvertsOnMembers reports whether a workspace's definition has a conversion webhook that is reached through a member.
func (b *Backends) ConvertsOnMembers(pass *reconcile.Pass, workspace string, definition *apiextensionsv1.CustomResourceDefinition) bool {
	conversion := definition.Spec.Conversion
	if conversion == nil || conversion.Webhook == nil || conversion.Webhook.ClientConfig == nil || conversion.Webhook.ClientConfig.Service == nil {
		return false
	}
	service := conversion.Webhook.ClientConfig.Service
	return b.IsInert(pass, store.Key{Workspace: workspace, Namespace: service.Namespace, Name: service.Name})
}
