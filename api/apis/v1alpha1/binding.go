package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/api/apis/v1alpha2"
)

// APIBinding makes a workspace serve the resources of an export. The verbs and selectors that v1alpha2 gives
// its answers are kept in an annotation. Its status is v1alpha2's.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kcp
// +kubebuilder:subresource:status
type APIBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec APIBindingSpec `json:"spec"`
	// +optional
	Status v1alpha2.APIBindingStatus `json:"status,omitzero"`
}

// APIBindingSpec names an export, and answers its claims.
type APIBindingSpec struct {
	Reference v1alpha2.BindingReference `json:"reference"`
	// +optional
	// +listType=map
	// +listMapKey=group
	// +listMapKey=resource
	// +listMapKey=identityHash
	// +kubebuilder:validation:MaxItems=256
	PermissionClaims []AcceptablePermissionClaim `json:"permissionClaims,omitempty"`
}

// APIBindingList is a list of APIBindings.
//
// +kubebuilder:object:root=true
type APIBindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []APIBinding `json:"items"`
}
