package authn

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/store"
)

// boundObjects finds the objects that a token names, in the context's workspace.
type boundObjects struct {
	store *store.Store
}

func get[T store.Typed](ctx context.Context, s *store.Store, resource schema.GroupResource, namespace, name string) (T, error) {
	object := s.Get(store.ResourceOf(resource), store.Key{Workspace: store.WorkspaceFrom(ctx), Namespace: namespace, Name: name})
	if object == nil {
		var none T
		return none, apierrors.NewNotFound(resource, name)
	}
	return store.Decode[T](object)
}

func (b boundObjects) GetServiceAccount(ctx context.Context, namespace, name string) (*corev1.ServiceAccount, error) {
	return get[*corev1.ServiceAccount](ctx, b.store, corev1.Resource("serviceaccounts"), namespace, name)
}

func (b boundObjects) GetPod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	return get[*corev1.Pod](ctx, b.store, corev1.Resource("pods"), namespace, name)
}

func (b boundObjects) GetSecret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	return get[*corev1.Secret](ctx, b.store, corev1.Resource("secrets"), namespace, name)
}

func (b boundObjects) GetNode(ctx context.Context, name string) (*corev1.Node, error) {
	return get[*corev1.Node](ctx, b.store, corev1.Resource("nodes"), "", name)
}

func (b boundObjects) GetValidatingWebhookConfiguration(ctx context.Context, name string) (*admissionv1.ValidatingWebhookConfiguration, error) {
	return get[*admissionv1.ValidatingWebhookConfiguration](ctx, b.store, admissionv1.Resource("validatingwebhookconfigurations"), "", name)
}

func (b boundObjects) GetMutatingWebhookConfiguration(ctx context.Context, name string) (*admissionv1.MutatingWebhookConfiguration, error) {
	return get[*admissionv1.MutatingWebhookConfiguration](ctx, b.store, admissionv1.Resource("mutatingwebhookconfigurations"), "", name)
}
