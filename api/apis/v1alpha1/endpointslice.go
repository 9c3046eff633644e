package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/api/apis/v1alpha2"
)

// PartitionValid is a condition of an APIExportEndpointSlice. It is always true, since a hub is one shard.
const PartitionValid = "PartitionValid"

// APIExportEndpointSlice tells a provider's controller where its virtual workspace is. The hub makes one for
// each export, of the same name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kcp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Export,type=string,JSONPath=`.spec.export.name`
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.status.endpoints[0].url`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type APIExportEndpointSlice struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec APIExportEndpointSliceSpec `json:"spec"`
	// +optional
	Status APIExportEndpointSliceStatus `json:"status,omitzero"`
}

// APIExportEndpointSliceSpec names the export.
type APIExportEndpointSliceSpec struct {
	Export v1alpha2.ExportReference `json:"export"`
}

// APIExportEndpointSliceStatus has the addresses.
type APIExportEndpointSliceStatus struct {
	// Endpoints has one entry while the export has a binding, and none otherwise.
	// +optional
	// +listType=atomic
	Endpoints []v1alpha2.VirtualWorkspace `json:"endpoints,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// APIExportEndpointSliceList is a list of APIExportEndpointSlices.
//
// +kubebuilder:object:root=true
type APIExportEndpointSliceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []APIExportEndpointSlice `json:"items"`
}
