package builtin

import (
	"maps"
	"reflect"
	"slices"

	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	genericserver "k8s.io/apiserver/pkg/server"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	// These register the kinds of the served groups, and of those that they refer to.
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install"
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/authentication/install"
	_ "k8s.io/kubernetes/pkg/apis/authorization/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/certificates/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/discovery/install"
	_ "k8s.io/kubernetes/pkg/apis/events/install"
	_ "k8s.io/kubernetes/pkg/apis/flowcontrol/install"
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/rbac/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
	_ "k8s.io/kubernetes/pkg/apis/storagemigration/install"

	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/registry"
)

// storageOptions tells upstream's storage where and how to keep each resource.
type storageOptions struct {
	registry *registry.Registry
	protobuf runtime.Serializer
}

func newStorageOptions(s *store.Store) storageOptions {
	return storageOptions{registry: registry.New(s), protobuf: protobuf.NewSerializer(legacyscheme.Scheme, legacyscheme.Scheme)}
}

// storageVersion is part of the data format: changing one needs a migration.
func storageVersion(group string) schema.GroupVersion {
	if group == "autoscaling" {
		return schema.GroupVersion{Group: group, Version: "v2"}
	}
	return schema.GroupVersion{Group: group, Version: "v1"}
}

func (o storageOptions) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	version := storageVersion(resource.Group)
	var codec runtime.Codec
	switch resource.Group {
	// The store decodes protobuf only for the kinds that client-go knows, so these two are kept as JSON.
	case apiextensionsv1.GroupName:
		codec = extensionsserver.Codecs.LegacyCodec(version)
	case apiregistrationv1.GroupName:
		codec = aggregatorscheme.Codecs.LegacyCodec(version)
	default:
		codec = legacyscheme.Codecs.CodecForVersions(o.protobuf, legacyscheme.Codecs.UniversalDeserializer(), version, runtime.InternalGroupVersioner)
	}
	return o.registry.Options(store.ResourceOf(resource), codec, version), nil
}

// dropUnserved removes the versions of a group that have no resources.
func dropUnserved(group *genericserver.APIGroupInfo) {
	group.PrioritizedVersions = slices.DeleteFunc(slices.Clone(group.PrioritizedVersions), func(v schema.GroupVersion) bool {
		return len(group.VersionedResourcesStorageMap[v.Version]) == 0
	})
}

// storedResource is the storage of a kind whose objects are kept.
type storedResource interface {
	rest.Storage
	rest.Lister
	rest.Scoper
	rest.SingularNameProvider
}

func storedKinds(group *genericserver.APIGroupInfo) []catalog.Kind {
	version := storageVersion(group.PrioritizedVersions[0].Group)
	if version.Group == eventsv1.GroupName {
		// Its Events are those of the core group.
		return nil
	}
	var kinds []catalog.Kind
	resources := group.VersionedResourcesStorageMap[version.Version]
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		storage, ok := resources[name].(storedResource)
		if !ok {
			continue
		}
		kind := catalog.Kind{
			GroupVersionKind: version.WithKind(reflect.TypeOf(storage.New()).Elem().Name()),
			Resource:         store.Resource{Group: version.Group, Name: name},
			Singular:         storage.GetSingularName(),
			Namespaced:       storage.NamespaceScoped(),
		}
		for _, served := range group.PrioritizedVersions {
			if group.VersionedResourcesStorageMap[served.Version][name] != nil {
				kind.Versions = append(kind.Versions, served.Version)
			}
		}
		if short, ok := storage.(rest.ShortNamesProvider); ok {
			kind.ShortNames = short.ShortNames()
		}
		kinds = append(kinds, kind)
	}
	return kinds
}
