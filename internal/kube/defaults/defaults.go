// Package defaults lists what every workspace starts with: what a new cluster has, less the accounts
// and roles of controllers that do not run there. The store computes these objects, so they cost nothing.
package defaults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"

	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// AccountName is the service account that each namespace has.
	AccountName = "default"
	// RootCAName is the ConfigMap in each namespace that holds the hub's CA.
	RootCAName = "kube-root-ca.crt"
)

// Namespaces returns the names of the namespaces that every workspace has, and cannot lose.
func Namespaces() []string {
	return []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem}
}

// Objects returns the defaults of a hub whose certificate is signed by rootCA. The roles of features
// are added to Kubernetes' own, and aggregated with them.
func Objects(rootCA []byte, featureRoles ...rbacv1.ClusterRole) []store.Default {
	return slices.Concat(coreObjects(rootCA), priorityClasses(), clusterPolicy(featureRoles), namespacePolicy())
}

func coreObjects(rootCA []byte) []store.Default {
	core := corev1.SchemeGroupVersion
	objects := []store.Default{
		as(core, "ServiceAccount", "serviceaccounts", &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: store.EveryNamespace, Name: AccountName}}),
		as(core, "ConfigMap", "configmaps", &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: store.EveryNamespace, Name: RootCAName},
			Data:       map[string]string{corev1.ServiceAccountRootCAKey: string(rootCA)},
		}),
		as(core, "Service", "services", apiService()),
	}
	for _, name := range Namespaces() {
		objects = append(objects, as(core, "Namespace", "namespaces", &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}},
			Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
			Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
		}))
	}
	return objects
}

// apiService is there for tools that look for it. Its address leads nowhere.
func apiService() *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes", Labels: map[string]string{"component": "apiserver", "provider": "kubernetes"}},
		Spec: corev1.ServiceSpec{
			ClusterIP:      "10.96.0.1",
			ClusterIPs:     []string{"10.96.0.1"},
			IPFamilies:     []corev1.IPFamily{corev1.IPv4Protocol},
			IPFamilyPolicy: new(corev1.IPFamilyPolicySingleStack),
			Ports:          []corev1.ServicePort{{Name: "https", Port: 443, TargetPort: intstr.FromInt32(6443)}},
		},
	}
	coredefaults.SetObjectDefaults_Service(service)
	return service
}

func priorityClasses() []store.Default {
	var objects []store.Default
	for _, class := range schedulingdefaults.SystemPriorityClasses() {
		schedulingdefaults.SetObjectDefaults_PriorityClass(class)
		class.Generation = 1
		objects = append(objects, as(schedulingv1.SchemeGroupVersion, "PriorityClass", "priorityclasses", class))
	}
	return objects
}

func as(version schema.GroupVersion, kind, resource string, object store.Typed) store.Default {
	object.GetObjectKind().SetGroupVersionKind(version.WithKind(kind))
	return store.Default{Resource: store.Resource{Group: version.Group, Name: resource}, Object: object}
}
