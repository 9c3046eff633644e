// Package builtin assembles upstream's own REST storage for the kinds that every workspace serves.
// One instance of each serves all workspaces.
package builtin

import (
	"fmt"
	"maps"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	migrationv1 "k8s.io/api/storagemigration/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/registry/generic"
	genericserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/client-go/discovery"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	admissionrest "k8s.io/kubernetes/pkg/registry/admissionregistration/rest"
	appsrest "k8s.io/kubernetes/pkg/registry/apps/rest"
	authorizationrest "k8s.io/kubernetes/pkg/registry/authorization/rest"
	autoscalingrest "k8s.io/kubernetes/pkg/registry/autoscaling/rest"
	batchrest "k8s.io/kubernetes/pkg/registry/batch/rest"
	certificatesrest "k8s.io/kubernetes/pkg/registry/certificates/rest"
	coordinationrest "k8s.io/kubernetes/pkg/registry/coordination/rest"
	discoveryrest "k8s.io/kubernetes/pkg/registry/discovery/rest"
	eventsrest "k8s.io/kubernetes/pkg/registry/events/rest"
	flowcontrolrest "k8s.io/kubernetes/pkg/registry/flowcontrol/rest"
	networkingrest "k8s.io/kubernetes/pkg/registry/networking/rest"
	noderest "k8s.io/kubernetes/pkg/registry/node/rest"
	policyrest "k8s.io/kubernetes/pkg/registry/policy/rest"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	resourcerest "k8s.io/kubernetes/pkg/registry/resource/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"
	storagerest "k8s.io/kubernetes/pkg/registry/storage/rest"
	migrationrest "k8s.io/kubernetes/pkg/registry/storagemigration/rest"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// Config is what upstream's storage needs from the rest of the server.
type Config struct {
	Runtime    *reconcile.Runtime
	Authorizer *authz.Authorizer
	Accounts   *authn.Accounts
	// Bearer answers TokenReviews.
	Bearer authenticator.Request
	// EventTTL is how long an Event is kept after its last change.
	EventTTL time.Duration
}

// APIs are the built-in API groups.
type APIs struct {
	Core *genericserver.APIGroupInfo
	// Groups are in the order in which clients prefer them, which is kube-apiserver's.
	Groups []*genericserver.APIGroupInfo
	// Kinds are those of the groups whose objects are stored.
	Kinds []catalog.Kind
}

type provider func(serverstorage.APIResourceConfigSource, generic.RESTOptionsGetter) (genericserver.APIGroupInfo, error)

// New builds the storage of all built-in groups.
func New(c Config) (*APIs, error) {
	options := newStorageOptions(c.Runtime.Store())
	apis := &APIs{}
	for _, provide := range c.providers() {
		group, err := provide(served(), options)
		if err != nil {
			return nil, fmt.Errorf("building the storage of a built-in API group: %w", err)
		}
		dropUnserved(&group)
		apis.Groups = append(apis.Groups, &group)
		apis.Kinds = append(apis.Kinds, storedKinds(&group)...)
	}
	apis.Core, apis.Groups = apis.Groups[0], apis.Groups[1:]
	return apis, nil
}

func (c Config) providers() []provider {
	return []provider{
		c.core,
		apiServices,
		appsrest.StorageProvider{}.NewRESTStorage,
		eventsrest.RESTStorageProvider{TTL: c.EventTTL}.NewRESTStorage,
		c.authentication,
		authorizationrest.RESTStorageProvider{Authorizer: c.Authorizer, RuleResolver: c.Authorizer}.NewRESTStorage,
		autoscalingrest.RESTStorageProvider{}.NewRESTStorage,
		batchrest.RESTStorageProvider{}.NewRESTStorage,
		certificatesrest.RESTStorageProvider{Authorizer: c.Authorizer}.NewRESTStorage,
		networkingrest.RESTStorageProvider{}.NewRESTStorage,
		policyrest.RESTStorageProvider{}.NewRESTStorage,
		rbacrest.RESTStorageProvider{Authorizer: c.Authorizer}.NewRESTStorage,
		storagerest.RESTStorageProvider{}.NewRESTStorage,
		c.admissionRegistration,
		definitions,
		schedulingrest.RESTStorageProvider{}.NewRESTStorage,
		coordinationrest.RESTStorageProvider{}.NewRESTStorage,
		noderest.RESTStorageProvider{}.NewRESTStorage,
		discoveryrest.StorageProvider{}.NewRESTStorage,
		resourcerest.RESTStorageProvider{NamespaceClient: namespaceReader{runtime: c.Runtime}, Authorizer: c.Authorizer}.NewRESTStorage,
		flowcontrolrest.RESTStorageProvider{}.NewRESTStorage,
		migrationrest.RESTStorageProvider{}.NewRESTStorage,
	}
}

func (c Config) admissionRegistration(served serverstorage.APIResourceConfigSource, options generic.RESTOptionsGetter) (genericserver.APIGroupInfo, error) {
	// Upstream looks up a policy's parameter kind without the request's context, to see whether its author
	// may read it. No workspace has this ID, so it finds only built-in kinds, and for any other it asks
	// for the right to read the whole group.
	builtInOnly, err := discovery.NewDiscoveryClientForConfig(c.Runtime.Config("none"))
	if err != nil {
		return genericserver.APIGroupInfo{}, err
	}
	return admissionrest.RESTStorageProvider{Authorizer: c.Authorizer, DiscoveryClient: builtInOnly}.NewRESTStorage(served, options)
}

// served lists the versions to serve: the stable ones.
func served() *serverstorage.ResourceConfig {
	config := serverstorage.NewResourceConfig()
	config.EnableVersions(
		admissionv1.SchemeGroupVersion, appsv1.SchemeGroupVersion, authenticationv1.SchemeGroupVersion, authorizationv1.SchemeGroupVersion,
		autoscalingv1.SchemeGroupVersion, autoscalingv2.SchemeGroupVersion, batchv1.SchemeGroupVersion,
		coordinationv1.SchemeGroupVersion, discoveryv1.SchemeGroupVersion, eventsv1.SchemeGroupVersion,
		networkingv1.SchemeGroupVersion, nodev1.SchemeGroupVersion, policyv1.SchemeGroupVersion,
		rbacv1.SchemeGroupVersion, schedulingv1.SchemeGroupVersion, storagev1.SchemeGroupVersion,
		certificatesv1.SchemeGroupVersion, flowcontrolv1.SchemeGroupVersion, migrationv1.SchemeGroupVersion, resourcev1.SchemeGroupVersion,
		apiregistrationv1.SchemeGroupVersion,
	)
	// A workspace has no network, so these would configure nothing.
	config.DisableResources(networkingv1.SchemeGroupVersion.WithResource("ipaddresses"), networkingv1.SchemeGroupVersion.WithResource("servicecidrs"))
	return config
}

// GroupNames returns the names of the groups under /apis.
func (a *APIs) GroupNames() sets.Set[string] {
	names := sets.New[string]()
	for _, group := range a.Groups {
		names.Insert(group.PrioritizedVersions[0].Group)
	}
	return names
}

// MetaSchemas returns the schemas that a custom resource's own can refer to. The groups must be installed.
func (a *APIs) MetaSchemas() map[string]*spec.Schema {
	schemas := maps.Clone(a.Core.StaticOpenAPISpec)
	maps.DeleteFunc(schemas, func(name string, _ *spec.Schema) bool { return !strings.HasPrefix(name, "io.k8s.apimachinery.") })
	return schemas
}
