package builtin

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	genericserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	apiservicerest "k8s.io/kube-aggregator/pkg/registry/apiservice/rest"
)

// apiServices stores APIServices.
func apiServices(served serverstorage.APIResourceConfigSource, options generic.RESTOptionsGetter) (genericserver.APIGroupInfo, error) {
	// Kubernetes' aggregator adds these to its scheme when it is linked in, and here it is not.
	unversioned := schema.GroupVersion{Version: "v1"}
	metav1.AddToGroupVersion(aggregatorscheme.Scheme, unversioned)
	aggregatorscheme.Scheme.AddUnversionedTypes(unversioned, &metav1.Status{}, &metav1.APIVersions{}, &metav1.APIGroupList{}, &metav1.APIGroup{}, &metav1.APIResourceList{})
	return apiservicerest.NewRESTStorage(served, options, false), nil
}
