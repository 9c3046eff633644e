package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/api/apis/v1alpha2"
)

// APIExport offers resources to other workspaces. The verbs and selectors that v1alpha2 gives its claims
// are kept in an annotation.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kcp
// +kubebuilder:subresource:status
type APIExport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec APIExportSpec `json:"spec"`
	// +optional
	Status v1alpha2.APIExportStatus `json:"status,omitzero"`
}

// APIExportSpec is what an export offers, and what it asks for.
type APIExportSpec struct {
	// LatestResourceSchemas name APIResourceSchemas in the export's workspace, one for each resource.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[^.]+\.[^.]+\..+$`
	LatestResourceSchemas []string `json:"latestResourceSchemas,omitempty"`
	// +optional
	Identity *v1alpha2.Identity `json:"identity,omitempty"`
	// +optional
	MaximalPermissionPolicy *v1alpha2.MaximalPermissionPolicy `json:"maximalPermissionPolicy,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=group
	// +listMapKey=resource
	// +kubebuilder:validation:MaxItems=256
	PermissionClaims []PermissionClaim `json:"permissionClaims,omitempty"`
}

// APIExportList is a list of APIExports.
//
// +kubebuilder:object:root=true
type APIExportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []APIExport `json:"items"`
}
