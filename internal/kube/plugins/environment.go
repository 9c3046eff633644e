package plugins

import (
	"context"
	"errors"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	mutatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	validatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	webhookinitializer "k8s.io/apiserver/pkg/admission/plugin/webhook/initializer"
	mutatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/mutating"
	validatingwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook/validating"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/util/retry"
	"k8s.io/kubernetes/pkg/kubeapiserver/admission/exclusion"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/backend"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// Environment is what webhooks and policies need from the hub.
type Environment struct {
	Runtime    *reconcile.Runtime
	Catalog    *catalog.Catalog
	Backends   *backend.Backends
	Authorizer authorizer.Authorizer
}

// Configurable returns the checks that a workspace's administrators configure, in Kubernetes' order.
func (e Environment) Configurable() []admission.Interface {
	return []admission.Interface{
		inertWarning{admission.NewHandler(admission.Create, admission.Update), e},
		patient{mutating{e.configured(
			func() (admission.Interface, error) { return mutatingpolicy.NewPlugin(nil) },
			configurationOf[*admissionv1.MutatingAdmissionPolicy]("mutatingadmissionpolicies"),
			configurationOf[*admissionv1.MutatingAdmissionPolicyBinding]("mutatingadmissionpolicybindings"),
		)}},
		mutating{e.configured(
			func() (admission.Interface, error) { return mutatingwebhook.NewMutatingWebhook(nil) },
			configurationOf[*admissionv1.MutatingWebhookConfiguration]("mutatingwebhookconfigurations"),
		)},
		validating{e.configured(
			func() (admission.Interface, error) { return validatingpolicy.NewPlugin(nil) },
			configurationOf[*admissionv1.ValidatingAdmissionPolicy]("validatingadmissionpolicies"),
			configurationOf[*admissionv1.ValidatingAdmissionPolicyBinding]("validatingadmissionpolicybindings"),
		)},
		validating{e.configured(
			func() (admission.Interface, error) { return validatingwebhook.NewValidatingAdmissionWebhook(nil) },
			configurationOf[*admissionv1.ValidatingWebhookConfiguration]("validatingwebhookconfigurations"),
		)},
	}
}

// initialize ties a plugin to a place. A policy's parameters are watched until stop is called.
func (e Environment) initialize(plugin admission.Interface, at place, configure func(informers.SharedInformerFactory) error) (stop func(), err error) {
	workspace := at.owner
	client, clientErr := at.client(e.Runtime)
	dynamicClient, dynamicErr := dynamic.NewForConfig(e.Runtime.Config(workspace))
	factory := informers.NewSharedInformerFactory(client, 0)
	provide(factory, &corev1.Namespace{}, at.namespaces(e.Runtime.Store()))
	if err := errors.Join(clientErr, dynamicErr, configure(factory)); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	admission.PluginInitializers{
		initializer.New(client, dynamicClient, factory, e.Authorizer, feature.DefaultFeatureGate, compatibility.DefaultBuildEffectiveVersion(), ctx.Done(), mapper{catalog: e.Catalog, pass: e.Runtime.View(ctx), workspace: workspace}),
		webhookinitializer.NewPluginInitializer(e.Backends.Clients, e.Backends.Services(workspace)),
	}.Initialize(plugin)
	if wants, ok := plugin.(initializer.WantsExcludedAdmissionResources); ok {
		wants.SetExcludedAdmissionResources(exclusion.Excluded())
	}
	if err := admission.ValidateInitialization(plugin); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// patient waits for a mutating policy's schemas. Upstream loads them in the background, and answers 503
// without changing the object until it has.
type patient struct{ mutating }

func (p patient) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	return retry.OnError(wait.Backoff{Duration: 10 * time.Millisecond, Factor: 2, Steps: 8}, apierrors.IsServiceUnavailable, func() error {
		return p.mutating.Admit(ctx, a, o)
	})
}
