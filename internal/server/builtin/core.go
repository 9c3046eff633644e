package builtin

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	genericserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	kubeletclient "k8s.io/kubernetes/pkg/kubelet/client"
	configmapstore "k8s.io/kubernetes/pkg/registry/core/configmap/storage"
	endpointsstore "k8s.io/kubernetes/pkg/registry/core/endpoint/storage"
	eventstore "k8s.io/kubernetes/pkg/registry/core/event/storage"
	limitrangestore "k8s.io/kubernetes/pkg/registry/core/limitrange/storage"
	namespacestore "k8s.io/kubernetes/pkg/registry/core/namespace/storage"
	nodestore "k8s.io/kubernetes/pkg/registry/core/node/storage"
	volumestore "k8s.io/kubernetes/pkg/registry/core/persistentvolume/storage"
	claimstore "k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim/storage"
	podstore "k8s.io/kubernetes/pkg/registry/core/pod/storage"
	podtemplatestore "k8s.io/kubernetes/pkg/registry/core/podtemplate/storage"
	controllerstore "k8s.io/kubernetes/pkg/registry/core/replicationcontroller/storage"
	quotastore "k8s.io/kubernetes/pkg/registry/core/resourcequota/storage"
	secretstore "k8s.io/kubernetes/pkg/registry/core/secret/storage"
	accountstore "k8s.io/kubernetes/pkg/registry/core/serviceaccount/storage"

	"github.com/atoll-dev/atoll/internal/server/authn"
)

// core assembles the core group by hand, because upstream's provider is tied to one cluster. It leaves
// out every subresource that would make the hub dial a node, a pod or a service.
func (c Config) core(_ serverstorage.APIResourceConfigSource, options generic.RESTOptionsGetter) (genericserver.APIGroupInfo, error) {
	group := genericserver.NewDefaultAPIGroupInfo(corev1.GroupName, legacyscheme.Scheme, legacyscheme.ParameterCodec, legacyscheme.Codecs)
	resources := map[string]rest.Storage{}
	group.VersionedResourcesStorageMap["v1"] = resources
	return group, errors.Join(c.addPlain(resources, options), c.addWorkloads(resources, options), c.addServices(resources, options))
}

func (c Config) addPlain(r map[string]rest.Storage, options generic.RESTOptionsGetter) error {
	var errs [9]error
	r["configmaps"], errs[0] = configmapstore.NewREST(options)
	r["endpoints"], errs[1] = endpointsstore.NewREST(options)
	r["events"], errs[2] = eventstore.NewREST(options, uint64(c.EventTTL.Seconds()))
	r["limitranges"], errs[3] = limitrangestore.NewREST(options)
	r["namespaces"], r["namespaces/status"], r["namespaces/finalize"], errs[4] = namespacestore.NewREST(options)
	r["persistentvolumes"], r["persistentvolumes/status"], errs[5] = volumestore.NewREST(options)
	r["persistentvolumeclaims"], r["persistentvolumeclaims/status"], errs[6] = claimstore.NewREST(options)
	r["podtemplates"], errs[7] = podtemplatestore.NewREST(options)
	r["resourcequotas"], r["resourcequotas/status"], errs[8] = quotastore.NewREST(options)
	return errors.Join(errs[:]...)
}

// addWorkloads adds Pods, what runs them, and the accounts whose tokens may be bound to them.
func (c Config) addWorkloads(r map[string]rest.Storage, options generic.RESTOptionsGetter) error {
	nodes, nodesErr := nodestore.NewStorage(options, kubeletclient.KubeletClientConfig{}, nil)
	pods, podsErr := podstore.NewStorage(options, nil, nil, nil, c.Authorizer)
	controllers, controllersErr := controllerstore.NewStorage(options)
	secrets, secretsErr := secretstore.NewREST(options)
	if err := errors.Join(nodesErr, podsErr, controllersErr, secretsErr); err != nil {
		return err
	}
	accounts, err := accountstore.NewREST(options, c.Accounts, authn.Audiences()[:1], c.Authorizer, 0, pods.Pod.Store, secrets.Store, nodes.Node.Store, nil, nil, false, 0)
	if err != nil {
		return err
	}
	r["nodes"], r["nodes/status"] = nodes.Node, nodes.Status
	r["pods"], r["pods/status"], r["pods/resize"], r["pods/ephemeralcontainers"] = pods.Pod, pods.Status, pods.Resize, pods.EphemeralContainers
	r["pods/binding"], r["bindings"] = pods.Binding, pods.LegacyBinding
	r["pods/eviction"] = evictions{EvictionREST: pods.Eviction, config: c, options: options}
	r["replicationcontrollers"], r["replicationcontrollers/status"], r["replicationcontrollers/scale"] = controllers.Controller, controllers.Status, controllers.Scale
	r["secrets"] = secrets
	r["serviceaccounts"], r["serviceaccounts/token"] = accounts, accounts.Token
	return nil
}
