package builtin

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	genericserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	authenticationrest "k8s.io/kubernetes/pkg/registry/authentication/rest"
	"k8s.io/kubernetes/pkg/registry/authentication/tokenreview"

	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/store"
)

func (c Config) authentication(served serverstorage.APIResourceConfigSource, options generic.RESTOptionsGetter) (genericserver.APIGroupInfo, error) {
	group, err := authenticationrest.RESTStorageProvider{}.NewRESTStorage(served, options)
	if err == nil {
		group.VersionedResourcesStorageMap["v1"]["tokenreviews"] = tokenReviews{REST: tokenreview.NewREST(nil, nil), bearer: c.Bearer}
	}
	return group, err
}

// tokenReviews checks each token in the workspace of the review. Upstream drops the request's context.
type tokenReviews struct {
	*tokenreview.REST

	bearer authenticator.Request
}

func (t tokenReviews) Create(ctx context.Context, object runtime.Object, validate rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	here := authenticator.RequestFunc(func(r *http.Request) (*authenticator.Response, bool, error) {
		return t.bearer.AuthenticateRequest(r.WithContext(store.WithWorkspace(r.Context(), store.WorkspaceFrom(ctx))))
	})
	return tokenreview.NewREST(here, authn.Audiences()).Create(ctx, object, validate, options)
}
