package custom

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	crdinformers "k8s.io/apiextensions-apiserver/pkg/client/informers/externalversions/apiextensions/v1"
	crdlisters "k8s.io/apiextensions-apiserver/pkg/client/listers/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/client-go/tools/cache"

	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/registry"
)

// build returns upstream's handler for one definition. workspace matters only to a conversion webhook.
func (s *Server) build(defined catalog.Defined, workspace string) (http.Handler, error) {
	definition := defined.Definition
	// Upstream delays creations after a definition is established, to let other servers' caches catch up.
	served := *definition
	served.Status.Conditions = slices.Clone(served.Status.Conditions)
	for i := range served.Status.Conditions {
		served.Status.Conditions[i].LastTransitionTime = metav1.Time{}
	}
	informer := fixedInformer{definitions: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)}
	if err := informer.definitions.Add(&served); err != nil {
		return nil, err
	}
	options := storageOptions{registry: s.registry, identity: defined.Identity, codec: unstructured.UnstructuredJSONScheme}
	if defined.Schema != "" {
		options.codec = lenientCodec{options.codec, definition}
	}
	clients := s.config.Backends.ConversionClients(workspace)
	if defined.Identity == "" {
		clients = s.config.Convert.clients
	}
	server := s.config.Generic
	handler, err := extensionsserver.NewCustomResourceDefinitionHandler(nil, nil, informer, http.NotFoundHandler(),
		options, server.AdmissionControl, nil,
		s.config.Backends.ConversionServices(workspace), clients, 1, server.Authorization.Authorizer,
		server.RequestTimeout, time.Duration(server.MinRequestTimeout)*time.Second, s.config.MetaSchemas, server.MaxRequestBodyBytes)
	if err != nil {
		return nil, fmt.Errorf("preparing to serve %s: %w", definition.Name, err)
	}
	return handler, nil
}

type storageOptions struct {
	registry *registry.Registry
	identity string
	codec    runtime.Codec
}

func (o storageOptions) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	stored := store.Resource{Group: resource.Group, Name: resource.Resource, Identity: o.identity}
	return o.registry.Options(stored, o.codec, schema.GroupVersion{}), nil
}

// fixedInformer shows upstream's handler definitions that never change.
type fixedInformer struct {
	crdinformers.CustomResourceDefinitionInformer

	definitions cache.Indexer
}

func (f fixedInformer) Informer() cache.SharedIndexInformer { return silentInformer{} }

func (f fixedInformer) Lister() crdlisters.CustomResourceDefinitionLister {
	return crdlisters.NewCustomResourceDefinitionLister(f.definitions)
}

type silentInformer struct{ cache.SharedIndexInformer }

func (silentInformer) AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return nil, nil
}
