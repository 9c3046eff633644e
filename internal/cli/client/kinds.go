package client

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/gentype"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	tenancyv1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
)

// Clusters returns a client for the workspace's Clusters.
func (w *Workspace) Clusters() *gentype.ClientWithList[*fleetv1.Cluster, *fleetv1.ClusterList] {
	return Typed[fleetv1.Cluster, fleetv1.ClusterList](w, fleetv1.ClusterResource, "")
}

// Children returns a client for the Workspaces directly inside the workspace.
func (w *Workspace) Children() *gentype.ClientWithList[*tenancyv1.Workspace, *tenancyv1.WorkspaceList] {
	return Typed[tenancyv1.Workspace, tenancyv1.WorkspaceList](w, tenancyv1.Workspaces, "")
}

// LogicalClusters returns a client for the object that describes the workspace from the inside.
func (w *Workspace) LogicalClusters() *gentype.ClientWithList[*corev1alpha1.LogicalCluster, *corev1alpha1.LogicalClusterList] {
	return Typed[corev1alpha1.LogicalCluster, corev1alpha1.LogicalClusterList](w, corev1alpha1.LogicalClusters, "")
}

// Typed returns a client for one of Atoll's kinds, T, whose list is L.
func Typed[T, L any, PT interface {
	*T
	runtime.Object
	metav1.Object
}, PL interface {
	*L
	runtime.Object
}](w *Workspace, resource schema.GroupVersionResource, namespace string) *gentype.ClientWithList[PT, PL] {
	return gentype.NewClientWithList(resource.Resource, w.groupClient(resource.GroupVersion()), runtime.NewParameterCodec(w.scheme), namespace,
		func() PT { return new(T) }, func() PL { return new(L) })
}

func (w *Workspace) groupClient(gv schema.GroupVersion) rest.Interface {
	config := rest.CopyConfig(w.Config)
	config.APIPath = "/apis"
	config.GroupVersion = &gv
	config.NegotiatedSerializer = serializer.NewCodecFactory(w.scheme).WithoutConversion()
	client, err := rest.RESTClientForConfigAndClient(config, w.http)
	utilruntime.Must(err) // At has built clients from the same configuration.
	return client
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apisv1alpha1.AddToScheme(scheme))
	utilruntime.Must(apisv1alpha2.AddToScheme(scheme))
	utilruntime.Must(corev1alpha1.AddToScheme(scheme))
	utilruntime.Must(tenancyv1.AddToScheme(scheme))
	utilruntime.Must(fleetv1.AddToScheme(scheme))
	utilruntime.Must(requestv1.AddToScheme(scheme))
	utilruntime.Must(credentialsv1.AddToScheme(scheme))
	return scheme
}

// ToUnstructured returns an object or a list as the API would send it, with apiVersion and kind, which
// typed clients drop. A list becomes a v1 List, as in kubectl's output.
func ToUnstructured(obj runtime.Object) (runtime.Object, error) {
	scheme := newScheme()
	if !meta.IsListType(obj) {
		return toUnstructured(scheme, obj)
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "List"})
	return list, meta.EachListItem(obj, func(item runtime.Object) error {
		converted, err := toUnstructured(scheme, item)
		list.Items = append(list.Items, *converted)
		return err
	})
}

func toUnstructured(scheme *runtime.Scheme, obj runtime.Object) (*unstructured.Unstructured, error) {
	converted := &unstructured.Unstructured{}
	return converted, scheme.Convert(obj, converted, nil)
}
