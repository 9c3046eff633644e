package plugins

import (
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// place is where a plugin runs. A provider's webhooks and policies run on its consumers' objects.
type place struct {
	// owner is the workspace that has the configuration, with its Services and parameters.
	owner string
	// subject is the workspace that has the objects, with their namespaces and schemas. It is empty for a plugin
	// that needs neither.
	subject string
}

func (p place) client(runtime *reconcile.Runtime) (kubernetes.Interface, error) {
	client, err := kubernetes.NewForConfig(runtime.Config(p.owner))
	if p.subject == "" || p.subject == p.owner {
		return client, err
	}
	schemas, schemasErr := discovery.NewDiscoveryClientForConfig(runtime.Config(p.subject))
	return withDiscovery{client, schemas}, errors.Join(err, schemasErr)
}

type withDiscovery struct {
	kubernetes.Interface

	discovery *discovery.DiscoveryClient
}

func (w withDiscovery) Discovery() discovery.DiscoveryInterfaces { return w.discovery }

func (p place) namespaces(s *store.Store) cache.Indexer {
	if p.subject == "" {
		return bareNamespaces{}
	}
	return liveNamespaces{store: s, workspace: p.subject}
}

// bareNamespaces has every namespace, and knows only its name.
type bareNamespaces struct{ cache.Indexer }

func (bareNamespaces) GetByKey(name string) (any, bool, error) {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, true, nil
}

// looksAround reports whether a configuration needs more of a workspace than the request's objects.
func looksAround(configuration store.Typed) bool {
	switch c := configuration.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		return slices.ContainsFunc(c.Webhooks, func(hook admissionv1.MutatingWebhook) bool { return selects(hook.NamespaceSelector) })
	case *admissionv1.ValidatingWebhookConfiguration:
		return slices.ContainsFunc(c.Webhooks, func(hook admissionv1.ValidatingWebhook) bool { return selects(hook.NamespaceSelector) })
	case *admissionv1.ValidatingAdmissionPolicy:
		return matchesNamespaces(c.Spec.MatchConstraints) || strings.Contains(c.Spec.String(), "namespaceObject")
	case *admissionv1.ValidatingAdmissionPolicyBinding:
		return matchesNamespaces(c.Spec.MatchResources)
	}
	// A mutating policy needs the schema.
	return true
}

func matchesNamespaces(match *admissionv1.MatchResources) bool {
	return match != nil && selects(match.NamespaceSelector)
}

func selects(selector *metav1.LabelSelector) bool {
	return selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0
}
