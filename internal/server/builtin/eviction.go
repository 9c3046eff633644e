package builtin

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	podstore "k8s.io/kubernetes/pkg/registry/core/pod/storage"

	"github.com/atoll-dev/atoll/internal/store"
)

// evictions gives each eviction a client of its own workspace. Upstream reads disruption budgets
// without the request's context.
type evictions struct {
	*podstore.EvictionREST

	config  Config
	options generic.RESTOptionsGetter
}

func (e evictions) Create(ctx context.Context, name string, object runtime.Object, validate rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	budgets, err := policyclient.NewForConfig(e.config.Runtime.Config(store.WorkspaceFrom(ctx)))
	if err != nil {
		return nil, err
	}
	pods, err := podstore.NewStorage(e.options, nil, nil, budgets, e.config.Authorizer)
	if err != nil {
		return nil, err
	}
	return pods.Eviction.Create(ctx, name, object, validate, options)
}
