package builtin

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	genericserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
)

// definitions stores CustomResourceDefinitions.
func definitions(_ serverstorage.APIResourceConfigSource, options generic.RESTOptionsGetter) (genericserver.APIGroupInfo, error) {
	group := genericserver.NewDefaultAPIGroupInfo(apiextensionsv1.GroupName, extensionsserver.Scheme, metav1.ParameterCodec, extensionsserver.Codecs)
	storage, err := customresourcedefinition.NewREST(extensionsserver.Scheme, options)
	if err != nil {
		return group, err
	}
	group.VersionedResourcesStorageMap["v1"] = map[string]rest.Storage{
		"customresourcedefinitions":        storage,
		"customresourcedefinitions/status": customresourcedefinition.NewStatusREST(extensionsserver.Scheme, storage),
	}
	return group, nil
}
