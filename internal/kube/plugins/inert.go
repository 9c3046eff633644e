package plugins

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/kubernetes/pkg/apis/admissionregistration"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/backend"
	"github.com/atoll-dev/atoll/internal/store"
)

// inertServices are the Services, among those that a workspace's webhooks name, whose pods run only on members.
// The hub leaves those webhooks out: it could not call them, and they would refuse every write that they match.
type inertServices []store.Key

func (e Environment) inertServices(pass *reconcile.Pass, workspace string, services []*admissionv1.ServiceReference) inertServices {
	var inert inertServices
	for _, service := range services {
		if service == nil {
			continue
		}
		if key := (store.Key{Workspace: workspace, Namespace: service.Namespace, Name: service.Name}); e.Backends.IsInert(pass, key) {
			inert = append(inert, key)
		}
	}
	return inert
}

func (i inertServices) has(config admissionv1.WebhookClientConfig) bool {
	return config.Service != nil && slices.ContainsFunc(i, func(key store.Key) bool {
		return key.Namespace == config.Service.Namespace && key.Name == config.Service.Name
	})
}

// servicesOf returns the Service of each webhook in a configuration, which is nil for one that has a URL.
func servicesOf(configuration store.Typed) (services []*admissionv1.ServiceReference) {
	switch c := configuration.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for _, hook := range c.Webhooks {
			services = append(services, hook.ClientConfig.Service)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for _, hook := range c.Webhooks {
			services = append(services, hook.ClientConfig.Service)
		}
	}
	return services
}

// active returns a configuration without its inert webhooks.
func (i inertServices) active(configuration store.Typed) store.Typed {
	switch c := configuration.DeepCopyObject().(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		c.Webhooks = slices.DeleteFunc(c.Webhooks, func(hook admissionv1.MutatingWebhook) bool { return i.has(hook.ClientConfig) })
		return c
	case *admissionv1.ValidatingWebhookConfiguration:
		c.Webhooks = slices.DeleteFunc(c.Webhooks, func(hook admissionv1.ValidatingWebhook) bool { return i.has(hook.ClientConfig) })
		return c
	}
	return configuration
}

// inertWarning tells whoever writes a webhook that the hub will not call it.
type inertWarning struct {
	*admission.Handler

	environment Environment
}

func (w inertWarning) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	var services []*admissionv1.ServiceReference
	add := func(config admissionregistration.WebhookClientConfig) {
		if config.Service != nil {
			services = append(services, &admissionv1.ServiceReference{Namespace: config.Service.Namespace, Name: config.Service.Name})
		}
	}
	switch c := a.GetObject().(type) {
	case *admissionregistration.MutatingWebhookConfiguration:
		for _, hook := range c.Webhooks {
			add(hook.ClientConfig)
		}
	case *admissionregistration.ValidatingWebhookConfiguration:
		for _, hook := range c.Webhooks {
			add(hook.ClientConfig)
		}
	}
	for _, service := range w.environment.inertServices(w.environment.Runtime.View(ctx), store.WorkspaceFrom(ctx), services) {
		warning.AddWarning(ctx, "", "a webhook of "+a.GetName()+" is "+backend.WhyInert(service))
	}
	return nil
}

// ReportInertWebhooks adds the controllers that record an event when a webhook becomes inert, since its
// configuration has no status to say so in.
func (e Environment) ReportInertWebhooks() {
	reportInert[*admissionv1.MutatingWebhookConfiguration](e, "MutatingWebhookConfiguration")
	reportInert[*admissionv1.ValidatingWebhookConfiguration](e, "ValidatingWebhookConfiguration")
}

func reportInert[T store.Typed](e Environment, kind string) {
	resource := strings.ToLower(kind) + "s"
	table := reconcile.NewStored[T](e.Runtime, admissionv1.SchemeGroupVersion.WithResource(resource))
	events := reconcile.NewStored[*corev1.Event](e.Runtime, corev1.SchemeGroupVersion.WithResource("events"))
	run := func(pass *reconcile.Pass, key store.Key) error {
		configuration, exists := table.Get(pass, key)
		if !exists {
			return nil
		}
		inert := e.inertServices(pass, key.Workspace, servicesOf(configuration))
		if len(inert) == 0 {
			return nil
		}
		// An event expires, and is not made again until something changes.
		name := store.Key{Workspace: key.Workspace, Namespace: metav1.NamespaceDefault, Name: "inert." + string(configuration.GetUID())}
		if e.Runtime.Store().Get(events.Resource(), name) != nil {
			return nil
		}
		now := metav1.Now()
		_, err := events.Create(pass, key.Workspace, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
			InvolvedObject: corev1.ObjectReference{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind, Name: key.Name, UID: configuration.GetUID()},
			Type:           corev1.EventTypeNormal, Reason: "Inert", Message: "a webhook is " + backend.WhyInert(inert[0]),
			Source: corev1.EventSource{Component: reconcile.FieldManager}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
		})
		return reconcile.Quiet(err)
	}
	reconcile.Register(e.Runtime, reconcile.Controller[store.Key]{Name: "inert " + resource, Run: run}, table)
}
