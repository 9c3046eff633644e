package plugins

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"

	"github.com/atoll-dev/atoll/internal/store"
)

// twoPhases is a plugin that both mutates and validates.
type twoPhases interface {
	admission.MutationInterface
	admission.ValidationInterface
}

// perRequest makes a plugin for each request. prepare returns nil if the request is of no concern to it.
type perRequest struct {
	*admission.Handler

	prepare func(workspace string, a admission.Attributes) (twoPhases, error)
}

func (p perRequest) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	plugin, err := p.prepare(store.WorkspaceFrom(ctx), a)
	if plugin == nil || err != nil {
		return err
	}
	return plugin.Admit(ctx, a, o)
}

func (p perRequest) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	plugin, err := p.prepare(store.WorkspaceFrom(ctx), a)
	if plugin == nil || err != nil {
		return err
	}
	return plugin.Validate(ctx, a, o)
}

// LimitRanger applies a namespace's LimitRanges.
func LimitRanger(s *store.Store) admission.Interface {
	return perRequest{admission.NewHandler(admission.Create, admission.Update), func(workspace string, a admission.Attributes) (twoPhases, error) {
		if !new(limitranger.DefaultLimitRangerActions).SupportsAttributes(a) {
			return nil, nil
		}
		ranges := s.List(store.Resource{Name: "limitranges"}, workspace, a.GetNamespace())
		if len(ranges) == 0 {
			return nil, nil
		}
		plugin, err := limitranger.NewLimitRanger(nil)
		if err != nil {
			return nil, err
		}
		factory := informers.NewSharedInformerFactory(nil, 0)
		err = provideObjects[*corev1.LimitRange](factory, ranges)
		plugin.SetExternalKubeInformerFactory(factory)
		return plugin, err
	}}
}

// ServiceAccount gives a Pod its account, that account's pull secrets and a token volume.
func ServiceAccount(s *store.Store) admission.Interface {
	return perRequest{admission.NewHandler(admission.Create, admission.Update), func(workspace string, a admission.Attributes) (twoPhases, error) {
		if a.GetResource().GroupResource() != corev1.Resource("pods") {
			return nil, nil
		}
		plugin, factory := serviceaccount.NewServiceAccount(), informers.NewSharedInformerFactory(nil, 0)
		err := provideObjects[*corev1.ServiceAccount](factory, s.List(store.Resource{Name: "serviceaccounts"}, workspace, a.GetNamespace()))
		plugin.SetExternalKubeInformerFactory(factory)
		plugin.SetExternalKubeClientSet(noAccounts{})
		return plugin, err
	}}
}

// noAccounts answers the plugin's second look for an account. Its first was not at a lagging cache.
type noAccounts struct{ kubernetes.Interface }

func (noAccounts) CoreV1() coreclient.CoreV1Interface { return noAccountsCore{} }

type noAccountsCore struct{ coreclient.CoreV1Interface }

func (noAccountsCore) ServiceAccounts(string) coreclient.ServiceAccountInterface { return noAccount{} }

type noAccount struct {
	coreclient.ServiceAccountInterface
}

func (noAccount) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.ServiceAccount, error) {
	return nil, apierrors.NewNotFound(corev1.Resource("serviceaccount"), name)
}
