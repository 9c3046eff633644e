package v1alpha1

import "github.com/atoll-dev/atoll/api/apis/v1alpha2"

// ClaimScope is how this version says which objects a claim is about. Either way it is about all of them, with
// every verb, as in kcp. Use v1alpha2 to ask for less.
type ClaimScope struct {
	// +optional
	All bool `json:"all,omitempty"`
	// ResourceSelector restricts nothing.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	ResourceSelector []ResourceSelector `json:"resourceSelector,omitempty"`
}

// ResourceSelector names objects.
type ResourceSelector struct {
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// PermissionClaim asks for objects in the consumers' workspaces, besides those of the exported kinds.
type PermissionClaim struct {
	v1alpha2.ClaimedResource `json:",inline"`
	ClaimScope               `json:",inline"`
}

// AcceptablePermissionClaim answers a claim.
type AcceptablePermissionClaim struct {
	PermissionClaim `json:",inline"`

	State v1alpha2.ClaimState `json:"state"`
}
