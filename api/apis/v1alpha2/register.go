// Package v1alpha2 holds the stored versions of APIExport and APIBinding, which are wire-compatible with kcp's.
//
// +kubebuilder:object:generate=true
// +groupName=apis.kcp.io
package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion is the API group and version of this package's kinds.
	GroupVersion = schema.GroupVersion{Group: "apis.kcp.io", Version: "v1alpha2"}
	// APIExports is the resource that serves APIExport.
	APIExports = GroupVersion.WithResource("apiexports")
	// APIBindings is the resource that serves APIBinding.
	APIBindings = GroupVersion.WithResource("apibindings")
)

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &APIExport{}, &APIExportList{}, &APIBinding{}, &APIBindingList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
