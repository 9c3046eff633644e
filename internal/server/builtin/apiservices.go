package builtin

import (
	"k8s.io/apiserver/pkg/registry/generic"
	genericserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	apiservicerest "k8s.io/kube-aggregator/pkg/registry/apiservice/rest"
)

// apiServices stores APIServices.
func apiServices(served serverstorage.APIResourceConfigSource, options generic.RESTOptionsGetter) (genericserver.APIGroupInfo, error) {
	return apiservicerest.NewRESTStorage(served, options, false), nil
}
