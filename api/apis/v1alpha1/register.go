// Package v1alpha1 holds APIResourceSchema, APIExportEndpointSlice, and the older versions of APIExport and
// APIBinding. All are wire-compatible with kcp's.
//
// +kubebuilder:object:generate=true
// +groupName=apis.kcp.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion is the API group and version of this package's kinds.
	GroupVersion = schema.GroupVersion{Group: "apis.kcp.io", Version: "v1alpha1"}
	// APIResourceSchemas is the resource that serves APIResourceSchema.
	APIResourceSchemas = GroupVersion.WithResource("apiresourceschemas")
	// APIExportEndpointSlices is the resource that serves APIExportEndpointSlice.
	APIExportEndpointSlices = GroupVersion.WithResource("apiexportendpointslices")
)

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&APIResourceSchema{}, &APIResourceSchemaList{}, &APIExportEndpointSlice{}, &APIExportEndpointSliceList{},
		&APIExport{}, &APIExportList{}, &APIBinding{}, &APIBindingList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
